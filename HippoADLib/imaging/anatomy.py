"""Knowing one person by their anatomy: the folds and ventricles around both hippocampi.

A signature is the fine detail of a registered scan, without what it shares with the template.
It can identify a person, so it never goes into a model.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import ndimage

from HippoADLib.execution.threads import computed_once
from HippoADLib.imaging.image import Array, Grid, scale_and_shift
from HippoADLib.imaging.preprocessing import RegisteredScan
from HippoADLib.imaging.resampling import resample
from HippoADLib.imaging.template import load_template

# Both temporal lobes and what lies between them, at 2 mm. Every second voxel is kept.
GRID = Grid((67, 36, 36), scale_and_shift(2, (-66, -60, -46)))
# In those voxels: detail lies between the first two widths, and is levelled over the third.
FINE, COARSE, LEVELLING = 0.5, 1.5, 2.25
# A slab of 10 mm has 1,200 points, and a whole brain 9,300.
MIN_SHARED_POINTS = 500
# Different people reach 0.27 in whole IXI scans and 0.48 in OASIS slabs. Rescans have 0.94
# and more, and noisy resampled copies at 2 mm have 0.84 and more.
SAME_PERSON = 0.6
# Simulated people are all made from one brain, and reach 0.62. Below `CERTAIN`, a match in a cohort
# must therefore stand out by `MARGIN` from the scan's similarity to most of the others.
CERTAIN, MARGIN, MOST_PERCENT = 0.8, 0.15, 80
SCANS_AT_ONCE = 1000


def signature(scan: RegisteredScan) -> Array:
    """(11016,) as float16, with NaN outside the brain and where it was not scanned."""
    template, brain = _template()
    seen = scan.covers(GRID) & brain
    own, usual = (
        np.where(seen, _detail(values, seen), 0)[::2, ::2, ::2].ravel()
        for values in (scan.sample(GRID).data, template)
    )
    own = own - usual * (own @ usual) / max(usual @ usual, 1e-9)
    return np.where(seen[::2, ::2, ::2].ravel(), own, np.nan).astype(np.float16)


def similarity(first: Array, second: Array) -> float:
    """The correlation of two signatures: 1 for one image, `SAME_PERSON` or more for one person."""
    return float(_similarities(first[None], second[None])[0, 0])


def same_people(firsts: Sequence[Array], seconds: Sequence[Array]) -> Iterator[tuple[int, int]]:
    """The indices of each pair of signatures, one from each list, that are of one person."""
    if not len(seconds):
        return
    for start in range(0, len(firsts), SCANS_AT_ONCE):
        some = np.array(firsts[start : start + SCANS_AT_ONCE])
        parts = range(0, len(seconds), SCANS_AT_ONCE)
        found = np.hstack(
            [_similarities(some, np.array(seconds[n : n + SCANS_AT_ONCE])) for n in parts]
        )
        usual = np.percentile(found, MOST_PERCENT, axis=1, keepdims=True)
        for row, column in np.argwhere(found >= np.clip(usual + MARGIN, SAME_PERSON, CERTAIN)):
            yield start + int(row), int(column)


def _similarities(firsts: Array, seconds: Array) -> Array:
    """(n, m), each over the points that both have; 0 where those are too few."""
    a, b = (np.nan_to_num(each.astype(np.float32)) for each in (firsts, seconds))
    in_a, in_b = (np.isfinite(each).astype(np.float32) for each in (firsts, seconds))
    spreads = np.sqrt((a**2 @ in_b.T) * (in_a @ b.T**2))
    return np.where(in_a @ in_b.T >= MIN_SHARED_POINTS, a @ b.T / np.maximum(spreads, 1e-9), 0)


def _detail(values: Array, seen: Array) -> Array:
    """Of even strength everywhere, so that contrast and bias do not count."""
    weights = seen.astype(np.float32)

    def blurred(field: Array, width: float) -> Array:
        shares = np.maximum(ndimage.gaussian_filter(weights, width), 1e-6)
        return np.asarray(ndimage.gaussian_filter(field * weights, width) / shares)

    detail = blurred(values, FINE) - blurred(values, COARSE)
    return np.asarray(detail / np.sqrt(blurred(detail**2, LEVELLING) + 1e-10))


@computed_once
def _template() -> tuple[Array, Array]:
    """Its T1, and its brain without the rim, in which skull-stripped scans differ."""
    template = load_template()
    brain = ndimage.binary_erosion(resample(template.brain, GRID).data > 0.5, border_value=1)
    return resample(template.t1, GRID).data, brain
