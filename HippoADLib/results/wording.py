"""How a result is put into words, the same in the panel, the report and the terminal."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from HippoADLib.catalogue import measurements
from HippoADLib.catalogue.tasks import METRIC_LABELS, TASKS
from HippoADLib.results import estimates
from HippoADLib.results.card import beats_chance, interval, labelled_name
from HippoADLib.results.norm_wording import LOW_PERCENTILE, ordinal
from HippoADLib.results.result import RESEARCH_USE, RISK_YEARS, Result

SIMULATED = "TRAINED ON SIMULATED DATA: its scores say nothing about real people."
AT_CHANCE = "NOT SHOWN TO BEAT CHANCE: rely on neither its scores nor its saliency."
SIMULATED_COHORT = "THIS COHORT IS SIMULATED."
WARNINGS = (SIMULATED, AT_CHANCE, SIMULATED_COHORT)


@dataclass(frozen=True)
class Figure:
    """A measurement in words. `rank` is its percentile, such as "12th", if it has one."""

    value: str = ""
    rank: str = ""
    is_low: bool = False

    def __str__(self) -> str:
        return f"{self.value}, {self.rank} percentile" if self.rank else self.value


def measurement_rows(result: Result) -> list[tuple[str, str]]:
    return _rows(result, measurements.columns())


def headline_rows(result: Result) -> list[tuple[str, str]]:
    return _rows(result, (each for each in measurements.columns() if each.measurement.headline))


def whole_scan_rows(result: Result) -> list[tuple[str, str]]:
    return _rows(result, (each for each in measurements.columns() if not each.side))


def measurement_table(result: Result) -> list[tuple[str, list[Figure]]]:
    """A row for each measurement that has sides: its label, then the left and the right."""
    rows: dict[str, list[Figure]] = {}
    for column in measurements.columns():
        if column.side:
            label = column.measurement.label.format(side="").strip(", ").capitalize()
            rows.setdefault(label, []).append(_figure(result, column))
    return [(label, pair) for label, pair in rows.items() if any(each.value for each in pair)]


def _rows(result: Result, columns: Iterable[measurements.Column]) -> list[tuple[str, str]]:
    figures = ((column.label, _figure(result, column)) for column in columns)
    return [(label, str(figure)) for label, figure in figures if figure.value]


def _figure(result: Result, column: measurements.Column) -> Figure:
    value, percentile = (result.measurements.get(n) for n in (column.name, column.percentile))
    if value is None:
        return Figure()
    shown = column.measurement.shown.format(value)
    if percentile is None:
        return Figure(shown)
    return Figure(shown, ordinal(percentile), percentile < LOW_PERCENTILE)


def scan_sentence(result: Result) -> str:
    if not result.geometry:
        return ""
    axes = list(zip(*result.geometry["scan_affine"][:3], strict=True))[:3]
    voxels = " by ".join(f"{math.hypot(*axis):.2g}" for axis in axes)
    series = result.geometry.get("series")
    return f"Voxels of {voxels} mm{'' if series is None else f', DICOM series {series}'}."


def limits_phrase(check: dict[str, Any]) -> str:
    low, high = check["low"], check["high"]
    if low is None or high is None:
        return f"at most {high:g}" if low is None else f"at least {low:g}"
    return f"from {low:g} to {high:g}"


def figure_rows(result: Result) -> list[tuple[str, str]]:
    """Every figure of a result, under a header."""
    rows = [("Figure", "Value"), *measurement_rows(result)]
    for prediction in result.predictions:
        name = labelled_name(prediction["model"])
        if estimates.is_estimate(prediction):
            label = estimates.estimate_label(prediction)
            rows.append((f"{label}, {name}", estimates.estimate_text(prediction)))
            if (gap := estimates.gap(prediction, result.person)) is not None:
                rows.append((f"Gap from others of that age, {name}", f"{gap:+z.0f} years"))
            continue
        rows.append((f"Score, {name}", f"{prediction['score']:.2f}"))
        risks = ((years, prediction.get(f"risk_{years}y")) for years in RISK_YEARS)
        rows += [(f"{n}-year risk, {name}", f"{risk:.0%}") for n, risk in risks if risk is not None]
    return rows


def score_sentence(prediction: dict[str, Any], person: dict[str, Any] | None = None) -> str:
    if estimates.is_estimate(prediction):
        return estimates.estimate_sentence(prediction, person or {})
    meaning = TASKS[prediction["model"]["task"]].score_meaning
    sentence = f"Score {prediction['score']:.2f} ({meaning})"
    if "dementia_free" not in prediction:
        return sentence
    risks = [
        f"{risk:.0%} within {years} year{'s' if years > 1 else ''}"
        for years in RISK_YEARS
        if (risk := prediction[f"risk_{years}y"]) is not None
    ]
    told = f"Risk of dementia: {', '.join(risks)}. " if risks else ""
    return f"{sentence}. {told}The follow-up ends at {len(prediction['dementia_free']) - 1} months"


def score_phrase(prediction: dict[str, Any]) -> str:
    shown = f"score {prediction['score']:.2f}"
    if estimates.is_estimate(prediction):
        shown = (
            f"{estimates.estimate_label(prediction).lower()} {estimates.estimate_text(prediction)}"
        )
    return f"{shown} ({labelled_name(prediction['model'])})"


def outlook_plot(predictions: list[dict[str, Any]]) -> dict[str, Any]:
    """The dementia-free curve of each prognosis, as `Study` describes a plot."""
    curves = {
        labelled_name(p["model"]): p["dementia_free"] for p in predictions if "dementia_free" in p
    }
    lines = {name: [list(range(len(free))), free] for name, free in curves.items()}
    return {
        "title": "Chance of staying free of dementia",
        "x": "Months",
        "y": "Dementia-free",
        "lines": lines,
    }


def learning_plot(model: str, folds: dict[int, list[dict[str, Any]]]) -> dict[str, Any]:
    """Of each fold's epochs so far."""
    lines = {
        f"{label} {fold}": [list(range(1, len(epochs) + 1)), [round(e[key], 4) for e in epochs]]
        for label, key in (("training", "loss"), ("validation", "validation_loss"))
        for fold, epochs in sorted(folds.items())
    }
    return {"title": f"{model}: learning curves", "x": "Epoch", "y": "Loss", "lines": lines}


def metric_cell(measured: dict[str, Any], name: str, form: str = ".2f") -> str:
    """A metric with its interval, or a dash where it could not be measured."""
    if measured.get(name) is None:
        return "-"
    low, high = interval(measured, name)
    value = format(measured[name], form)
    return value if low is None else f"{value} ({low:{form}} to {high:{form}})"


def metrics_table(metrics: dict[str, dict[str, Any]]) -> list[list[str]]:
    """The comparison, with its header first."""
    names = [name for name in METRIC_LABELS if any(name in each for each in metrics.values())]
    rows = [
        [
            "Model",
            *(METRIC_LABELS[name] for name in names),
            f"{METRIC_LABELS[names[0]]} minus volume's",
        ]
    ]
    for model, measured in metrics.items():
        gain = metric_cell(measured.get("difference_from_volume", {}), names[0], "+.2f")
        rows.append([model, *(metric_cell(measured, name) for name in names), gain])
    return rows if len(metrics) > 1 else [row[:-1] for row in rows]


def model_sentences(model: dict[str, Any]) -> list[str]:
    """What must be shown with every score."""
    measured = model["performance"]
    shown = TASKS[model["task"]].metrics
    figures = ", ".join(f"{METRIC_LABELS[name]} {metric_cell(measured, name)}" for name in shown)
    sentences = [
        SIMULATED if model["simulated"] else "",
        "" if beats_chance(model) else AT_CHANCE,
        f"Model {model['name']}: {model['description']}",
        f"Trained on {model['population']}",
        f"{figures}, by {measured['method']}; the ranges are 95% intervals.",
        model["limits"],
        RESEARCH_USE,
    ]
    return [sentence for sentence in sentences if sentence]


def time_left(seconds: float) -> str:
    if seconds < 90:
        return f"about {max(5, 5 * round(seconds / 5))} s left"
    return (
        f"about {seconds / 60:.0f} min left"
        if seconds < 5400
        else f"about {seconds / 3600:.1f} h left"
    )
