"""Integrated Gradients (Sundararajan et al. 2017)."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import torch
from numpy.polynomial.legendre import leggauss
from torch import Tensor

from HippoADLib.catalogue.representations import REPRESENTATIONS
from HippoADLib.cohort.variables import Value
from HippoADLib.imaging.image import Array
from HippoADLib.learning.model import Model

# More steps are taken until the attributions sum to the change in the logit within this share.
STEPS, COMPLETENESS = (5, 16, 64, 256), 0.015
# Values of the input in one batch of steps. A point in a ball takes the memory of ten.
BATCH_VALUES, BALL_POINT_COST = 400_000, 10


@dataclass(frozen=True, eq=False)
class Attribution:
    """`values` are shaped like the input. They should sum to `logit_change`."""

    values: Array
    logit_change: float

    @property
    def total(self) -> float:
        return float(self.values.sum(dtype=float))


def attribute(
    model: Model, one_input: Array, values: Mapping[str, Value], baseline: str = "mean"
) -> Attribution:
    """From the controls' mean input or, for a box, from a "black" one.

    The person's covariates, and PointNet++'s neighbourhoods, are held as they are along the path.
    """
    is_image = REPRESENTATIONS[model.recipe.representation].is_image
    inputs, covariates = model.batch_of(one_input, values)
    start = model.batch_of(model.baseline, values)[0]
    if is_image and baseline == "black":
        start = torch.zeros_like(start)

    def logits(path: Tensor) -> Tensor:
        return model.logits(path, covariates, inputs)

    with torch.no_grad():
        change = float(torch.diff(logits(torch.cat([start, inputs]))))
    in_balls = len(one_input) * sum(count * size for count, _, size in model.architecture.groups)
    batch = max(1, BATCH_VALUES // (inputs.numel() + BALL_POINT_COST * in_balls))
    for steps in STEPS:
        found = integrated_gradients(logits, inputs, start, steps, batch)
        attribution = Attribution(found.cpu().numpy().astype(np.float32), change)
        if abs(attribution.total - change) <= COMPLETENESS * abs(change):
            break
    return attribution


def integrated_gradients(
    function: Callable[[Tensor], Tensor], end: Tensor, start: Tensor, steps: int, batch: int
) -> Tensor:
    """By Gauss-Legendre quadrature. `end` and `start` are batches of one.

    A test holds it to Captum's, whose import takes as long as analysing a scan.
    """
    nodes, weights = (torch.tensor(each).to(end) for each in leggauss(steps))
    way, mean = (end - start)[0], torch.zeros_like(end[0])
    for some in torch.arange(steps).split(batch):
        with torch.enable_grad():
            path = (start + torch.tensordot((nodes[some] + 1) / 2, way, 0)).requires_grad_()
            (gradients,) = torch.autograd.grad(function(path).sum(), path)
        mean += torch.tensordot(weights[some] / 2, gradients, 1)
    return mean * way
