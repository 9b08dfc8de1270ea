"""Training one network."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from HippoADLib.learning.augmentation import augment_boxes
from HippoADLib.networks.resnet import Architecture, ResNet

# The running average of the weights looks back over this share of the training.
AVERAGED_SHARE = 0.08


@dataclass(frozen=True)
class Settings:
    architecture: Architecture = Architecture()
    epochs: int = 80
    batch: int = 16
    rate: float = 2e-3
    weight_decay: float = 0.05
    folds: int = 5
    seed: int = 0


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seeds torch for a while, and leaves the caller's own random numbers as they were."""
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        yield


def train_network(
    loss_of: Callable[[Tensor, Tensor], Tensor],
    training: tuple[Tensor, Tensor],
    validation: tuple[Tensor, Tensor],
    settings: Settings,
    start: ResNet | None = None,
) -> ResNet:
    """The running average of the weights, from the epoch at which its validation loss is least.

    The average changes slowly, so a small validation set does not pick a lucky epoch.
    """
    inputs, targets = training
    network = copy.deepcopy(start).train() if start else ResNet(settings.architecture)
    batches = max(1, len(inputs) // settings.batch)
    decay = 1 - 1 / max(1, AVERAGED_SHARE * settings.epochs * batches)
    average = AveragedModel(
        network, multi_avg_fn=get_ema_multi_avg_fn(decay), use_buffers=True
    ).eval()
    optimiser = torch.optim.AdamW(
        network.parameters(), settings.rate, weight_decay=settings.weight_decay
    )
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, settings.epochs)
    best_loss, best = float("inf"), copy.deepcopy(network.state_dict())
    for _ in range(settings.epochs):
        for batch in torch.randperm(len(inputs)).tensor_split(batches):
            optimiser.zero_grad()
            loss_of(network(augment_boxes(inputs[batch])), targets[batch]).backward()
            optimiser.step()
            average.update_parameters(network)
        schedule.step()
        with torch.no_grad():
            loss = float(loss_of(average(validation[0]).mean(1, keepdim=True), validation[1]))
        if loss < best_loss:
            best_loss, best = loss, copy.deepcopy(average.module.state_dict())
    network.load_state_dict(best)
    return network.eval()
