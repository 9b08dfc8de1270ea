"""Build the template mesh from the label maps, once they are in the template's space.

Usage: python -m Utilities.build_template_mesh WORK      (after Utilities.segmenter.cases)
"""

import sys
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from scipy.spatial import cKDTree
from sklearn.cluster import KMeans

from HippoADLib import resources
from HippoADLib.imaging.image import Array, Grid, Image, scale_and_shift
from HippoADLib.imaging.resampling import resample, smooth
from HippoADLib.surfaces.contour import marching_cubes
from HippoADLib.surfaces.mesh import Mesh, is_closed, neighbour_mean, rigid_alignment, unit
from HippoADLib.surfaces.regions import BODY_END, HEAD_END, long_axis, position_along
from HippoADLib.surfaces.subdivision import butterfly
from Utilities.segmenter.cases import WIDE, hippocampus_of, load_cases

VERTICES = 732


def mean_shape(labels: list[Image]) -> Mesh:
    """The surface that holds the median volume in the mean of the rigidly aligned labels."""
    points = [label.grid.points()[label.data > 0.5] for label in labels]
    centre = np.mean([own.mean(0) for own in points], 0)
    moves = [scale_and_shift(shift=centre - own.mean(0)) for own in points]
    volume = int(np.median([len(own) for own in points]))
    for _ in range(3):
        moved = (
            resample(label.moved(move), WIDE).data
            for label, move in zip(labels, moves, strict=True)
        )
        mean = smooth(Image(np.mean(list(moved), axis=0), WIDE.affine), 1.4)
        level = np.sort(mean.data, axis=None)[-volume]
        tree = cKDTree(WIDE.points()[mean.data > level])
        moves = [_aligned(own[::5], move, tree) for own, move in zip(points, moves, strict=True)]
    fine = Grid(tuple(3 * n for n in WIDE.shape), WIDE.affine @ scale_and_shift(1 / 3))
    return marching_cubes(resample(mean.with_data(mean.data - level + 0.5), fine, order=3))


def _aligned(points: Array, move: Array, target: cKDTree) -> Array:
    for _ in range(10):
        nearest = target.query(points @ move[:3, :3].T + move[:3, 3])[1]
        move = rigid_alignment(points, target.data[nearest])
    return move


def even_mesh(dense: Mesh, seed: int) -> Mesh:
    """The dual of a centroidal Voronoi tessellation, which has nearly equilateral triangles."""
    areas = np.bincount(dense.faces.ravel(), np.linalg.norm(dense.face_vectors, axis=1).repeat(3))
    cells = KMeans(VERTICES, n_init=1, tol=0, random_state=seed).fit(
        dense.vertices, sample_weight=areas
    )
    faces = cells.labels_[dense.faces]
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(1)]
    tree, vertices = cKDTree(dense.vertices), cells.cluster_centers_
    for _ in range(3):
        vertices = (vertices + neighbour_mean(faces) @ vertices) / 2
        nearest = tree.query(vertices)[1]
        normals = dense.normals[nearest]
        vertices += normals * ((dense.vertices[nearest] - vertices) * normals).sum(1, keepdims=True)
    return Mesh(vertices, faces)


def is_sphere(mesh: Mesh) -> bool:
    return (
        is_closed(mesh.faces)
        and len(mesh.faces) == 2 * VERTICES - 4
        and np.bincount(mesh.faces.ravel()).min() > 3
    )


def regions(vertices: Array) -> tuple[Array, Array]:
    """Each vertex's part, by its place along the long axis, and aspect, by its place around it."""
    axis, along = long_axis(vertices), position_along(vertices)
    near = np.exp(-(((along[:, None] - along) / 0.05) ** 2))
    offset = vertices - near @ vertices / near.sum(1, keepdims=True)
    up = unit(np.cross([1, 0, 0], -axis))
    across = offset @ np.stack([np.cross(-axis, up), up], 1)
    # In units of the local width and height, so that each aspect gets about a quarter.
    medial, superior = (across / np.sqrt(near @ across**2 / near.sum(1, keepdims=True))).T
    aspect = np.argmax([medial, -medial, superior, -superior], axis=0)
    return np.digitize(along, (HEAD_END, BODY_END)).astype(np.uint8), aspect.astype(np.uint8)


def main(work: Path) -> None:
    # The heads count five times, which weighs their 38 against the 194 young adults' labels.
    cases = 5 * load_cases(work, "heads") + load_cases(work, "grafts")
    dense = mean_shape([hippocampus_of(case) for case in cases])
    mesh = next(filter(is_sphere, (even_mesh(dense, seed) for seed in range(50))))
    part, aspect = regions(butterfly(mesh.faces)[0] @ mesh.vertices)
    arrays = {"vertices": mesh.vertices.astype(np.float32), "faces": mesh.faces.astype(np.int32)}
    save_file({**arrays, "part": part, "aspect": aspect}, resources.TEMPLATE_MESH)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
