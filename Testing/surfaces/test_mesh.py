import numpy as np
import pytest
from scipy.spatial import cKDTree
from vtkmodules.vtkFiltersModeling import vtkButterflySubdivisionFilter

from HippoADLib.imaging.image import Grid, Image, scale_and_shift, transform_points
from HippoADLib.imaging.template import MIRROR
from HippoADLib.surfaces.contour import laplacian_smoothed, marching_cubes
from HippoADLib.surfaces.defects import defective_faces
from HippoADLib.surfaces.measures import asymmetry_mm, thickness_mm
from HippoADLib.surfaces.mesh import Mesh, half_edges, is_closed, rigid_alignment
from HippoADLib.surfaces.polydata import from_polydata, to_polydata
from HippoADLib.surfaces.template_mesh import ASPECTS, PARTS, load_template_mesh
from Testing.helpers import distances, motion

TEMPLATE = load_template_mesh()


def test_the_template_is_an_even_sphere_of_the_papers_size():
    coarse, fine = TEMPLATE.coarse, TEMPLATE.fine
    assert (len(coarse.vertices), len(fine.vertices), len(fine.faces)) == (732, 2922, 5840)
    assert is_closed(fine.faces)
    assert len(fine.vertices) - len(fine.faces) / 2 == 2
    start, end, _ = half_edges(coarse.faces).T
    lengths = distances(coarse.vertices[start], coarse.vertices[end])
    assert lengths.std() < 0.15 * lengths.mean()
    assert not defective_faces(fine).size


def test_the_templates_regions_lie_where_their_names_say():
    vertices = TEMPLATE.fine.vertices
    part = {name: vertices[TEMPLATE.part == i].mean(0) for i, name in enumerate(PARTS)}
    aspect = {
        name: TEMPLATE.fine.normals[TEMPLATE.aspect == i].mean(0) for i, name in enumerate(ASPECTS)
    }
    assert part["head"][1] > part["body"][1] > part["tail"][1]
    assert aspect["medial"][0] > 0.3 > -0.3 > aspect["lateral"][0]
    assert aspect["superior"][2] > 0.3 > -0.3 > aspect["inferior"][2]


def test_subdivision_agrees_with_vtk():
    butterfly = vtkButterflySubdivisionFilter()
    butterfly.SetInputData(to_polydata(TEMPLATE.coarse))
    butterfly.Update()
    theirs = from_polydata(butterfly.GetOutput())
    assert cKDTree(theirs.vertices).query(TEMPLATE.fine.vertices)[0].max() < 1e-3


@pytest.mark.parametrize("seed", range(3))
def test_rigid_alignment_recovers_a_move(seed):
    move = motion(*np.random.default_rng(seed).uniform(-80, 80, (2, 3)))
    points = TEMPLATE.coarse.vertices
    np.testing.assert_allclose(
        rigid_alignment(points, transform_points(move, points)), move, atol=1e-8
    )


def test_a_vertex_pushed_through_the_far_wall_is_a_defect():
    mesh = TEMPLATE.fine
    vertex = np.flatnonzero((TEMPLATE.part == 1) & (TEMPLATE.aspect == 2))[0]
    pull = np.exp(-((distances(mesh.vertices, mesh.vertices[vertex]) / 5) ** 2))
    own_wall = mesh.normals @ mesh.normals[vertex] > 0
    pushed = Mesh(
        mesh.vertices - 12 * (pull * own_wall)[:, None] * mesh.normals[vertex], mesh.faces
    )
    far_wall = ~own_wall[mesh.faces].any(1)
    assert far_wall[defective_faces(pushed)].any()


@pytest.mark.parametrize("flip", [1, -1])
def test_a_rods_volume_and_thickness_are_its_own(flip):
    grid = Grid((40, 90, 40), scale_and_shift((0.5 * flip, 0.5, 0.5), (-10 * flip, -22, -10)))
    x, y, z = np.moveaxis(grid.points(), -1, 0)
    from_axis = np.sqrt(x**2 + z**2 + np.maximum(np.abs(y) - 15, 0) ** 2)
    rod = laplacian_smoothed(marching_cubes(Image(np.clip(4.5 - from_axis, 0, 1), grid.affine)))
    assert rod.volume_mm3 == pytest.approx(np.pi * 16 * 30 + 4 / 3 * np.pi * 64, rel=0.03)
    np.testing.assert_allclose(thickness_mm(rod), 8, atol=0.4)


def test_asymmetry_is_how_far_the_left_lies_outside_the_right():
    left = TEMPLATE.fine
    right = Mesh(left.vertices - 0.5 * left.normals, left.faces).moved(
        motion((5, 9, 0), 7) @ MIRROR
    )
    np.testing.assert_allclose(asymmetry_mm(left, right), 0.5, atol=0.1)
