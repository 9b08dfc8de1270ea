"""Training a model on folds by person, and measuring it on the people whom each fold left out."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from scipy.optimize import minimize
from sklearn.metrics import roc_auc_score

from HippoADLib.cohort.splits import split_by_person
from HippoADLib.imaging.image import Array
from HippoADLib.learning.model import Card, Ensemble, Model
from HippoADLib.learning.tasks import TASKS, Task
from HippoADLib.learning.trainer import Settings, seeded, train_network
from HippoADLib.networks.resnet import ResNet
from HippoADLib.representations.recipe import Recipe

BOOTSTRAP_DRAWS = 1000


def cross_validate(
    inputs: Array,
    targets: Array,
    people: Sequence[str],
    recipe: Recipe,
    card: Card,
    settings: Settings,
    start: ResNet | None = None,
) -> Model:
    """A diagnosis model, measured on each scan by the one fold that never saw its person."""
    task = TASKS["diagnosis"]
    x, y = torch.from_numpy(inputs), torch.from_numpy(targets).float()
    networks, logits, fold_metrics = [], np.zeros(len(inputs)), []
    for index, fold in enumerate(split_by_person(people, targets, settings.folds, settings.seed)):
        with seeded(settings.seed * settings.folds + index):
            training, validation = ((x[part], y[part]) for part in (fold.training, fold.validation))
            networks.append(train_network(task.loss, training, validation, settings, start))
        logits[fold.test] = Ensemble(networks[-1:])(x[fold.test]).numpy()
        fold_metrics.append(task.metrics(task.score(logits[fold.test]), targets[fold.test]))

    scores = task.score(logits)
    performance: dict[str, Any] = {
        "method": f"{settings.folds}-fold cross-validation by person",
        "people": len(set(people)),
        **task.metrics(scores, targets),
        "auc_interval": _auc_interval(scores, targets, people, settings.seed),
        "folds": fold_metrics,
    }
    baseline = inputs[targets == 0].mean(0)
    # The figures above are taken before this calibration, which has seen every test fold.
    calibration = _calibration(task, logits, targets)
    ensemble = Ensemble(networks)
    return Model(
        "diagnosis",
        recipe,
        settings.architecture,
        ensemble,
        calibration,
        baseline,
        card,
        performance,
    )


def _calibration(task: Task, logits: Array, targets: Array) -> tuple[float, float]:
    """Platt scaling on held-out logits. It may make the model less sure, and never more."""

    def loss(line: Array) -> float:
        return float(
            task.loss(
                torch.tensor(line[0] * logits + line[1])[:, None], torch.tensor(targets).double()
            )
        )

    slope, intercept = minimize(loss, [1.0, 0.0], bounds=[(0, 1), (None, None)]).x
    return float(slope), float(intercept)


def _auc_interval(scores: Array, targets: Array, people: Sequence[str], seed: int) -> list[float]:
    """The 95% bootstrap interval, drawing people with all their scans."""
    names, person = np.unique(people, return_inverse=True)
    draws = np.random.default_rng(seed).multinomial(
        len(names), np.ones(len(names)) / len(names), BOOTSTRAP_DRAWS
    )
    weights = [w for w in draws[:, person] if w[targets == 0].any() and w[targets == 1].any()]
    aucs = [roc_auc_score(targets, scores, sample_weight=w) for w in weights]
    return [float(end) for end in np.percentile(aucs, (2.5, 97.5))]
