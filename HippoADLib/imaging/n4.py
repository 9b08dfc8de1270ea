"""N4 bias correction (Tustison et al. 2010) on a regular grid.

On a grid the B-spline fit is a matrix product along each axis, which is twenty times as fast as a
fit to scattered points. A test holds the result to SimpleITK's, whose default settings these are.
"""

from collections.abc import Sequence

import numpy as np
from scipy import fft

from HippoADLib.imaging.image import Array
from HippoADLib.imaging.resampling import along_axes

BINS, PADDED_BINS = 200, 512
# The width of the bias's own distribution, in log intensity, and the Wiener filter's noise.
BIAS_FWHM, WIENER_NOISE = 0.15, 0.01


def n4_log_field(values: Array, mask: Array, iterations: Sequence[int]) -> Array:
    """`values` are positive. Each level of `iterations` has twice the spline's resolution."""
    logs, field = np.log(values, dtype=float), np.zeros(values.shape)
    residual = np.zeros(values.shape)
    for level, count in enumerate(iterations):
        bases = [_cubic_basis(size, 2**level) for size in values.shape]
        weights = along_axes(mask.astype(float), [basis.T**2 for basis in bases])
        shares = [(basis**3 / np.square(basis).sum(1, keepdims=True)).T for basis in bases]
        for _ in range(count):
            corrected = (logs - field)[mask]
            residual[mask] = corrected - _sharpened(corrected)
            # Each control point is the weighted mean of what each voxel asks of it (Lee 1997).
            lattice = along_axes(residual, shares) / np.where(weights > 0, weights, 1)
            field += along_axes(lattice, bases)
    return field


def _cubic_basis(size: int, spans: int) -> Array:
    """(size, spans + 3): each control point's weight at each voxel of one axis."""
    distances = np.abs(np.linspace(0, spans, size)[:, None] + 1 - np.arange(spans + 3))
    return np.asarray(((2 - distances).clip(0) ** 3 - 4 * (1 - distances).clip(0) ** 3) / 6)


def _sharpened(logs: Array) -> Array:
    """Each value's expectation once the blur of the bias is taken out of their histogram."""
    low, step = logs.min(), np.ptp(logs) / (BINS - 1)
    if step == 0:
        return logs
    places = (logs - low) / step + (PADDED_BINS - BINS) // 2
    below = places.astype(int)
    histogram = np.bincount(below, below + 1 - places, PADDED_BINS)
    histogram += np.bincount(below + 1, places - below, PADDED_BINS)

    bins, width = np.arange(PADDED_BINS), BIAS_FWHM / step
    gaussian = np.exp(-4 * np.log(2) * (np.minimum(bins, PADDED_BINS - bins) / width) ** 2)
    blur = fft.rfft(gaussian * 2 * np.sqrt(np.log(2) / np.pi) / width).real
    sharp = fft.irfft(fft.rfft(histogram) * blur / (blur**2 + WIENER_NOISE)).clip(0)
    centres = low + (bins - (PADDED_BINS - BINS) // 2) * step
    above, beneath = (fft.irfft(fft.rfft(each) * blur) for each in (centres * sharp, sharp))
    return np.asarray(np.interp(places, bins, above / np.where(beneath == 0, np.inf, beneath)))
