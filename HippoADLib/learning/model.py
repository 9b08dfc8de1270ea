"""A trained model: the folds' networks as one ensemble, with its recipe and its card."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn

from HippoADLib.cohort.variables import Domain, Value, encoded, encoded_all, is_categorical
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
    are the columns that it reads, each with its range or its categories in training. `reference`
    is the task's. A regression's `target` has its `name` and `unit`, and `regression.trend`.
    """

    task: str
    recipe: Recipe
    architecture: Architecture
    ensemble: Ensemble
    calibration: tuple[float, float]
    baseline: Array
    card: Card
    performance: dict[str, Any]
    covariates: Mapping[str, Domain] = field(default_factory=dict)
    reference: list[float] = field(default_factory=list)
    roster: Roster = field(default_factory=Roster)
    target: dict[str, Any] = field(default_factory=dict)

    def logits(self, inputs: Tensor, covariates: Tensor, anchor: Tensor | None = None) -> Tensor:
        slope, intercept = self.calibration
        logits: Tensor = self.ensemble(inputs, covariates, anchor)
        return slope * logits + intercept

    def batch_of(self, one_input: Array, values: Mapping[str, Value]) -> tuple[Tensor, Tensor]:
        """One person's input and covariates, on the ensemble's device."""
        device = next(self.ensemble.parameters()).device
        covariates = torch.tensor([self.covariates_in(values)], dtype=torch.float32)
        return torch.from_numpy(one_input)[None].to(device), covariates.to(device)

    def covariates_in(self, values: Mapping[str, Value]) -> list[float]:
        for name, domain in self.covariates.items():
            if name not in values:
                raise RefusalError(
                    f"the model {self.card.name} needs the person's {name}",
                    f"Give it in a table's column {name}, or as --covariates {name}=VALUE",
                )
            _check_known(name, values[name], domain)
        return encoded_all(values, self.covariates)

    def predict(self, one_input: Array, values: Mapping[str, Value]) -> dict[str, Any]:
        """The `score`, and for prognosis the curve and the risks."""
        logit = float(self.logits(*self.batch_of(one_input, values)))
        task = objective_of(self.task)
        return {"score": round(float(task.score(logit)), 4), **task.read(logit, self.reference)}


class ScoringModule(nn.Module):
    """A model as a torch module: a batch of inputs (batch, sides, ...) to scores (batch,).

    `covariates` are a mapping for each person. The weights are frozen until `requires_grad_()`.
    """

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.ensemble, self.recipe, self.card = model.ensemble, model.recipe, model.card
        self._model = model
        self.eval()

    def logits(self, inputs: Tensor, covariates: Sequence[Mapping[str, Value]] = ()) -> Tensor:
        rows = [self._model.covariates_in(each) for each in covariates or [{}] * len(inputs)]
        return self._model.logits(inputs, torch.tensor(rows).to(inputs))

    def forward(self, inputs: Tensor, covariates: Sequence[Mapping[str, Value]] = ()) -> Tensor:
        logits = self.logits(inputs, covariates)
        return logits if self._model.target else logits.sigmoid()


def _check_known(name: str, value: Value, domain: Domain) -> None:
    if is_categorical(domain):
        if not any(encoded(value, domain)):
            cause = f"the {name} is none of those that the model learned from"
            raise RefusalError(cause, f"Give one of {', '.join(domain)}")
        return
    low, high = domain
    if isinstance(value, str):
        raise RefusalError(f"the {name} is no number", f"Give one such as {low:g}")
    if not low - (high - low) <= value <= high + (high - low):
        raise RefusalError(
            f"the {name} is {value:g}, and the model knows {low:g} to {high:g}",
            "Check the value and its unit",
        )
