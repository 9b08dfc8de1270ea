"""Integrated Gradients (Sundararajan et al. 2017)."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from captum.attr import IntegratedGradients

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

    def logits(path: torch.Tensor) -> torch.Tensor:
        return model.logits(path, covariates, inputs)

    with torch.no_grad():
        change = float(torch.diff(logits(torch.cat([start, inputs]))))
    in_balls = len(one_input) * sum(count * size for count, _, size in model.architecture.groups)
    batch = max(1, BATCH_VALUES // (inputs.numel() + BALL_POINT_COST * in_balls))
    for steps in STEPS:
        found = IntegratedGradients(logits).attribute(
            inputs.clone(), start, n_steps=steps, internal_batch_size=batch
        )
        attribution = Attribution(found[0].detach().cpu().numpy().astype(np.float32), change)
        if abs(attribution.total - change) <= COMPLETENESS * abs(change):
            break
    return attribution
