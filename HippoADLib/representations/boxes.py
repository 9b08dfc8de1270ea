"""Mask, texture and ROI: float32 arrays from 0 to 1 on the recipe's box, the right mirrored."""

import numpy as np

from HippoADLib.errors import RefusalError
from HippoADLib.imaging.image import Array
from HippoADLib.imaging.resampling import resample
from HippoADLib.imaging.template import Side
from HippoADLib.representations.recipe import Recipe
from HippoADLib.representations.subject import Subject

ROBUST_PERCENTILES = (1, 99)


def mask(subject: Subject, side: Side, recipe: Recipe) -> Array:
    return subject.outline(side).mask(recipe.box.grid(side)).astype(np.float32)


def roi(subject: Subject, side: Side, recipe: Recipe) -> Array:
    return _intensities(subject, side, recipe, inside=1.0)


def texture(subject: Subject, side: Side, recipe: Recipe) -> Array:
    return _intensities(subject, side, recipe, inside=mask(subject, side, recipe))


def volume(subject: Subject, side: Side, recipe: Recipe) -> Array:
    """(1,): the cm³ of hippocampus in the box. In the template's space, so for the head's size."""
    shares = resample(subject.outline(side).share, recipe.box.grid(side))
    return np.array([shares.data.sum() * shares.grid.voxel_mm3 / 1000], np.float32)


def occupancy(subject: Subject, side: Side, recipe: Recipe) -> Array:
    """(2,): the `volume`, and its share of itself and the temporal horn in the box."""
    horn = subject.outline(side).horn
    if horn is None:
        raise RefusalError(
            "the outline has no temporal horn", "Use the newest built-in segmenter's outlines"
        )
    shares, (hippocampus,) = resample(horn, recipe.box.grid(side)), volume(subject, side, recipe)
    both = hippocampus + shares.data.sum() * shares.grid.voxel_mm3 / 1000
    return np.array([hippocampus, hippocampus / max(both, 1e-6)], np.float32)


def _intensities(subject: Subject, side: Side, recipe: Recipe, inside: Array | float) -> Array:
    grid = recipe.box.grid(side)
    values, covered = subject.scan.sample(grid).data, subject.scan.covers(grid)
    if recipe.scaling == "paper":
        kept = (values * inside)[covered]
        low, high = kept.min(), kept.max()
    else:  # of the whole box, so that a texture keeps its brightness against white matter
        low, high = np.percentile(values[covered], ROBUST_PERCENTILES)
    scaled = np.clip((values - low) / max(high - low, 1e-6), 0, 1)
    return np.asarray(scaled * inside * covered, np.float32)
