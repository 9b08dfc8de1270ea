"""From an experiment's trained folds to one model, and to each scan's held-out prediction."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from safetensors.numpy import load_file

from HippoADLib.catalogue.tasks import TASKS
from HippoADLib.cohort.columns import UNITS
from HippoADLib.cohort.splits import Fold
from HippoADLib.cohort.variables import Domain
from HippoADLib.imaging.image import Array
from HippoADLib.learning import regression
from HippoADLib.learning.calibration import fit_platt
from HippoADLib.learning.fold_training import Experiment, FoldJob, load_state
from HippoADLib.learning.model import Ensemble, Model
from HippoADLib.learning.roster import Roster
from HippoADLib.networks.base import StandardLinear
from HippoADLib.results.card import Card

# The folds are calibrated already. The last line may make the model less sure, and never more.
MAX_SLOPE = 1.0


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Each scan's score and prediction, from the one fold that never saw its person."""

    scores: Array
    predictions: list[dict[str, Any]]

    @classmethod
    def of(cls, logits: Array, experiment: Experiment, folds: Sequence[Fold]) -> "HeldOut":
        task = experiment.objective
        predictions: list[dict[str, Any]] = [{}] * len(logits)
        for fold in folds:
            rest = np.r_[fold.training, fold.validation]
            reference = task.reference(logits[rest], experiment.targets[rest])
            for index in fold.test:
                predictions[index] = task.read(logits[index], reference)
        return cls(task.score(logits), predictions)


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """`logits` are the held-out ones."""

    experiment: Experiment
    ensemble: Ensemble
    logits: Array
    held_out: HeldOut
    learning: list[dict[str, Any]]

    @classmethod
    def of(cls, jobs: Sequence[FoldJob]) -> "CrossValidation":
        experiment, outcomes = jobs[0].experiment, [load_state(job.outcome) for job in jobs]
        logits = np.zeros(len(experiment.files))
        networks = [experiment.new_network() for _ in jobs]
        for job, outcome, network in zip(jobs, outcomes, networks, strict=True):
            logits[job.fold.test] = outcome["logits"]
            network.load_state_dict(outcome["weights"])
        held_out = HeldOut.of(logits, experiment, [job.fold for job in jobs])
        ensemble = Ensemble(networks, [outcome["calibration"] for outcome in outcomes])
        learning = [{key: each[key] for key in ("history", "best_epoch")} for each in outcomes]
        return cls(experiment, ensemble, logits, held_out, learning)

    def model(
        self,
        card: Card,
        performance: dict[str, Any],
        covariates: Mapping[str, Domain],
        roster: Roster,
        target: str = "",
    ) -> Model:
        """Its last calibration has seen every test fold, so nothing here is measured after it.

        `target` is the column of a regression.
        """
        experiment, task = self.experiment, self.experiment.objective
        centre, spread = task.scaling(experiment.targets)
        found, truth = ((each - centre) / spread for each in (self.logits, experiment.targets))
        slope, intercept = fit_platt(task, found, truth, MAX_SLOPE)
        intercept = intercept * spread + centre * (1 - slope)
        logits, estimated = slope * self.logits + intercept, {}
        if target:
            named = {"name": target, "unit": UNITS.get(target, "")}
            estimated = named | regression.trend(logits, experiment.targets)
        return Model(
            experiment.task,
            experiment.recipe,
            experiment.architecture,
            self.ensemble,
            (slope, intercept),
            self._controls_mean(),
            card,
            performance,
            covariates,
            task.reference(logits, experiment.targets),
            roster,
            estimated,
        )

    def _controls_mean(self) -> Array:
        """In a regression, or where everyone progressed, there are no controls, and all serve."""
        experiment = self.experiment
        chosen, patients = np.arange(len(experiment.files)), experiment.targets[:, 0]
        if TASKS[experiment.task].groups:
            chosen = chosen[patients == patients.min()]
        total = sum(load_file(experiment.files[i])["input"].astype(float) for i in chosen)
        return np.asarray(total / len(chosen), np.float32)


def covariates_alone(experiment: Experiment, folds: Sequence[Fold]) -> HeldOut:
    """The baseline that sees no scan: a linear model, fitted on all but each test part."""
    task, logits = experiment.objective, np.zeros(len(experiment.files))
    covariates = torch.tensor(experiment.covariates, dtype=torch.float32)
    for fold in folds:
        rest, linear = np.r_[fold.training, fold.validation], StandardLinear(covariates.shape[1])
        centre, spread = task.scaling(experiment.targets[rest])
        targets = torch.tensor((experiment.targets[rest] - centre) / spread, dtype=torch.float32)
        linear.fit(covariates[rest], targets, task.loss)
        logits[fold.test] = linear(covariates[fold.test]).detach().numpy()[:, 0] * spread + centre
    return HeldOut.of(logits, experiment, folds)
