"""Training one network, an epoch at a time, so that it can stop and go on anywhere."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import lr_scheduler, swa_utils

from HippoADLib.errors import HippoADError
from HippoADLib.learning.augmentation import AUGMENTATIONS
from HippoADLib.learning.presets import Settings
from HippoADLib.learning.samples import Samples
from HippoADLib.networks.base import Network
from HippoADLib.networks.fast_paths import fast_precision

# The running average of the weights looks back over this share of the training.
AVERAGED_SHARE = 0.08
# Its batch norms are set from the same few scans for each validation, and from more at the end.
VALIDATED_NORM_SCANS, KEPT_NORM_SCANS = 20, 120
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
        training_scans: int,
        device: str = "cpu",
        voxel_mm: float = 1.0,
    ) -> None:
        self.criterion, self.settings, self.device = criterion, settings, device
        self.network, self._voxel_mm = network.to(device), voxel_mm
        kind = torch.optim.Adam if settings.paper_rules else torch.optim.AdamW
        self.optimiser = kind(
            network.parameters(), settings.rate, weight_decay=settings.weight_decay, foreach=True
        )
        self.scheduler: lr_scheduler.LRScheduler
        self.average: swa_utils.AveragedModel | None = None
        if settings.paper_rules:
            self.scheduler = lr_scheduler.StepLR(self.optimiser, HALVING_EPOCHS, gamma=0.5)
        else:
            self.scheduler = lr_scheduler.CosineAnnealingLR(self.optimiser, settings.epochs)
            self.average = _running_average(network, settings, training_scans)
        self.history: list[dict[str, float]] = []
        self._best = copy.deepcopy(network.state_dict())

    @property
    def validated(self) -> Network:
        """The network that is validated and kept: the average of the weights, if there is one."""
        return cast(Network, self.average.module) if self.average else self.network

    @property
    def best_epoch(self) -> int:
        """Counted from 1. Among equals, the one with the least validation loss."""
        by_metric = self.settings.paper_rules
        ranks = [
            (-epoch["validation_metric"] if by_metric else 0, epoch["validation_loss"])
            for epoch in self.history
        ]
        return ranks.index(min(ranks)) + 1

    @property
    def finished(self) -> bool:
        done, patience = len(self.history), self.settings.patience
        stalled = bool(done and patience and done - self.best_epoch >= patience)
        return done >= self.settings.epochs or stalled

    def best_network(self, samples: Samples, training: Tensor) -> Network:
        network = copy.deepcopy(self.network)
        network.load_state_dict(self._best)
        self._set_batch_norms(network, samples, training, KEPT_NORM_SCANS)
        return network.eval()

    def run_epoch(self, samples: Samples, training: Tensor, validation: Tensor, *seed: int) -> None:
        """Its random numbers depend on `seed` and its number alone."""
        settings = self.settings
        with seeded(*seed, len(self.history)):
            loss = self.run_steps(samples, training[torch.randperm(len(training))])
        self._set_batch_norms(self.validated, samples, training, VALIDATED_NORM_SCANS)
        self.scheduler.step()
        logits = logits_of(self.validated, samples, validation, settings.batch, self.device)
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
            self._best = copy.deepcopy(self.validated.state_dict())

    def run_steps(self, samples: Samples, indices: Tensor) -> float:
        """Once through the scans. Returns the mean loss."""
        settings, losses = self.settings, []
        for inputs, covariates, targets in samples.batches(indices, settings.batch, self.device):
            inputs = AUGMENTATIONS[settings.augmentation](inputs, self._voxel_mm)
            losses.append(self.step(inputs, covariates, targets))
            if self.average:
                self.average.update_parameters(self.network)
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
        parts = {name: part.state_dict() for name, part in self._parts().items()}
        return {**parts, "best": self._best, "history": self.history}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name, part in self._parts().items():
            part.load_state_dict(state[name])
        self._best, self.history = state["best"], state["history"]

    def _parts(self) -> dict[str, Any]:
        parts = {name: getattr(self, name) for name in ("network", "optimiser", "scheduler")}
        return parts | {"average": self.average} if self.average else parts

    def _set_batch_norms(
        self, network: Network, samples: Samples, training: Tensor, count: int
    ) -> None:
        """Batch norm's own running statistics lag the averaged weights by many epochs."""
        if self.average:
            with seeded(0):  # dropout draws numbers too
                chosen = training[torch.randperm(len(training))[:count]]
                batches = samples.batches(chosen, 2 * self.settings.batch, self.device)
                swa_utils.update_bn(batches, _WithoutCovariates(network))


class _WithoutCovariates(nn.Module):
    """torch's `update_bn` passes only a batch's inputs, and covariates meet no batch norm."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, inputs: Tensor) -> Tensor:
        return self.network.read(inputs, None)


def _running_average(network: Network, settings: Settings, scans: int) -> swa_utils.AveragedModel:
    steps = AVERAGED_SHARE * settings.epochs * scans / settings.batch
    update = swa_utils.get_ema_multi_avg_fn(decay=1 - 1 / max(1, steps))
    average = swa_utils.AveragedModel(network, multi_avg_fn=update)
    average.update_parameters(network)  # the first update only copies
    return average


@torch.no_grad()
def logits_of(
    network: Network, samples: Samples, indices: Tensor, batch: int, device: str
) -> Tensor:
    """(scans, 1), on the CPU: the mean over the sides."""
    network.eval()
    batches = samples.batches(indices, batch, device)
    return torch.cat([network(*part[:2]).mean(1, keepdim=True) for part in batches]).cpu()
