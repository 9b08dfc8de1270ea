"""How large a change must be to be more than noise. docs/change.md has the measurements."""

import numpy as np
from scipy import ndimage

from HippoADLib.imaging.image import Array
from HippoADLib.longitudinal.linear_model import blurred, gradient

# Twice the spread of one side's change between real rescans, whose mismatch is about the typical.
LIMIT_PERCENT, TYPICAL_MISMATCH = 1.5, 0.025
# Noise that only one scan has passes for a loss in that scan: up to 2.3% at a mismatch of 0.024,
# and growing with its square. The limit allows for half as much again.
UNEVEN_PERCENT = 3.5
# Rescans reach 0.03. Beyond this limit the error passes a patient's yearly loss.
MAX_MISMATCH = 0.08


def uneven_share(first: Array, last: Array, where: Array) -> float:
    """How much of the noise between two aligned images is one's more than the other's, from 0 to 1.

    It is read from the finest detail, in the flattest quarter of `where`.
    """
    edges = blurred(np.sum(gradient(blurred(first + last, 1.0)) ** 2, axis=0), 1.0)
    flat = where & (edges < np.percentile(edges[where], 25))
    a, b = (ndimage.laplace(image)[flat] for image in (first, last))
    return min(1.0, float(abs(a.var() - b.var()) / ((a - b).var() + 1e-12)))


def noise_limit_percent(mismatches: Array, uneven: float, voxel_mm: float) -> float:
    """For the change from the first visit to the last. It grows with the two scans' own noise."""
    times = np.sqrt(np.mean(mismatches[[0, -1]] ** 2)) / TYPICAL_MISMATCH
    chance = LIMIT_PERCENT * max(1, times) * np.sqrt(voxel_mm)
    return float(np.hypot(chance, UNEVEN_PERCENT * uneven * times**2))
