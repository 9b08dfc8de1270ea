"""The template's local contrast at each level of the registration.

Working it out takes longer than registering a scan, so it is bundled. A test holds the file to it.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from safetensors.numpy import load_file

from HippoADLib import resources
from HippoADLib.imaging.head_search import local_contrast
from HippoADLib.imaging.image import Array, Image, transform_points
from HippoADLib.imaging.resampling import smooth
from HippoADLib.imaging.template import load_template


@dataclass(frozen=True)
class Level:
    """Contrast between two scales, at every `stride`-th voxel of the template."""

    name: str
    near_mm: float
    far_mm: float
    stride: int
    iterations: int
    tolerance_mm: float

    def view(self, image: Image) -> Image:
        return local_contrast(image, self.near_mm, self.far_mm)


WIDE = Level("wide", 8.0, 24.0, stride=5, iterations=15, tolerance_mm=0.4)
COARSE = Level("coarse", 3.5, 10.5, stride=4, iterations=15, tolerance_mm=0.3)
MIDDLE = Level("middle", 2.5, 7.5, stride=3, iterations=20, tolerance_mm=0.1)
FINE = Level("fine", 1.5, 8.0, stride=2, iterations=20, tolerance_mm=0.02)


def stored_contrast(level: Level) -> dict[str, Array]:
    """At n `points`: whether each is `in_brain`, and the contrast of `brain` and of `skull`.

    Both are (n, 4): the value, then its slope for each mm along each axis.
    """
    return {
        name: _stored()[f"{level.name}.{name}"] for name in ("points", "in_brain", "brain", "skull")
    }


def computed_contrasts() -> dict[str, Array]:
    """The file's content."""
    levels = (WIDE, COARSE, MIDDLE, FINE)
    return {f"{level.name}.{n}": array for level in levels for n, array in _computed(level).items()}


@cache
def _stored() -> dict[str, Array]:
    return load_file(resources.TEMPLATE_CONTRAST)


def _computed(level: Level) -> dict[str, Array]:
    template = load_template()
    t1, inside = template.t1, template.brain.data
    every = (slice(None, None, level.stride),) * 3
    # Out to about 6 mm past the brain: the skull, but not the face, the neck or most of the scalp.
    chosen = smooth(template.brain, 4.0).data[every] > 0.07
    indices = np.argwhere(chosen) * level.stride

    def with_slopes(values: Array) -> Array:
        padded = np.pad(values, 1, "edge")

        def at(offset: Array) -> Array:
            return np.asarray(padded[tuple((indices + 1 + offset).T)])

        slopes = np.stack([at(axis) - at(-axis) for axis in np.eye(3, dtype=int)], 1)
        both = np.c_[at(np.zeros(3, int)), slopes / (2 * t1.grid.spacing_mm)]
        return np.ascontiguousarray(both, np.float32)

    stripped = level.view(t1.with_data(t1.data * inside)).data
    return {
        "points": np.ascontiguousarray(transform_points(t1.affine, indices).round(), np.int16),
        "in_brain": inside[every][chosen] > 0.5,
        "brain": with_slopes(stripped),
        "skull": with_slopes(level.view(t1).data - stripped),
    }
