import numpy as np
import pytest
from safetensors.numpy import load_file

from HippoADLib import resources
from HippoADLib.execution.threads import one_thread
from HippoADLib.imaging.conforming import conform
from HippoADLib.imaging.image import Image, scale_and_shift, transform_points
from HippoADLib.imaging.preprocessing import preprocess
from HippoADLib.imaging.reading import read_image
from HippoADLib.imaging.registration import register
from HippoADLib.imaging.resampling import resample, upright_grid
from HippoADLib.imaging.template import load_template
from HippoADLib.imaging.template_contrast import computed_contrasts
from HippoADLib.segmentation.segmenter import BOX
from Testing.helpers import SAMPLE_CENTRES_MM, distances, motion

POINTS = np.array(list(SAMPLE_CENTRES_MM.values()))


@pytest.fixture(autouse=True)
def as_in_a_job():
    """Or the template's cached views, which later tests share, would be rounded differently."""
    with one_thread():
        yield


def error_mm(image, template_to_scan):
    found = register(conform(image)).template_to_scan
    return distances(
        transform_points(found, POINTS), transform_points(template_to_scan, POINTS)
    ).max()


def biased(image):
    x, y, z = np.meshgrid(
        *(np.linspace(-1, 1, n) for n in image.data.shape), indexing="ij", sparse=True
    )
    return image.with_data(image.data * np.exp(0.7 * x - 0.6 * y - 0.5 * z**2))


@pytest.mark.parametrize("skull", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_a_known_transform_is_recovered(seed, skull):
    random, template = np.random.default_rng(seed), load_template()
    shear = np.eye(4) + np.pad(random.normal(0, 0.02, (3, 3)), (0, 1))
    known = (
        motion(random.uniform(-20, 20, 3), random.normal(0, 200, 3), random.uniform(0.85, 1, 3))
        @ shear
    )
    moved = template.t1.with_data(template.t1.data * (1 if skull else template.brain.data)).moved(
        known
    )
    assert error_mm(resample(moved, upright_grid(moved.grid.corners(), 1.7)), known) < 0.5


@pytest.mark.parametrize("degrees", [(30, 0, 0), (-30, 0, 0), (0, 30, 0), (0, 0, -30)])
def test_a_tilted_head_is_found(sample, subject, degrees):
    tilt = motion(degrees, shift=400)
    assert error_mm(sample.moved(tilt), tilt @ subject.scan.template_to_scan) < 0.5


def with_long_neck(image):
    neck = np.repeat(image.data[:, :, :1], 130, axis=2)
    data = np.pad(np.concatenate([neck, image.data], 2), ((0, 70), (0, 40), (0, 0)))
    return Image(data, image.affine @ scale_and_shift(shift=(0, 0, -130)))


def with_noise_for_air(image):
    noise = np.random.default_rng(0).uniform(0, 200, image.data.shape)
    return image.with_data(np.where(image.data < 16, noise, image.data))


def without_face(image):
    _, y, z = np.moveaxis(image.grid.points(), -1, 0)
    return image.with_data(image.data * ~((y > 35) & (z < -25)))


@pytest.mark.parametrize("change", [with_long_neck, with_noise_for_air, without_face, biased])
def test_what_surrounds_or_shades_the_brain_does_not_move_it(sample, subject, change):
    assert error_mm(change(sample), subject.scan.template_to_scan) < 0.5


def test_z_scoring_inside_a_mask_is_undone(sample):
    tissue = sample.data > 8
    masked = sample.with_data(sample.data * tissue)
    scored = (sample.data - sample.data[tissue].mean()) / sample.data[tissue].std() * tissue
    assert np.abs(conform(sample.with_data(scored)).data - conform(masked).data).max() < 0.06


@pytest.mark.parametrize(("name", "icv_ml"), [("IXI214", 1412), ("IXI212", 1377)])
def test_bright_marrow_does_not_pass_for_the_brains_surface(data, name, icv_ml):
    """Against DLMUSE's intracranial volume, which is 2,090 mL over the factor in the others."""
    found = register(conform(read_image(data / "ixi" / "scans" / f"{name}.nii.gz")))
    assert found.fit > 0.45
    assert 2090 / found.head_size_factor == pytest.approx(icv_ml, rel=0.03)


def test_a_planted_bias_field_is_removed(sample, subject):
    grid = BOX.grid("left")
    ratio = preprocess(biased(sample)).sample(grid).data / subject.scan.sample(grid).data
    uncorrected = resample(biased(sample), grid).data / resample(sample, grid).data
    assert np.log(uncorrected).std() > 0.1
    assert np.log(ratio).std() < 0.02


def test_the_bundled_contrast_is_the_templates():
    stored, computed = load_file(resources.TEMPLATE_CONTRAST), computed_contrasts()
    assert set(stored) == set(computed)
    for name, array in computed.items():
        np.testing.assert_allclose(stored[name], array, atol=1e-4)
