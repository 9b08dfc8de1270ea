"""Integrated Gradients (Sundararajan et al. 2017), and where its values are shown."""

from dataclasses import dataclass

import numpy as np
import torch
from captum.attr import IntegratedGradients

from HippoADLib.imaging.image import Array, Grid, Image
from HippoADLib.imaging.resampling import resample, sample, smooth
from HippoADLib.imaging.template import Side
from HippoADLib.learning.model import Model

# More steps are taken until the attributions sum to the change in the logit within this share.
STEPS, COMPLETENESS = (6, 24, 96), 0.015
BATCH_VOXELS = 600_000
MM3_PER_CM3 = 1000
# Attributions of single voxels are speckled.
DISPLAY_SIGMA_MM = 1.0


@dataclass(frozen=True, eq=False)
class Saliency:
    """How much each cm³ of the template raises the logit above that of the model's baseline.

    The attributions should sum to `logit_change`; `total` is what they do sum to.
    """

    sides: dict[Side, Image]
    total: float
    logit_change: float

    def at(self, side: Side, points: Array) -> Array:
        """At (n, 3) points in the template's space; NaN where the model did not look."""
        if side not in self.sides:
            return np.full(len(points), np.nan)
        image = self.sides[side]
        return np.where(image.grid.contains(points), sample(image, points), np.nan)

    def on(self, grid: Grid, to_template: Array) -> Image:
        """On the part of a scan's grid that holds the model's boxes; 0 outside them."""
        corners = np.concatenate([image.grid.corners() for image in self.sides.values()])
        part = grid.cropped(grid.moved(to_template).window_around(corners, margin=1))
        values = [resample(image, part.moved(to_template)).data for image in self.sides.values()]
        return Image(np.sum(values, axis=0), part.affine)


def explain(model: Model, one_input: Array) -> Saliency:
    inputs, baseline = torch.from_numpy(one_input)[None], torch.from_numpy(model.baseline)[None]
    change = float(model.logits(inputs) - model.logits(baseline))
    method, batch = IntegratedGradients(model.logits), max(1, BATCH_VOXELS // inputs.numel())
    for steps in STEPS:
        attributions = method.attribute(inputs, baseline, n_steps=steps, internal_batch_size=batch)
        values = attributions[0].detach().numpy().astype(np.float32)
        if abs(values.sum() - change) <= COMPLETENESS * abs(change):
            break
    sides = {
        side: smooth(Image(own * MM3_PER_CM3, model.recipe.box.grid(side).affine), DISPLAY_SIGMA_MM)
        for side, own in zip(model.recipe.sides, values, strict=True)
    }
    return Saliency(sides, float(values.sum()), change)
