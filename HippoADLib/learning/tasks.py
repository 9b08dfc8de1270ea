"""The objective of each task: its loss, its metrics, and how its output is read.

A target's first number is 1 for a patient and 0 for a control. A score is the logistic function
of a logit: for prognosis, the chance of getting dementia before the cohort's average person.
A regression's network learns the standardised target, and its calibration leads back to the unit,
so its "logit" is the estimate.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any

import numpy as np
from scipy.special import expit
from torch import Tensor
from torch.nn import functional

from HippoADLib.catalogue.tasks import TASKS
from HippoADLib.imaging.image import Array
from HippoADLib.learning import bootstrap, curves, regression, survival

THRESHOLD = 0.5


@dataclass(frozen=True)
class Objective:
    """`loss` takes logits (batch, sides) and targets (batch, columns); the rest take scores.

    `paper_choice` is the metric by which the paper picks the epoch. `resampled` gives the metrics
    for (draws, people) weights. `reference` takes from held-out logits what `read` needs to say
    more than a score. With `relative`, only differences of logits count. `scaling` is the centre
    and the spread that a target is standardised by, and `strata` are what folds are stratified by.
    """

    loss: Callable[[Tensor, Tensor], Tensor]
    metrics: Callable[[Array, Array], dict[str, float]]
    resampled: Callable[[Array, Array, Array], dict[str, Array]]
    curves: Callable[[Array, Array, list[dict[str, Any]]], dict[str, Any]]
    paper_choice: str
    relative: bool = False
    reference: Callable[[Array, Array], list[float]] = lambda logits, targets: []
    read: Callable[[float, list[float]], dict[str, Any]] = lambda logit, reference: {}
    require: Callable[[], object] = lambda: None
    score: Callable[[Any], Any] = expit
    scaling: Callable[[Array], tuple[float, float]] = lambda targets: (0.0, 1.0)
    strata: Callable[[Array], Array] = lambda targets: targets[:, 0]


def cross_entropy(logits: Tensor, targets: Tensor, reduction: str = "mean") -> Tensor:
    truth = targets.expand_as(logits)
    return functional.binary_cross_entropy_with_logits(logits, truth, reduction=reduction)


def balanced_cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    """Each class in the batch weighs the same, so that a score of 0.5 favours neither."""
    each = cross_entropy(logits, targets, "none").mean(1)
    patients = targets.sum()
    class_size = (patients * targets + (len(targets) - patients) * (1 - targets))[:, 0]
    return (each / class_size).sum() / (1 / class_size).sum()


def diagnosis_metrics(scores: Array, targets: Array) -> dict[str, float]:
    """NaN for those that need a group that is absent."""
    from sklearn import metrics

    called, truth = scores >= THRESHOLD, targets[:, 0] > 0
    specificity, sensitivity = metrics.recall_score(
        truth, called, labels=[False, True], average=None, zero_division=np.nan
    )
    return {
        "auc": float(metrics.roc_auc_score(truth, scores)) if np.ptp(targets) else np.nan,
        "bacc": float(sensitivity + specificity) / 2,
        "sensitivity": float(sensitivity),
        "specificity": float(specificity),
        "brier": float(np.mean((scores - truth) ** 2)),
    }


def _resampled_diagnosis(scores: Array, targets: Array, weights: Array) -> dict[str, Array]:
    def unlike(first: Array, second: Array) -> Array:
        return np.asarray(first > second.T)

    called, truth = scores >= THRESHOLD, targets[:, 0] > 0
    sensitivity = bootstrap.share(called & truth, truth, weights)
    specificity = bootstrap.share(~called & ~truth, ~truth, weights)
    return {
        "auc": bootstrap.concordance(scores, targets, weights, unlike),
        "bacc": (sensitivity + specificity) / 2,
        "sensitivity": sensitivity,
        "specificity": specificity,
    }


def _resampled_prognosis(scores: Array, targets: Array, weights: Array) -> dict[str, Array]:
    return {"c_index": bootstrap.concordance(scores, targets, weights, survival.comparable)}


def classification() -> Objective:
    return Objective(
        balanced_cross_entropy,
        diagnosis_metrics,
        _resampled_diagnosis,
        curves.diagnosis_curves,
        paper_choice="bacc",
    )


def least_squares() -> Objective:
    return Objective(
        regression.squared_error,
        regression.metrics,
        regression.resampled,
        curves.regression_curves,
        paper_choice="r",
        score=np.asarray,
        scaling=regression.scaling,
        strata=regression.strata,
    )


def cox_regression() -> Objective:
    return Objective(
        survival.cox_loss,
        lambda scores, targets: {"c_index": survival.c_index(scores, targets)},
        _resampled_prognosis,
        curves.prognosis_curves,
        paper_choice="c_index",
        relative=True,
        reference=survival.baseline_hazard,
        read=survival.outlook,
        require=survival.scikit_survival,
    )


def objective_of(task: str, weighted_classes: bool = True) -> Objective:
    objective: Objective = resolve_name(f"{__name__}:{TASKS[task].objective}")()
    if objective.loss is balanced_cross_entropy and not weighted_classes:
        return replace(objective, loss=cross_entropy)
    return objective
