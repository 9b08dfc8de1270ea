"""Training one network, an epoch at a time, so that it can stop and go on anywhere."""

import copy
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from HippoADLib.errors import HippoADError
from HippoADLib.learning.augmentation import AUGMENTATIONS
from HippoADLib.learning.presets import Settings
from HippoADLib.learning.samples import Samples
from HippoADLib.networks.base import Network
from HippoADLib.networks.fast_paths import fast_precision

# The running average of the weights looks back over this share of the training.
AVERAGED_SHARE = 0.08
NORMALISING_SCANS = 40
HALVING_EPOCHS = 30


@dataclass(frozen=True)
class Criterion:
    """Both take logits (batch, sides) and targets. More of `metric` is better."""

    loss: Callable[[Tensor, Tensor], Tensor]
    metric: Callable[[Tensor, Tensor], float]


@contextmanager
def seeded(*seed: int) -> Iterator[None]:
    """Seeds torch for a while, and leaves the caller's own random numbers as they were."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(int(np.random.SeedSequence(seed).generate_state(1)[0]))
        yield


class Trainer:
    """`history` has each epoch's training `loss`, `validation_loss` and `validation_metric`."""

    def __init__(
        self,
        network: Network,
        criterion: Criterion,
        settings: Settings,
        device: str = "cpu",
        voxel_mm: float = 1.0,
    ) -> None:
        self.criterion, self.settings, self.device = criterion, settings, device
        self.network, self._voxel_mm = network.to(device), voxel_mm
        self.judged = network if settings.paper_rules else copy.deepcopy(network)
        kind = torch.optim.Adam if settings.paper_rules else torch.optim.AdamW
        self.optimiser = kind(
            network.parameters(), settings.rate, weight_decay=settings.weight_decay, foreach=True
        )
        self.history: list[dict[str, float]] = []
        self._best = copy.deepcopy(network.state_dict())

    @property
    def best_epoch(self) -> int:
        """Counted from 1. Among equals, the one with the least validation loss."""
        ranks = [
            (-epoch["validation_metric"] * self.settings.paper_rules, epoch["validation_loss"])
            for epoch in self.history
        ]
        return ranks.index(min(ranks)) + 1

    @property
    def finished(self) -> bool:
        done, patience = len(self.history), self.settings.patience
        tired = bool(done and patience and done - self.best_epoch >= patience)
        return done >= self.settings.epochs or tired

    def best_network(self) -> Network:
        network = copy.deepcopy(self.network)
        network.load_state_dict(self._best)
        return network.eval()

    def run_epoch(self, samples: Samples, training: Tensor, validation: Tensor, *seed: int) -> None:
        """Its random numbers depend on `seed` and its number alone."""
        self._set_rate()
        settings = self.settings
        with seeded(*seed, len(self.history)):
            shuffled = training[torch.randperm(len(training))]
            loss = self.run_steps(samples, shuffled)
            self._renormalise(samples, shuffled[:NORMALISING_SCANS])
        logits = logits_of(self.judged, samples, validation, settings.batch, self.device)
        if not logits.isfinite().all():
            raise HippoADError("the training diverged", "Try another --seed, and please report it")
        targets = samples.targets[validation]
        self.history.append(
            {
                "loss": loss,
                "validation_loss": float(self.criterion.loss(logits, targets)),
                "validation_metric": self.criterion.metric(logits, targets),
            }
        )
        if self.best_epoch == len(self.history):
            self._best = copy.deepcopy(self.judged.state_dict())

    def run_steps(self, samples: Samples, indices: Tensor) -> float:
        """Once through the scans. Returns the mean loss."""
        settings, losses = self.settings, []
        steps = settings.epochs * len(indices) / settings.batch
        for inputs, covariates, targets in samples.batches(indices, settings.batch, self.device):
            inputs = AUGMENTATIONS[settings.augmentation](inputs, self._voxel_mm)
            losses.append(self.step(inputs, covariates, targets))
            self._average(1 / max(1, AVERAGED_SHARE * steps))
        return float(torch.stack(losses).mean())

    def step(self, inputs: Tensor, covariates: Tensor, targets: Tensor) -> Tensor:
        network = self.network.train()
        self.optimiser.zero_grad()
        with fast_precision(self.device) if network.tolerates_rounding else nullcontext():
            logits = network(inputs, covariates)
        loss = self.criterion.loss(logits, targets)
        loss.backward()
        self.optimiser.step()
        return loss.detach()

    def state_dict(self) -> dict[str, Any]:
        parts = {name: getattr(self, name).state_dict() for name in _PARTS}
        return {**parts, "best": self._best, "history": self.history}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name in _PARTS:
            getattr(self, name).load_state_dict(state[name])
        self._best, self.history = state["best"], state["history"]

    def _set_rate(self) -> None:
        settings, done = self.settings, len(self.history)
        cosine = (1 + math.cos(math.pi * done / settings.epochs)) / 2
        share = 0.5 ** (done // HALVING_EPOCHS) if settings.paper_rules else cosine
        self.optimiser.param_groups[0]["lr"] = settings.rate * share

    @torch.no_grad()
    def _average(self, share: float) -> None:
        if self.judged is not self.network:
            for average, current in zip(
                self.judged.parameters(), self.network.parameters(), strict=True
            ):
                average.lerp_(current, share)

    @torch.no_grad()
    def _renormalise(self, samples: Samples, indices: Tensor) -> None:
        """Batch norm's own running statistics lag the averaged weights by many epochs."""
        norms: list[Any] = [each for each in self.judged.modules() if hasattr(each, "running_mean")]
        if self.judged is self.network or not norms:
            return
        self.judged.eval()
        for norm in norms:
            norm.train().reset_running_stats()
            norm.momentum = None  # the plain mean over the batches
        for inputs, covariates, _ in samples.batches(indices, 2 * self.settings.batch, self.device):
            self.judged(inputs, covariates)


_PARTS = ("network", "judged", "optimiser")


@torch.no_grad()
def logits_of(
    network: Network, samples: Samples, indices: Tensor, batch: int, device: str
) -> Tensor:
    """(scans, 1), on the CPU: the mean over the sides."""
    network.eval()
    batches = samples.batches(indices, batch, device)
    return torch.cat([network(*part[:2]).mean(1, keepdim=True) for part in batches]).cpu()
