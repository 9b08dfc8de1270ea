"""A trained model: the folds' networks as one ensemble, with its recipe and its card."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from HippoADLib.imaging.image import Array
from HippoADLib.learning.tasks import TASKS
from HippoADLib.networks.resnet import Architecture, ResNet
from HippoADLib.representations.recipe import Recipe


class Ensemble(nn.Module):
    """(batch, sides, ...) to one logit each, (batch,): the mean over the folds and the sides."""

    def __init__(self, networks: Sequence[ResNet]) -> None:
        super().__init__()
        self.folds = nn.ModuleList(networks)
        self.eval().requires_grad_(False)

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.stack([network(inputs) for network in self.folds]).mean((0, 2))


@dataclass(frozen=True)
class Card:
    """What is shown wherever the model's output is."""

    name: str
    description: str
    population: str
    credit: str = ""
    limits: str = ""
    simulated: bool = False


@dataclass(frozen=True, eq=False)
class Model:
    """`baseline` is the training controls' mean input, against which saliency is measured.

    `calibration` is the slope and intercept that the ensemble's logit goes through.
    """

    task: str
    recipe: Recipe
    architecture: Architecture
    ensemble: Ensemble
    calibration: tuple[float, float]
    baseline: Array
    card: Card
    performance: dict[str, Any]

    def logits(self, inputs: Tensor) -> Tensor:
        slope, intercept = self.calibration
        logits: Tensor = self.ensemble(inputs)
        return slope * logits + intercept

    def score(self, one_input: Array) -> float:
        logits = self.logits(torch.from_numpy(one_input)[None])
        return float(TASKS[self.task].score(np.asarray(logits))[0])
