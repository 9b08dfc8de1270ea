"""The scans' noise, and how large a change must be to exceed it. See docs/change.md."""

import numpy as np
from scipy import ndimage

from HippoADLib.imaging.image import Array
from HippoADLib.longitudinal.linear_model import blurred, gradient

# In the slabs' rescans, 15 of 16 hippocampi differ by less, and the other has a larger mismatch.
LIMIT_PERCENT, TYPICAL_MISMATCH = 1.5, 0.025
# Noise that only one scan has passes for a loss in that scan, and `quiet_mean` undoes most of that.
# Without it the loss was 2.3% at the typical mismatch. The limit allows for all of it.
UNEVEN_PERCENT = 2.3
# Motion passes for a change, mostly a loss. Rescans mostly have less `likeness.shaking` than the
# first. The error that simulated motion causes has a spread of 31 times its shaking.
LIKE_SHAKING, MOTION_PERCENT = 0.01, 80.0
# Rescans reach 0.03. Beyond this limit the error passes a patient's yearly loss.
MAX_MISMATCH = 0.08


def quiet_mean(images: Array, where: Array) -> Array:
    """The mean in which noisier visits count for less, so that its noise is unrelated to theirs.

    Beside the plain mean a noisier visit seems the sharper one, and undoing that passes for a loss.
    """
    noises = _noise_in(images, where).astype(float)
    apart = noises - noises.mean(0)
    shares = np.linalg.lstsq(apart.T, noises.mean(0), rcond=1e-3)[0].clip(-0.5, 0.5)
    mean = images.mean(0)
    return np.asarray(mean - np.tensordot(shares.astype(np.float32), images - mean, 1))


def uneven_share(first: Array, last: Array, where: Array) -> float:
    """How much of the noise between two aligned images is one's excess, from 0 to 1."""
    a, b = _noise_in(np.array([first, last]), where)
    return min(1.0, float(abs(a.var() - b.var()) / ((a - b).var() + 1e-12)))


def noise_limit_percent(mismatches: Array, uneven: float, voxel_mm: float) -> float:
    """For the change from the first visit to the last. It grows with the two scans' own noise."""
    times = np.sqrt(np.mean(mismatches[[0, -1]] ** 2)) / TYPICAL_MISMATCH
    chance = LIMIT_PERCENT * max(1, times) * np.sqrt(voxel_mm)
    return float(np.hypot(chance, UNEVEN_PERCENT * uneven * times**2))


def motion_limit_percent(shaking: float) -> float:
    """What the limit must allow for if one of two scans is the more shaken."""
    return MOTION_PERCENT * max(0.0, shaking - LIKE_SHAKING)


def _noise_in(images: Array, where: Array) -> Array:
    """(visits, n): the finest detail of each, in the flattest quarter of `where`.

    It is scaled by the detail at the edges, since a scan that is merely blurred has less of both.
    """
    edges = blurred(np.sum(gradient(blurred(images.mean(0), 1.0)) ** 2, axis=0), 1.0)
    low, high = np.percentile(edges[where], (25, 75))
    details = np.array([ndimage.laplace(image)[where] for image in images])
    flat, sharp = (details[:, chosen] for chosen in (edges[where] < low, edges[where] > high))
    return np.asarray(flat / np.sqrt(np.maximum(sharp.var(1) - flat.var(1), 1e-12))[:, None])
