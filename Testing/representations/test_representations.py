from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import cKDTree

from HippoADLib.catalogue.representations import REPRESENTATIONS
from HippoADLib.errors import RefusalError
from HippoADLib.imaging.template import MIRROR
from HippoADLib.representations.inputs import build_input, with_provenance
from HippoADLib.representations.recipe import Recipe
from HippoADLib.segmentation.outline import Segmentation
from HippoADLib.workflows.extract import representations
from Testing.helpers import distances, motion, saved, stored_as


@pytest.fixture(scope="module")
def built(subject):
    return {name: build_input(subject, Recipe(name)) for name in REPRESENTATIONS}


def assert_alike(found, expected):
    for name in ("mesh", "pointcloud"):
        assert distances(found[name], expected[name]).mean() * Recipe().shape_scale_mm < 0.4
    for name in ("mask", "texture", "roi"):
        assert np.abs(found[name] - expected[name]).sum() < 0.05 * expected[name].sum()


def test_the_five_have_the_papers_sizes(built):
    assert built["mesh"].shape == (2, 2922, 3)
    assert built["pointcloud"].shape == (2, 1024, 3)
    assert {built[name].shape for name in ("mask", "texture", "roi")} == {(2, 64, 64, 64)}
    assert set(np.unique(built["mask"])) == {0, 1}
    np.testing.assert_array_equal(built["texture"], built["roi"] * built["mask"])


@pytest.mark.parametrize(("seed", "axes"), [(0, "LIA"), (1, "PSR"), (2, "LAS")])
def test_storage_order_and_a_rigid_move_change_nothing(sample, built, seed, axes, tmp_path):
    random = np.random.default_rng(seed)
    move = motion(random.uniform(-15, 15, 3), random.normal(0, 80, 3))
    assert_alike(
        representations(saved(stored_as(sample, axes).moved(move), tmp_path / "a.nii")), built
    )


def test_a_mirrored_head_swaps_the_sides(sample, built, tmp_path):
    found = representations(saved(sample.moved(MIRROR), tmp_path / "a.nii"))
    assert_alike({name: array[::-1] for name, array in found.items()}, built)


def test_the_papers_scaling_erases_size_and_the_default_keeps_it(subject, built):
    paper = build_input(subject, Recipe("mesh", scaling="paper"))
    np.testing.assert_allclose(np.linalg.norm(paper, axis=2).max(1), 1, rtol=1e-6)
    in_mm = np.ptp(subject.outline("left").mesh.vertices, axis=0)
    np.testing.assert_allclose(np.ptp(built["mesh"][0], axis=0) * 30, in_mm, rtol=1e-5)
    roi = build_input(subject, Recipe("roi", scaling="paper"))[0]
    assert (roi.min(), roi.max()) == (0, 1)
    assert (roi == 1).mean() < 0.005 < (built["roi"] == 1).mean()


@pytest.mark.parametrize("surface", ["mesh", "marching-cubes"])
def test_points_are_seeded_distinct_and_on_the_surface(subject, built, surface):
    first, again, other = (
        build_input(subject, Recipe("pointcloud", surface=surface, seed=s))[0] for s in (1, 1, 2)
    )
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other)
    assert len(np.unique(first, axis=0)) == 1024
    assert cKDTree(built["mesh"][0]).query(first)[0].mean() * 30 < 1.2


def test_outlines_from_another_tool_need_insisting(subject):
    other = replace(subject, segmentation=Segmentation("freesurfer", subject.segmentation.outlines))
    mask, roi = (with_provenance(Recipe(name), subject) for name in ("mask", "roi"))
    with pytest.raises(RefusalError, match="learns from built-in outlines"):
        build_input(other, mask)
    assert build_input(other, mask, any_source=True).any()
    assert build_input(other, roi).any()  # which reads no outline


def test_another_topology_is_refused_even_when_insisting(subject):
    with pytest.raises(RefusalError, match="do not correspond"):
        build_input(
            subject, Recipe("mesh", mesh_topologies=("first-1", "first-2")), any_source=True
        )
