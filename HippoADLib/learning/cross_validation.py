"""From an experiment's trained folds to one model, and to each scan's held-out prediction."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from safetensors.numpy import load_file
from scipy.special import expit

from HippoADLib.imaging.image import Array
from HippoADLib.learning.calibration import fit_platt
from HippoADLib.learning.fold_training import Experiment, FoldJob, load_state
from HippoADLib.learning.model import Ensemble, Model
from HippoADLib.learning.roster import Roster
from HippoADLib.learning.tasks import objective_of
from HippoADLib.results.card import Card

# The folds are calibrated already. The last line may make the model less sure, and never more.
MAX_SLOPE = 1.0


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """`logits` and `predictions` are each scan's, from the one fold that never saw its person."""

    experiment: Experiment
    ensemble: Ensemble
    logits: Array
    predictions: list[dict[str, Any]]
    learning: list[dict[str, Any]]

    @classmethod
    def of(cls, jobs: Sequence[FoldJob]) -> "CrossValidation":
        experiment, outcomes = jobs[0].experiment, [load_state(job.outcome) for job in jobs]
        task, logits = objective_of(experiment.task), np.zeros(len(experiment.files))
        networks = [experiment.new_network() for _ in jobs]
        for job, outcome, network in zip(jobs, outcomes, networks, strict=True):
            logits[job.fold.test] = outcome["logits"]
            network.load_state_dict(outcome["weights"])
        predictions: list[dict[str, Any]] = [{}] * len(logits)
        for job in jobs:
            rest = np.r_[job.fold.training, job.fold.validation]
            reference = task.reference(logits[rest], experiment.targets[rest])
            for index in job.fold.test:
                predictions[index] = task.read(logits[index], reference)
        ensemble = Ensemble(networks, [outcome["calibration"] for outcome in outcomes])
        learning = [{key: each[key] for key in ("history", "best_epoch")} for each in outcomes]
        return cls(experiment, ensemble, logits, predictions, learning)

    @property
    def scores(self) -> Array:
        return np.asarray(expit(self.logits))

    def model(
        self, card: Card, performance: dict[str, Any], covariates: Sequence[str], roster: Roster
    ) -> Model:
        """Its last calibration has seen every test fold, so nothing here is measured after it."""
        experiment, task = self.experiment, objective_of(self.experiment.task)
        slope, intercept = fit_platt(task, self.logits, experiment.targets, MAX_SLOPE)
        ranges = ([float(column.min()), float(column.max())] for column in experiment.covariates.T)
        return Model(
            experiment.task,
            experiment.recipe,
            experiment.architecture,
            self.ensemble,
            (slope, intercept),
            self._controls_mean(),
            card,
            performance,
            dict(zip(covariates, ranges, strict=True)),
            task.reference(slope * self.logits + intercept, experiment.targets),
            roster,
        )

    def _controls_mean(self) -> Array:
        """Where everyone progressed, there are no controls, and everyone serves."""
        patients = self.experiment.targets[:, 0]
        chosen = np.flatnonzero(patients == patients.min())
        total = sum(load_file(self.experiment.files[i])["input"].astype(float) for i in chosen)
        return np.asarray(total / len(chosen), np.float32)
