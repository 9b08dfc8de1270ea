"""A trained model: the folds' networks as one ensemble, with its recipe and its card."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from scipy.special import expit
from torch import Tensor, nn

from HippoADLib.errors import RefusalError
from HippoADLib.imaging.image import Array
from HippoADLib.learning.roster import Roster
from HippoADLib.learning.tasks import objective_of
from HippoADLib.networks.architecture import Architecture
from HippoADLib.networks.base import Inputs, Network
from HippoADLib.representations.recipe import Recipe
from HippoADLib.results.card import Card
from HippoADLib.surfaces.template_mesh import TOPOLOGY


class Ensemble(nn.Module):
    """One logit for each person: the mean over the sides, and over the folds' calibrated logits."""

    def __init__(
        self, networks: Sequence[Network], calibrations: Sequence[Sequence[float]]
    ) -> None:
        super().__init__()
        self.folds, self.calibrations = nn.ModuleList(networks), calibrations
        self.eval().requires_grad_(False)

    def forward(self, inputs: Tensor, covariates: Tensor, anchor: Tensor | None = None) -> Tensor:
        logits = [
            slope * network(inputs, covariates, anchor) + intercept
            for network, (slope, intercept) in zip(self.folds, self.calibrations, strict=True)
        ]
        return torch.stack(logits).mean((0, 2))


def inputs_for(recipe: Recipe, shape: Sequence[int], covariates: int) -> Inputs:
    mirrored = all(topology == TOPOLOGY for topology in recipe.mesh_topologies)
    return Inputs(tuple(shape), covariates, mirrored)


@dataclass(frozen=True, eq=False)
class Model:
    """`baseline` is the training controls' mean input, against which saliency is measured.

    `calibration` is the slope and intercept that the ensemble's logit goes through. `covariates`
    are the columns that it reads, each with its range in training. `reference` is the task's.
    """

    task: str
    recipe: Recipe
    architecture: Architecture
    ensemble: Ensemble
    calibration: tuple[float, float]
    baseline: Array
    card: Card
    performance: dict[str, Any]
    covariates: Mapping[str, Sequence[float]] = field(default_factory=dict)
    reference: list[float] = field(default_factory=list)
    roster: Roster = field(default_factory=Roster)

    def logits(self, inputs: Tensor, covariates: Tensor, anchor: Tensor | None = None) -> Tensor:
        slope, intercept = self.calibration
        logits: Tensor = self.ensemble(inputs, covariates, anchor)
        return slope * logits + intercept

    def batch_of(self, one_input: Array, values: Mapping[str, float]) -> tuple[Tensor, Tensor]:
        """One person's input and covariates, on the ensemble's device."""
        device = next(self.ensemble.parameters()).device
        covariates = torch.tensor([self.covariates_in(values)], dtype=torch.float32)
        return torch.from_numpy(one_input)[None].to(device), covariates.to(device)

    def covariates_in(self, values: Mapping[str, float]) -> list[float]:
        for name, (low, high) in self.covariates.items():
            if name not in values:
                raise RefusalError(
                    f"the model {self.card.name} needs the person's {name}",
                    f"Give it in a table's column {name}, or as --covariates {name}=VALUE",
                )
            if not low - (high - low) <= values[name] <= high + (high - low):
                raise RefusalError(
                    f"the {name} is {values[name]:g}, and the model knows {low:g} to {high:g}",
                    "Check the value and its unit",
                )
        return [values[name] for name in self.covariates]

    def predict(self, one_input: Array, values: Mapping[str, float]) -> dict[str, Any]:
        """The `score`, and for prognosis the curve and the risks."""
        logit = float(self.logits(*self.batch_of(one_input, values)))
        return {
            "score": round(float(expit(logit)), 4),
            **objective_of(self.task).read(logit, self.reference),
        }
