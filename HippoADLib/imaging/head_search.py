"""Finding the brain anywhere in a scan, as a start for the registration."""

import numpy as np
from scipy import fft
from scipy.spatial.transform import Rotation

from HippoADLib.execution.threads import computed_once
from HippoADLib.imaging.image import Array, Grid, Image, scale_and_shift, transform_points
from HippoADLib.imaging.resampling import resample, shrink, smooth, upright_grid
from HippoADLib.imaging.template import load_template

SPACING_MM = 7.0
BRAIN_CENTRE_MM = np.array([0.0, -20.0, 10.0])
# The fit that follows recovers about 15 degrees more.
TILTS_DEGREES = (
    *((nod, 0, 0) for nod in (0, -18, 18, -36, 36)),
    *((nod, *tilt) for nod in (-15, 15) for tilt in ((-20, 0), (20, 0), (0, -20), (0, 20))),
)
SATURATION = 0.08
_HALF = 14
_KERNEL = Grid((2 * _HALF + 1,) * 3, scale_and_shift(SPACING_MM, -_HALF * SPACING_MM))


def local_contrast(image: Image, near_mm: float = 3.5, far_mm: float = 10.5) -> Image:
    """How much brighter each place is than its surroundings, which no bias field changes.

    On plain intensities a whole head passes for a large brain; on these the dark skull and the
    ventricles decide.
    """
    near, far = smooth(image, near_mm).data, smooth(image, far_mm).data
    contrast = (near - far) / (near + far + 0.05 * far.max() + 1e-9)
    # Saturated, so that the bright scalp counts for no more than the brain's own pattern.
    return image.with_data(np.tanh(contrast / SATURATION))


def likely_poses(contrast: Image, scale: float) -> list[Array]:
    """Template-to-scan matrices, best first, from the correlation at every shift of each tilt."""
    grid = upright_grid(contrast.grid.corners(), SPACING_MM)
    values = resample(contrast, grid).data
    padded = [fft.next_fast_len(max(n + _HALF, 2 * _HALF + 1), real=True) for n in grid.shape]
    inside = tuple(slice(_HALF, _HALF + n) for n in grid.shape)
    plain, squared = fft.rfftn(values, padded), fft.rfftn(values**2, padded)

    def correlated(spectrum: Array, kernel: Array) -> Array:
        return np.asarray(fft.irfftn(spectrum * fft.rfftn(np.flip(kernel), padded), padded)[inside])

    found = []
    for turn, mask, pattern in _kernels(scale):
        # The floor keeps empty air, where the energy is rounding error, from winning.
        energy = np.maximum(correlated(squared, mask), 0) + 0.3**2
        correlation = correlated(plain, pattern) / np.sqrt(energy)
        peak = np.unravel_index(correlation.argmax(), grid.shape)
        pose = scale_and_shift(shift=transform_points(grid.affine, peak)) @ turn
        found.append((float(correlation[peak]), pose))
    return [pose for _, pose in sorted(found, key=lambda pair: -pair[0])]


@computed_once
def _kernels(scale: float) -> list[tuple[Array, Array, Array]]:
    """For each tilt: its matrix, a mask that sums to 1, and the template's contrast in the mask."""
    template = load_template()
    contrast, extent = (
        local_contrast(shrink(template.t1, 4.0)),
        smooth(shrink(template.brain, 4.0), 4.0),
    )
    kernels = []
    for degrees in TILTS_DEGREES:
        turn = np.eye(4)
        turn[:3, :3] = scale * Rotation.from_euler("xyz", degrees, True).as_matrix()
        turn = turn @ scale_and_shift(shift=-BRAIN_CENTRE_MM)
        mask = (resample(extent.moved(turn), _KERNEL).data > 0.5).astype(np.float32)
        mask /= mask.sum()
        pattern = resample(contrast.moved(turn), _KERNEL).data
        kernels.append((turn, mask, pattern * mask / np.sqrt((pattern**2 * mask).sum())))
    return kernels
