import numpy as np
import pytest
from scipy import ndimage

from HippoADLib.imaging.conforming import conform, freesurfer_grid
from HippoADLib.imaging.image import Grid, Image, scale_and_shift
from HippoADLib.imaging.reading import read_image
from HippoADLib.imaging.resampling import resample, sample, shrink, smooth
from Testing.helpers import motion, stored_as

SLOPE = np.array([0.3, -0.2, 0.5])


def ramp(seed):
    """A linear function of position, which linear interpolation and averaging must keep."""
    random = np.random.default_rng(seed)
    affine = motion(
        random.uniform(-40, 40, 3), random.normal(0, 50, 3), random.uniform(0.5, 1.4, 3)
    )
    return Image(Grid((31, 32, 33), affine).points() @ SLOPE, affine)


@pytest.mark.parametrize("seed", range(5))
def test_resampling_keeps_values_in_place_and_is_zero_outside(seed):
    image = ramp(seed)
    centre = image.grid.corners().mean(0)
    inner = Grid((4, 4, 4), motion((5, 50, 20), centre))
    np.testing.assert_allclose(resample(image, inner).data, inner.points() @ SLOPE, atol=1e-6)
    assert not resample(image, inner.moved(motion(shift=100))).data.any()


@pytest.mark.parametrize("seed", range(5))
def test_shrinking_does_not_shift(seed):
    small = shrink(ramp(seed), 3.0)
    assert small.data.size < 31 * 32 * 33 / 7
    np.testing.assert_allclose(small.data, small.grid.points() @ SLOPE, atol=1e-4)


@pytest.mark.parametrize("axes", ["LIA", "PSR", "LPS"])
def test_conforming_undoes_storage_order_and_intensity_scale(sample, axes):
    other = stored_as(sample.with_data(sample.data * np.float32(3e4) - 500), axes)
    expected, found = conform(sample), conform(other)
    np.testing.assert_allclose(found.affine, expected.affine)
    assert np.abs(found.data - expected.data).max() < 1e-5


@pytest.mark.parametrize("name", ["sub-0001", "sub-0002"])
def test_conforming_gives_freesurfers_own_grid_and_values(data, name):
    orig = read_image(data / "freesurfer" / name / "mri" / "orig.mgz")
    cropped = orig.cropped(np.s_[20:236, 10:246, 4:252])
    grid = freesurfer_grid(cropped.grid)
    assert grid.shape == orig.data.shape
    np.testing.assert_allclose(grid.affine, orig.affine, atol=1e-3)
    inner = np.s_[60:200, 60:200, 60:200]
    values = resample(conform(cropped), grid).data[inner]
    assert np.corrcoef(values.ravel(), orig.data[inner].ravel())[0, 1] > 0.999


@pytest.mark.parametrize("seed", range(3))
def test_smoothing_is_scipys(seed):
    image = Image(
        np.random.default_rng(seed).random((9, 14, 11), np.float32), np.diag([1, 2, 0.7, 1])
    )
    sigma = 2.5 / image.grid.spacing_mm
    expected = ndimage.gaussian_filter(image.data, sigma, mode="nearest", truncate=3)
    np.testing.assert_allclose(smooth(image, 2.5).data, expected, atol=1e-5)


@pytest.mark.parametrize("seed", range(6))
def test_a_parallel_grid_is_sampled_as_scipy_samples_it(seed):
    random = np.random.default_rng(seed)
    image = Image(random.random((9, 10, 11), np.float32), motion(random.normal(0, 30, 3), 5.0))
    step = scale_and_shift(random.uniform(0.4, 1.5, 3) * random.choice((-1, 1), 3), (4, 5, 5))
    grid = Grid((6, 7, 8), image.affine @ step[:, [*random.permutation(3), 3]])
    expected = sample(image, grid.points().reshape(-1, 3)).reshape(grid.shape)
    np.testing.assert_allclose(resample(image, grid, extend=True).data, expected, atol=1e-5)
    turned = grid.moved(motion((10, 20, 30)))
    np.testing.assert_array_equal(image.grid.covers(turned), image.grid.contains(turned.points()))
