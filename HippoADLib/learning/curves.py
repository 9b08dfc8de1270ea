"""The curves that show how held-out scores did, as points that any front can draw.

Each plot has a `title`, its axes' names `x` and `y`, and `lines` of (x, y) by name. It may have
`marks` too, which are points that no line joins.
"""

from typing import Any

import numpy as np

from HippoADLib.imaging.image import Array
from HippoADLib.learning.survival import kaplan_meier

CALIBRATION_GROUPS = 5
AT_RISK_STEPS = 6
RISK_GROUPS = ("low", "middle", "high")


def diagnosis_curves(scores: Array, targets: Array, _read: list[dict[str, Any]]) -> dict[str, Any]:
    from sklearn.metrics import roc_curve

    truth = targets[:, 0]
    if not np.ptp(truth):
        return {}
    # Scores are for groups of equal size, so the shares that they are held against are too.
    weights = np.where(truth > 0, 1 / truth.mean(), 1 / (1 - truth.mean()))
    groups = _groups(scores, CALIBRATION_GROUPS)
    means = [[np.average(v[g], weights=weights[g]) for g in groups] for v in (scores, truth)]
    return {
        "roc": _plot("ROC", "1 - specificity", "Sensitivity", {"": roc_curve(truth, scores)[:2]}),
        "calibration": _plot(
            "Calibration", "Score", "Share with dementia (equal groups)", {"": means}
        ),
    }


def prognosis_curves(scores: Array, targets: Array, read: list[dict[str, Any]]) -> dict[str, Any]:
    thirds = dict(zip(RISK_GROUPS, _groups(scores, len(RISK_GROUPS)), strict=False))
    steps = {name: _stairs(*kaplan_meier(targets[group])) for name, group in thirds.items()}
    censored = np.hstack([_censored(targets[group]) for group in thirds.values()])
    month = min(int(np.median(targets[:, 1])), min(len(r["dementia_free"]) for r in read) - 1)
    risks = np.array([1 - r["dementia_free"][month] for r in read])
    groups = _groups(risks, CALIBRATION_GROUPS)
    seen = [
        1 - free[months <= month][-1] for months, free in (kaplan_meier(targets[g]) for g in groups)
    ]
    return {
        "kaplan_meier": _plot(
            "Kaplan-Meier by third of the score", "Months", "Dementia-free", steps
        )
        | {"marks": {"censored": censored.round(4).tolist()}}
        | {"at_risk": numbers_at_risk({name: targets[group, 1] for name, group in thirds.items()})},
        "calibration": _plot(
            f"Calibration at {month} months",
            "Predicted risk",
            "Observed risk",
            {"": ([risks[group].mean() for group in groups], seen)},
        ),
    }


def _censored(targets: Array) -> Array:
    """(2, n): the points of their Kaplan-Meier curve at which people were last seen well."""
    months, free = kaplan_meier(targets)
    last_seen = np.unique(targets[targets[:, 0] == 0, 1])
    return np.array([last_seen, free[np.searchsorted(months, last_seen, side="right") - 1]])


def regression_curves(scores: Array, targets: Array, _read: list[dict[str, Any]]) -> dict[str, Any]:
    truth = targets[:, 0]
    ends = [truth.min(), truth.max()]
    plot = _plot("estimate against truth", "True value", "Estimate", {"no error": (ends, ends)})
    return {"estimates": plot | {"marks": {"scans": np.round([truth, scores], 4).tolist()}}}


def numbers_at_risk(times: dict[str, Array]) -> dict[str, Any]:
    """How many of each group are still followed and free of dementia, at whole years if it can."""
    longest = max(float(own.max()) for own in times.values())
    unit = 12 if longest >= 24 else 3
    months = np.arange(0, longest + 1e-9, unit * np.ceil(longest / unit / AT_RISK_STEPS))
    counts = {name: (own >= months[:, None]).sum(1).tolist() for name, own in times.items()}
    return {"months": months.tolist(), "counts": counts}


def _groups(scores: Array, count: int) -> list[Array]:
    return np.array_split(np.argsort(scores, kind="stable"), min(count, len(scores)))


def _stairs(x: Array, y: Array) -> tuple[Array, Array]:
    return x.repeat(2)[1:], y.repeat(2)[:-1]


def _plot(title: str, x: str, y: str, lines: dict[str, Any]) -> dict[str, Any]:
    rounded = {name: np.round(points, 4).tolist() for name, points in lines.items()}
    return {"title": title, "x": x, "y": y, "lines": rounded}
