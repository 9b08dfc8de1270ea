"""From a lesson's trained folds to one model, and to each scan's held-out prediction."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from safetensors.numpy import load_file
from scipy.special import expit

from HippoADLib.imaging.image import Array
from HippoADLib.learning.calibration import fit_line
from HippoADLib.learning.fold_training import FoldJob, Lesson, load_state
from HippoADLib.learning.model import Ensemble, Model
from HippoADLib.learning.roster import Roster
from HippoADLib.learning.tasks import objective_of
from HippoADLib.results.card import Card

# The folds are calibrated already. The last line may make the model less sure, and never more.
MAX_SLOPE = 1.0


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """`logits` and `readings` are each scan's, from the one fold that never saw its person."""

    lesson: Lesson
    ensemble: Ensemble
    logits: Array
    readings: list[dict[str, Any]]
    learning: list[dict[str, Any]]

    @classmethod
    def of(cls, jobs: Sequence[FoldJob]) -> "CrossValidation":
        lesson, outcomes = jobs[0].lesson, [load_state(job.outcome) for job in jobs]
        task, logits = objective_of(lesson.task), np.zeros(len(lesson.files))
        networks = [lesson.new_network() for _ in jobs]
        for job, outcome, network in zip(jobs, outcomes, networks, strict=True):
            logits[job.fold.test] = outcome["logits"]
            network.load_state_dict(outcome["weights"])
        readings: list[dict[str, Any]] = [{}] * len(logits)
        for job in jobs:
            rest = np.r_[job.fold.training, job.fold.validation]
            reference = task.reference(logits[rest], lesson.targets[rest])
            for index in job.fold.test:
                readings[index] = task.read(logits[index], reference)
        ensemble = Ensemble(networks, [outcome["line"] for outcome in outcomes])
        learning = [{key: each[key] for key in ("history", "best_epoch")} for each in outcomes]
        return cls(lesson, ensemble, logits, readings, learning)

    @property
    def scores(self) -> Array:
        return np.asarray(expit(self.logits))

    def model(
        self, card: Card, performance: dict[str, Any], covariates: Sequence[str], roster: Roster
    ) -> Model:
        """Its last calibration has seen every test fold, so nothing here is measured after it."""
        lesson, task = self.lesson, objective_of(self.lesson.task)
        slope, intercept = fit_line(task, self.logits, lesson.targets, MAX_SLOPE)
        ranges = ([float(column.min()), float(column.max())] for column in lesson.covariates.T)
        return Model(
            lesson.task,
            lesson.recipe,
            lesson.architecture,
            self.ensemble,
            (slope, intercept),
            self._controls_mean(),
            card,
            performance,
            dict(zip(covariates, ranges, strict=True)),
            task.reference(slope * self.logits + intercept, lesson.targets),
            roster,
        )

    def _controls_mean(self) -> Array:
        """Where everyone progressed, there are no controls, and everyone serves."""
        patients = self.lesson.targets[:, 0]
        chosen = np.flatnonzero(patients == patients.min())
        total = sum(load_file(self.lesson.files[i])["input"].astype(float) for i in chosen)
        return np.asarray(total / len(chosen), np.float32)
