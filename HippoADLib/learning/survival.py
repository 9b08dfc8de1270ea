"""Time to dementia: the Cox loss, and from a log hazard ratio to a dementia-free curve.

Targets are (people, 2): 1 for dementia or 0 for censored, and the months until then.
"""

from types import ModuleType
from typing import Any

import numpy as np
import torch
from torch import Tensor

from HippoADLib.errors import HippoADError
from HippoADLib.imaging.image import Array
from HippoADLib.results.result import RISK_YEARS

# A curve ends where fewer people than this are still followed.
MIN_AT_RISK = 5


def cox_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """The negative partial log-likelihood for each event, with Breslow's rule for ties.

    Risk sets lie inside the batch. A batch with no event has a loss of zero.
    """
    events, months = targets[:, 0], targets[:, 1]
    order = months.argsort(descending=True)
    at_risk = torch.searchsorted(-months[order], -months, right=True)
    log_sums = logits[order].logcumsumexp(0)[at_risk - 1]
    return (log_sums - logits).mean(1) @ events / events.sum().clamp(min=1)


def scikit_survival() -> ModuleType:
    try:
        import sksurv.linear_model.coxph
        import sksurv.metrics
        import sksurv.nonparametric
    except ImportError as error:
        raise HippoADError(
            "training or evaluating prognosis needs scikit-survival, which is under the GPL",
            'Install it with: pip install "hippoad[prognosis]"',
        ) from error
    module: ModuleType = sksurv
    return module


def c_index(scores: Array, targets: Array) -> float:
    """NaN where no two people can be compared."""
    measure = scikit_survival().metrics.concordance_index_censored
    if not comparable(targets, targets).any():
        return np.nan
    return float(measure(targets[:, 0] > 0, targets[:, 1], scores, tied_tol=0)[0])


def comparable(first: Array, second: Array) -> Array:
    """(first, second): whether the first is known to have got dementia before the second."""
    months, later = first[:, 1, None], second[:, 1]
    outlived = (months < later) | ((months == later) & (second[:, 0] == 0))
    return np.asarray(outlived & (first[:, 0, None] > 0))


def baseline_hazard(logits: Array, targets: Array) -> list[float]:
    """Breslow's cumulative hazard at a logit of zero, for each whole month of the follow-up."""
    months = targets[:, 1]
    breslow = scikit_survival().linear_model.coxph.BreslowEstimator()
    steps = breslow.fit(logits, targets[:, 0] > 0, months).cum_baseline_hazard_
    last = np.sort(months)[-min(MIN_AT_RISK, len(months))]
    reached = np.searchsorted(steps.x, np.arange(int(last) + 1), side="right")
    return [round(float(value), 6) for value in np.r_[0, steps.y][reached]]


def outlook(logit: float, hazard: list[float]) -> dict[str, Any]:
    """The share that is dementia-free at each month from 0, and the risks within the follow-up."""
    free = np.exp(-np.array(hazard) * np.exp(logit))
    risks = {
        f"risk_{years}y": round(float(1 - free[12 * years]), 4) if 12 * years < len(free) else None
        for years in RISK_YEARS
    }
    return {"dementia_free": free.round(4).tolist(), **risks}


def kaplan_meier(targets: Array) -> tuple[Array, Array]:
    """Months from 0, and the share that is dementia-free from each on."""
    estimate = scikit_survival().nonparametric.kaplan_meier_estimator
    months, free = estimate(targets[:, 0] > 0, targets[:, 1])
    return np.r_[0, months], np.r_[1, free]
