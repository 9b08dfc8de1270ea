import numpy as np
import pytest
from scipy import ndimage

from HippoADLib.errors import RefusalError
from HippoADLib.imaging.image import Grid, Image, scale_and_shift, window_of
from HippoADLib.imaging.reading import read_image
from HippoADLib.imaging.template import MIRROR
from HippoADLib.surfaces.contour import marching_cubes
from HippoADLib.surfaces.defects import defective_faces
from HippoADLib.surfaces.mesh import dot
from HippoADLib.surfaces.template_mesh import load_template_mesh
from HippoADLib.workflows.fit_mesh import fit_mesh
from Testing.helpers import distances, motion, stored_as
from Utilities.measure.meshes import masks_in, warp_error_mm
from Utilities.measure.surface_distance import both_ways_mm


@pytest.fixture(scope="module")
def mask(labels):
    return labels.with_data(labels.data == 17).cropped(window_of(labels.data == 17, margin=12))


@pytest.fixture(scope="module")
def mesh(mask):
    return fit_mesh(mask, "left")


@pytest.mark.parametrize("pattern", ["manual/*_hippocampus.nii.gz", "head_label_maps/*.nii.gz"])
def test_the_mesh_follows_every_real_label(data, pattern):
    masks = [pair for path in data.glob(pattern) for pair in masks_in(path)]
    assert len(masks) >= 30
    for side, mask in masks:
        mesh = fit_mesh(mask, side)
        gaps = both_ways_mm(mesh, marching_cubes(mask))
        assert gaps.mean() <= 0.4
        assert np.percentile(gaps, 95) <= 1.2
        assert mesh.volume_mm3 == pytest.approx(mask.data.sum(), rel=0.05)
        assert not defective_faces(mesh).size


def test_vertices_follow_a_smooth_warp(mask, mesh):
    assert np.mean([warp_error_mm(mask, "left", mesh, seed) for seed in range(5)]) < 1


@pytest.mark.parametrize("seed", range(4))
def test_vertices_follow_a_rigid_move_in_any_storage_order(mask, mesh, seed):
    move = motion(*np.random.default_rng(seed).uniform(-25, 25, (2, 3)))
    moved = fit_mesh(stored_as(mask, ("LIA", "PSR")[seed % 2]).moved(move), "left")
    assert distances(moved.vertices, mesh.moved(move).vertices).mean() < 0.4


def test_the_right_is_the_left_mirrored(mask, mesh):
    right = fit_mesh(mask.moved(MIRROR), "right")
    np.testing.assert_allclose(right.vertices * (-1, 1, 1), mesh.vertices, atol=1e-6)
    assert right.volume_mm3 > 0


def test_a_hippocampus_of_1200_mm3_is_fitted(mask):
    small = mask.moved(motion(scale=(1200 / mask.data.sum()) ** (1 / 3)))
    assert fit_mesh(small, "left").volume_mm3 == pytest.approx(1200, rel=0.02)


def test_a_dent_shows_at_its_own_vertices(mask, mesh):
    template = load_template_mesh()
    top = np.flatnonzero((template.part == 0) & (template.aspect == 3))
    vertex = top[distances(mesh.vertices[top], mesh.vertices[top].mean(0)).argmin()]
    ball = distances(mask.grid.points(), mesh.vertices[vertex] + 4 * mesh.normals[vertex]) < 6
    dented = fit_mesh(mask.with_data(mask.data & ~ball), "left")
    inward = dot(mesh.vertices - dented.vertices, mesh.normals)
    from_dent = distances(mesh.vertices, mesh.vertices[vertex])
    assert inward[vertex] == pytest.approx(2, abs=0.6)
    assert from_dent[inward.argmax()] < 2.5
    assert np.abs(inward[from_dent > 9]).mean() < 0.1


def test_a_cavity_an_island_and_a_tunnel_change_little(mask, mesh):
    flawed = mask.data.copy()
    depth = ndimage.distance_transform_edt(flawed)
    flawed[depth > depth.max() - 1] = False
    flawed[:3, :3, :3] = True
    i, j, _ = np.argwhere(mask.data).mean(0).astype(int)
    flawed[i : i + 2, j - 6 : j - 4] = False
    fitted = fit_mesh(mask.with_data(flawed), "left")
    assert distances(fitted.vertices, mesh.vertices).mean() < 0.4
    assert not defective_faces(fitted).size


@pytest.mark.parametrize(
    ("radii", "power"),
    [((9, 9, 9), 2), ((9, 21, 5), 2), ((7, 18, 4), 20), ((1, 1, 1), 2), ((0.1,) * 3, 2)],
)
def test_a_ball_an_ellipsoid_a_box_a_speck_and_nothing_are_refused(radii, power):
    grid = Grid((30, 50, 30), scale_and_shift(shift=(-14.5, -24.5, -14.5)))
    with pytest.raises(RefusalError, match="hippocampus"):
        fit_mesh(Image(((grid.points() / radii) ** power).sum(-1) < 1, grid.affine), "left")


@pytest.mark.parametrize("label", [4, 5, 10, 11, 12, 18, 28])
def test_other_structures_are_refused(data, label):
    head = read_image(data / "freesurfer" / "sub-0001" / "mri" / "aseg.mgz")
    with pytest.raises(RefusalError, match="hippocampus"):
        fit_mesh(head.with_data(head.data == label), "left")
