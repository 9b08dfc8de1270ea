"""The table of tasks: each one's loss, its metrics, and how its output is read."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from torch import Tensor
from torch.nn import functional

from HippoADLib.imaging.image import Array


@dataclass(frozen=True)
class Task:
    """`loss` takes logits (batch, sides) and targets (batch,). `metrics` takes scores."""

    loss: Callable[[Tensor, Tensor], Tensor]
    score: Callable[[Array], Array]
    metrics: Callable[[Array, Array], dict[str, float]]
    threshold: float


def balanced_cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    """Each class in the batch weighs the same, so that a score of 0.5 favours neither."""
    each = functional.binary_cross_entropy_with_logits(
        logits, targets[:, None].expand_as(logits), reduction="none"
    ).mean(1)
    class_size = (targets[:, None] == targets).sum(1)
    return (each / class_size).sum() / (1 / class_size).sum()


def diagnosis_metrics(scores: Array, targets: Array) -> dict[str, float]:
    from sklearn import metrics

    called = scores >= TASKS["diagnosis"].threshold
    return {
        "auc": float(metrics.roc_auc_score(targets, scores)),
        "bacc": float(metrics.balanced_accuracy_score(targets, called)),
        "sensitivity": float(np.mean(called[targets == 1])),
        "specificity": float(np.mean(~called[targets == 0])),
        "brier": float(metrics.brier_score_loss(targets, scores)),
    }


TASKS = {"diagnosis": Task(balanced_cross_entropy, expit, diagnosis_metrics, threshold=0.5)}
