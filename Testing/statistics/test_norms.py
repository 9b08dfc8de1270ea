"""The statistics of norms, on simulated controls whose truth is known."""

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.transform import Rotation

from HippoADLib import resources
from HippoADLib.catalogue.measurements import columns
from HippoADLib.errors import UnreadableError
from HippoADLib.imaging.image import Image, scale_and_shift
from HippoADLib.results.norm_wording import ordinal
from HippoADLib.statistics.displacement import displacements_mm
from HippoADLib.statistics.norm_fitting import Controls, fit_norms, shift_norms
from HippoADLib.statistics.norms import terms
from HippoADLib.statistics.norms_file import load_norms, norms_bytes
from HippoADLib.surfaces.regions import ZONES, part_shares, place_of
from HippoADLib.surfaces.template_mesh import load_template_mesh

MESH = load_template_mesh().fine


def published_left_mm3(age):
    years = age - 54.96
    return 3980.5 - 10.217 * years - 0.29996 * years**2 - 0.001287 * years**3


def simulated_controls(count, seed, level=1.0, with_shapes=True):
    random = np.random.default_rng(seed)
    ages, male = random.uniform(20, 85, count), random.integers(2, size=count).astype(float)
    icv_ml = random.normal(1400 + 150 * male, 110)
    noise = np.exp(random.normal(0, 0.08, count))
    measurements = {column.name: np.full(count, np.nan) for column in columns()}
    measurements |= {
        "left_mm3": level * published_left_mm3(ages) * (icv_ml / 1500) ** 0.6 * noise,
        "icv_ml": icv_ml,
        "head_size_factor": 2090 / icv_ml,
    }
    offsets = random.normal(0, 0.3, (count if with_shapes else 0, 1, 1, 1))
    return Controls(ages, male, measurements, MESH.vertices + offsets * MESH.normals)


def z_of(norms, people):
    pairs = zip(people.measurements["left_mm3"], people.terms, strict=True)
    return np.array([norms.z("left_mm3", "log", value, own) for value, own in pairs])


@pytest.fixture(scope="module")
def norms():
    return fit_norms(simulated_controls(150, 0), {})


def test_new_healthy_people_get_a_standard_normal_z(norms):
    people = simulated_controls(2000, 1, with_shapes=False)
    z = z_of(norms, people)
    assert abs(z.mean()) < 0.2 and 0.88 < z.std() < 1.12
    for cause in (people.ages, people.measurements["icv_ml"]):
        assert abs(stats.pearsonr(z, cause).statistic) < 0.2
    assert set(norms.measurements) == {"left_mm3"}


def test_a_percentile_curve_is_where_z_says(norms):
    person = terms(74, 1, 1550)
    fifth = float(norms.centile("left_mm3", "log", 5, person))
    assert norms.z("left_mm3", "log", fifth, person) == pytest.approx(-1.645, abs=1e-3)


def test_few_controls_shift_the_level_and_widen_the_spread(norms):
    few = simulated_controls(8, 2, level=1.2)
    shifted, person = shift_norms(norms, few, {}), terms(60, 0, 1400)
    assert abs(z_of(shifted, few).mean()) < 0.03 and z_of(norms, few).mean() > 1.5
    before, after = (each.measurements["left_mm3"] for each in (norms, shifted))
    np.testing.assert_array_equal(before.coefficients[1:], after.coefficients[1:])
    assert shifted.spread(after, person) > 1.04 * norms.spread(before, person)


def test_controls_of_one_sex_and_one_age_get_the_published_age_curve():
    people = simulated_controls(50, 3)
    alike = Controls(np.full(50, 70.0), np.zeros(50), people.measurements, people.shapes)
    norm = fit_norms(alike, {}).measurements["left_mm3"]
    young, old = (float(norm.expected(terms(age, 0, 1400))) for age in (60, 80))
    assert np.exp(old - young) == pytest.approx(
        published_left_mm3(80) / published_left_mm3(60), abs=0.01
    )


@pytest.mark.parametrize("seed", range(4))
def test_a_dent_is_found_in_millimetres_however_the_surface_lies(seed):
    random = np.random.default_rng(seed)
    centre = MESH.vertices[random.integers(len(MESH.vertices))]
    distances = np.linalg.norm(MESH.vertices - centre, axis=1)
    dented = MESH.vertices - 1.5 * np.exp(-(distances[:, None] ** 2) / 72) * MESH.normals
    moved = Rotation.random(random_state=seed).apply(dented) + random.normal(0, 20, 3)
    shapes, factors = np.array([[moved], [moved]]), np.array([1.0, 8.0])
    (found,), (in_small_head,) = displacements_mm(shapes, MESH.vertices[None], factors)
    assert distances[found.argmin()] < 3 and -1.5 < found.min() < -0.9
    np.testing.assert_allclose(in_small_head, found / 2)


def test_parts_divide_a_rod_at_their_shares_of_the_length():
    vertices = load_template_mesh().coarse.vertices
    axis = np.linalg.svd(MESH.vertices - MESH.vertices.mean(0), full_matrices=False)[2][0]
    along = MESH.vertices @ (axis := axis * -np.sign(axis[1]))
    affine = scale_and_shift(shift=axis * along.min())
    affine[:3, 0] = axis * np.ptp(along) / 999
    shares = part_shares(Image(np.ones((1000, 1, 1)), affine), vertices)
    np.testing.assert_allclose(shares, (0.40, 0.38, 0.22), atol=0.005)


def test_zones_lie_where_anatomy_puts_them():
    body = np.flatnonzero(np.abs(MESH.vertices[:, 1] + 24) < 1.5)
    directions = {"subiculum": (1, 0, -1), "CA1": (-1, 0, -0.8), "CA2-3": (0, 0, 1)}
    for zone in ZONES:
        vertex = body[(MESH.vertices[body] @ directions[zone]).argmax()]
        assert place_of(vertex) == {"part": "body", "zone": zone}


def test_the_file_of_norms_is_read_as_written_and_damage_is_named(norms, tmp_path):
    (path := tmp_path / "norms").write_bytes(content := norms_bytes(norms))
    people = simulated_controls(5, 4)
    np.testing.assert_allclose(z_of(load_norms(path), people), z_of(norms, people), atol=1e-3)
    path.write_bytes(content[:-5000] + bytes(5000))
    with pytest.raises(UnreadableError, match="checksum"):
        load_norms(path)
    with pytest.raises(UnreadableError, match="not a file of norms"):
        load_norms(resources.TEMPLATE_MESH)


def test_percentiles_are_written_as_ordinals():
    written = [ordinal(p) for p in (0.4, 1.2, 2, 12, 23, 51, 99.6)]
    assert written == ["under 1st", "1st", "2nd", "12th", "23rd", "51st", "over 99th"]
