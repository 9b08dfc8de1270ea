"""One fold's training as a job that any process can take up, leave, and take up again."""

import io
import json
import pickle
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.numpy import load_file
from torch import Tensor

from HippoADLib.cohort.splits import Fold
from HippoADLib.errors import reading
from HippoADLib.execution.memory import keeping_freed_memory
from HippoADLib.imaging.image import Array
from HippoADLib.learning import devices
from HippoADLib.learning.calibration import fit_platt
from HippoADLib.learning.model import inputs_for
from HippoADLib.learning.presets import Settings
from HippoADLib.learning.ridge import fit_ridge, fit_share
from HippoADLib.learning.samples import Samples, open_inputs
from HippoADLib.learning.tasks import Objective, objective_of
from HippoADLib.learning.trainer import Criterion, Trainer, logits_of, seeded
from HippoADLib.networks.architecture import Architecture
from HippoADLib.networks.base import Network
from HippoADLib.networks.building import build_network
from HippoADLib.representations.recipe import Recipe
from HippoADLib.results.files import write_whole

CHECKPOINT_SECONDS = 5.0
# A network that stopped early may be far too unsure.
MAX_SLOPE = 4.0
# The parts of a network that take nothing from initial weights.
FITTED_ANEW = ("covariates.", "linear_path.")


@dataclass(frozen=True, eq=False)
class Experiment:
    """What all the folds of one model share. The folds take turns at the `initial_weights`."""

    task: str
    recipe: Recipe
    architecture: Architecture
    settings: Settings
    files: list[Path]
    covariates: Array
    targets: Array
    initial_weights: tuple[Path, ...] = ()

    @property
    def objective(self) -> Objective:
        return objective_of(self.task, self.settings.weighted_classes)

    def new_network(self) -> Network:
        shape = load_file(self.files[0])["input"].shape
        inputs = inputs_for(self.recipe, shape, self.covariates.shape[1])
        return build_network(self.architecture, inputs)


@dataclass(frozen=True, eq=False)
class FoldJob:
    """`stem` names its files: the checkpoint, the epochs so far, and what it comes to.

    `seed` ends with the fold's number.
    """

    experiment: Experiment
    fold: Fold
    seed: tuple[int, ...]
    stem: Path
    device: str

    @property
    def scaling(self) -> tuple[float, float]:
        return self.experiment.objective.scaling(self.experiment.targets[self.fold.training])

    @property
    def targets(self) -> Array:
        """As its network learns them."""
        centre, spread = self.scaling
        return (self.experiment.targets - centre) / spread

    @property
    def outcome(self) -> Path:
        return self.stem.with_suffix(".trained")

    @property
    def log(self) -> Path:
        return self.stem.with_suffix(".json")


def train_fold(job: FoldJob, after_epoch: Callable[[], None]) -> None:
    experiment, task = job.experiment, job.experiment.objective
    checkpoint = job.stem.with_suffix(".checkpoint")
    device = devices.choose_device(job.device)
    numbers = (
        torch.tensor(part, dtype=torch.float32) for part in (experiment.covariates, job.targets)
    )
    samples = Samples(open_inputs(experiment.files), *numbers)
    training, validation = torch.tensor(job.fold.training), torch.tensor(job.fold.validation)
    criterion = Criterion(task.loss, partial(_paper_choice, task))
    with keeping_freed_memory(), devices.explaining_memory():
        network = _adapted_network(job, samples, training)
        trainer = Trainer(
            network,
            criterion,
            experiment.settings,
            len(training),
            device,
            experiment.recipe.box.voxel_mm,
        )
        if checkpoint.exists():
            trainer.load_state_dict(load_state(checkpoint))
        saved = time.monotonic()
        while not trainer.finished:
            started = time.monotonic()
            trainer.run_epoch(samples, training, validation, *job.seed)
            log = {"history": trainer.history, "seconds": time.monotonic() - started}
            if time.monotonic() - saved > CHECKPOINT_SECONDS:
                save_state(trainer.state_dict(), checkpoint)
                saved = time.monotonic()
            with suppress(PermissionError):  # on Windows, while it is read; it only shows progress
                write_whole(job.log, json.dumps(log).encode())
            after_epoch()
        save_state(_outcome(job, trainer, samples), job.outcome)
    checkpoint.unlink(missing_ok=True)


def save_state(state: dict[str, Any], path: Path) -> None:
    content = io.BytesIO()
    torch.save(state, content)
    write_whole(path, content.getvalue())


def load_state(path: Path) -> dict[str, Any]:
    """Only tensors and plain values are let through, so the file can run no code."""
    with reading(path, RuntimeError, EOFError, pickle.UnpicklingError):
        state: dict[str, Any] = torch.load(path, "cpu", weights_only=True)
    return state


def _paper_choice(task: Objective, logits: Tensor, targets: Tensor) -> float:
    scores, everyone = task.score(logits[:, 0].double().numpy()), np.ones((1, len(logits)))
    value = task.resampled(scores, targets.numpy(), everyone)[task.paper_choice][0]
    return float(np.nan_to_num(value))


def _adapted_network(job: FoldJob, samples: Samples, training: Tensor) -> Network:
    experiment = job.experiment
    with seeded(*job.seed):
        network = experiment.new_network()
    batches = (inputs for inputs, _, _ in samples.batches(training, 100, "cpu"))
    network.adapt(batches, list(load_file(experiment.files[0])["faces"].astype(np.intp)))
    if network.covariates:
        loss = experiment.objective.loss
        network.covariates.fit(samples.covariates[training], samples.targets[training], loss)
    if starts := experiment.initial_weights:
        weights = load_state(starts[job.seed[-1] % len(starts)])
        learned = {n: w for n, w in weights.items() if not n.startswith(FITTED_ANEW)}
        network.load_state_dict(learned, strict=False)
    return network


def _outcome(job: FoldJob, trainer: Trainer, samples: Samples) -> dict[str, Any]:
    """The calibration is fitted before the test part is scored, which happens this once."""
    task, fold = job.experiment.objective, job.fold
    network = trainer.best_network(samples, torch.tensor(fold.training))

    def logits(indices: Array) -> Array:
        found = logits_of(
            network, samples, torch.tensor(indices), trainer.settings.batch, trainer.device
        )
        return found[:, 0].double().numpy()

    known, targets = np.r_[fold.training, fold.validation], job.targets[fold.validation]
    centre = float(logits(known).mean()) if task.relative else 0.0
    if network.linear_path:
        fit_ridge(network, samples, fold.training)
        fit_share(network.linear_path, partial(logits, fold.validation), targets[:, 0])
        fit_ridge(network, samples, known)
        # It has now learned the validation part, which can no longer calibrate it. The average of
        # two least-squares estimates needs no calibration.
        slope, intercept = 1.0, 0.0
    else:
        slope, intercept = fit_platt(task, logits(fold.validation) - centre, targets, MAX_SLOPE)
    mean, spread = job.scaling
    slope, intercept = slope * spread, (intercept - slope * centre) * spread + mean
    return {
        "logits": (slope * logits(fold.test) + intercept).tolist(),
        "weights": network.cpu().state_dict(),
        "calibration": (slope, intercept),
        "history": trainer.history,
        "best_epoch": trainer.best_epoch,
    }
