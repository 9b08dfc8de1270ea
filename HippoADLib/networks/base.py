"""What all the predicting networks have in common."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from HippoADLib.networks.architecture import Architecture
from HippoADLib.networks.linear_path import LinearPath

# A lone weight must travel further in a training than one of thousands, so it moves faster.
LINEAR_GAIN = 10.0


@dataclass(frozen=True)
class Inputs:
    """`shape` is one person's, (sides, ...). Unless `mirrored`, the sides do not correspond."""

    shape: tuple[int, ...]
    covariates: int = 0
    mirrored: bool = True


class Standardise(nn.Module):
    """Takes off the training mean, and divides by the spread of each value or, `pooled`, of all."""

    mean: Tensor
    spread: Tensor

    def __init__(self, shape: Sequence[int], pooled: bool = False) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(tuple(shape)))
        self.register_buffer("spread", torch.ones(() if pooled else tuple(shape)))

    def fit(self, batches: Iterable[Tensor]) -> None:
        count, total, squares = 0, torch.zeros(()), torch.zeros(())
        for batch in batches:
            values = batch.reshape(-1, *self.mean.shape).double()
            count, total = count + len(values), total + values.sum(0)
            squares = squares + values.square().sum(0)
        variance = (squares / count - (total / count).square()).clamp(min=0)
        spread = (variance if self.spread.ndim else variance.mean()).sqrt()
        self.mean.copy_(total / count)
        self.spread.copy_(torch.where(spread > 1e-6, spread, 1))

    def forward(self, values: Tensor) -> Tensor:
        return (values - self.mean) / self.spread


class StandardLinear(nn.Module):
    """(..., n) numbers in any units to a logit (..., 1), which starts at zero."""

    def __init__(self, count: int) -> None:
        super().__init__()
        self.standardise, self.linear = Standardise([count]), nn.Linear(count, 1)
        for parameter in self.linear.parameters():
            nn.init.zeros_(parameter)

    def fit(
        self, values: Tensor, targets: Tensor, loss: Callable[[Tensor, Tensor], Tensor]
    ) -> None:
        """On its own, with a slight ridge. Beside it, a network would learn the noise first."""
        self.standardise.fit([values])
        optimiser = torch.optim.LBFGS(self.parameters(), line_search_fn="strong_wolfe")

        def cost() -> Tensor:
            optimiser.zero_grad()
            ridge = (self.linear.weight * LINEAR_GAIN).square().sum() / (2 * len(values))
            total = loss(self(values), targets) + ridge
            total.backward()
            return total

        optimiser.step(cost)

    def forward(self, values: Tensor) -> Tensor:
        logits: Tensor = self.linear(self.standardise(values))
        return logits * LINEAR_GAIN


class Network(nn.Module):
    """(batch, sides, ...) to logits (batch, sides). Covariates add a term of their own.

    One that `tolerates_rounding` trains in bfloat16 where the hardware has it.
    """

    tolerates_rounding = False

    def __init__(self, architecture: Architecture, inputs: Inputs) -> None:
        super().__init__()
        self.covariates = StandardLinear(inputs.covariates) if inputs.covariates else None
        self.linear_path = LinearPath(inputs.shape) if architecture.linear_path else None

    def adapt(self, batches: Iterable[Tensor], faces: Sequence[Any]) -> None:
        """Take what is not learned from the training inputs, and from each side's mesh."""

    def read(self, inputs: Tensor, anchor: Tensor | None) -> Tensor:
        """`anchor` is one person's input, whose neighbourhoods then serve the whole batch."""
        raise NotImplementedError

    def forward(self, inputs: Tensor, covariates: Tensor, anchor: Tensor | None = None) -> Tensor:
        logits = self.read(inputs, anchor).view(inputs.shape[:2]).to(inputs.dtype)
        if self.linear_path:
            logits = self.linear_path(inputs, logits)
        return logits + self.covariates(covariates) if self.covariates else logits


class Linear(Network):
    """Logistic or Cox regression on a few numbers for each side."""

    def __init__(self, architecture: Architecture, inputs: Inputs) -> None:
        super().__init__(architecture, inputs)
        self.layer = StandardLinear(inputs.shape[-1])

    def adapt(self, batches: Iterable[Tensor], faces: Sequence[Any]) -> None:
        self.layer.standardise.fit(batches)

    def read(self, inputs: Tensor, anchor: Tensor | None) -> Tensor:
        logits: Tensor = self.layer(inputs)
        return logits
