"""N4 bias correction (Tustison et al. 2010), fitted inside the brain on a coarse grid."""

import numpy as np
from scipy import ndimage

from HippoADLib.execution.threads import computed_once
from HippoADLib.imaging.image import Array, Grid, Image, scale_and_shift
from HippoADLib.imaging.least_squares import polynomial_terms, robust_weights, solve
from HippoADLib.imaging.n4 import n4_log_field
from HippoADLib.imaging.resampling import resample
from HippoADLib.imaging.template import load_template

# In the template's space, so the field does not depend on the scan's grid, tilt or field of view.
FIELD_GRID = Grid((25, 31, 26), scale_and_shift(6.0, (-72, -106, -70)))
# A fixed count, so that like scans get like fields.
ITERATIONS = (6, 6)
# Against white matter, and 30 mm across, which no ventricle is. A stripped brain's rim passes for
# padding too, but stays under the last share of it.
PADDING_LEVEL, PADDING_VOXELS, LEAST_PADDING = 0.15, 5, 0.02


def estimate_bias_field(scan: Image, template_to_scan: Array) -> Image:
    """The smooth factor by which the scan is too bright, in the scan's space; near 1."""
    values = resample(scan, FIELD_GRID.moved(template_to_scan))
    template, brain = template_on_field_grid()
    tissue = brain & (values.data > 0.005)
    tissue &= ~_padding(values.data, tissue)
    if not tissue.any():
        return values.with_data(np.ones_like(values.data))
    positive = np.maximum(values.data, 1e-4)
    trend = _trend(np.log(positive / np.maximum(template, 0.05)), tissue)
    log_field = trend + n4_log_field(positive / np.exp(trend), tissue, ITERATIONS)
    return values.with_data(np.exp(log_field - log_field[tissue].mean(), dtype=np.float32))


def without_bias(image: Image, field: Image) -> Image:
    return image.with_data(image.data / resample(field, image.grid, extend=True).data)


@computed_once
def template_on_field_grid() -> tuple[Array, Array]:
    """The template's intensities, and where its brain is."""
    template = load_template()
    return resample(template.t1, FIELD_GRID).data, resample(template.brain, FIELD_GRID).data > 0.9


def _padding(values: Array, tissue: Array) -> Array:
    """Where noise stands in for a part of the brain that was not scanned."""
    if not tissue.any():
        return tissue
    dark = values < PADDING_LEVEL * np.percentile(values[tissue], 90)
    cube = np.ones((PADDING_VOXELS,) * 3)
    wide = ndimage.binary_dilation(ndimage.binary_erosion(dark, cube, border_value=1), cube)
    return np.asarray(wide & (wide[tissue].mean() > LEAST_PADDING))


def _trend(log_ratio: Array, tissue: Array) -> Array:
    """A cubic through the ratio to the template, after which a dozen N4 iterations do."""
    unit = np.indices(FIELD_GRID.shape).reshape(3, -1).T / FIELD_GRID.shape * 2 - 1
    terms, target, usable = polynomial_terms(unit, degree=3), log_ratio.ravel(), tissue.ravel()
    weights = usable
    for _ in range(5):
        trend = terms @ solve(terms, target, weights)
        weights = robust_weights(target - trend, usable)
    # A polynomial runs wild outside the brain that it was fitted in.
    return np.asarray(
        trend.clip(trend[usable].min(), trend[usable].max()).reshape(FIELD_GRID.shape)
    )
