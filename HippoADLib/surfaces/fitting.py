"""Fitting the template mesh to a label, so that vertices correspond between people.

The template is posed by the label's axes, then pulled onto the label's surface while its stiffness
is relaxed step by step. Pulls act along the normals, so it is the stiffness that decides where on
the surface a vertex ends. The mesh stays a sphere whatever holes or handles the label has.
"""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
from scipy import ndimage, sparse
from scipy.spatial import cKDTree

from HippoADLib.errors import RefusalError
from HippoADLib.execution.threads import computed_once
from HippoADLib.imaging.image import Array, Image
from HippoADLib.surfaces.contour import marching_cubes
from HippoADLib.surfaces.defects import defective_faces
from HippoADLib.surfaces.mesh import Mesh, dot, neighbour_mean, rigid_alignment, sum_by
from HippoADLib.surfaces.template_mesh import load_template_mesh

AFFINE_STEPS = 8
# Bending stiffness at each step: first on the 732 vertices, then measured at all 2,922.
COARSE_STIFFNESS = np.geomspace(3000, 3, 18)
FINE_STIFFNESS = np.geomspace(2, 0.25, 6)
# The cost of stretching, against that of bending.
STRETCH = 0.02
# Going half as far again as each pull asks saves a third of the steps.
OVERSHOOT = 1.5
# Points are matched by position and normal, so that the two sides of a thin sheet stay apart.
NORMAL_WEIGHT_MM = 2.0
# A match may be this much farther than the nearest point, relatively, for a shorter search.
SEARCH_SLACK = 1.0
MAX_REPAIRS = 40
# A coarse vertex moves the fine ones up to three edges away.
REPAIR_REACH_MM = 7.0
SPECK_SHARE = 0.01


@dataclass(frozen=True, eq=False)
class Pose:
    """The coarse template's `vertices` under the affine map that best fits a label.

    `misfit` is the mean distance that is left, over the label's spread along its long axis: how
    unlike a hippocampus the label is, whatever its size.
    """

    vertices: Array
    misfit: float
    target: "_Target"
    volume_mm3: float

    @property
    def turn_degrees(self) -> float:
        turn = rigid_alignment(load_template_mesh().coarse.vertices, self.vertices)[:3, :3]
        return float(np.degrees(np.arccos(np.clip((np.trace(turn) - 1) / 2, -1, 1))))


def pose_template(share: Image) -> Pose:
    """`share` is a left (or mirrored right) hippocampus in one piece, tilted by 30° at most."""
    coarse = load_template_mesh().coarse
    filled = _solid(share)
    target = _Target(marching_cubes(filled, blur_voxels=0.4))
    vertices = _on_axes(coarse, target.mesh)
    for _ in range(AFFINE_STEPS):
        pull = target.pull(Mesh(vertices, coarse.faces), sliding=0.5)
        vertices = _affine_part(vertices + OVERSHOOT * pull)
    spread_mm = np.sqrt(np.linalg.eigvalsh(np.cov(target.mesh.vertices.T))[-1])
    misfit = float(target.distance_mm(vertices) / spread_mm)
    return Pose(vertices, misfit, target, float(filled.data.sum()) * share.grid.voxel_mm3)


def fit_template(pose: Pose) -> Mesh:
    """The subdivided template on the label's surface, with no flipped or crossing faces."""
    template, vertices = load_template_mesh(), pose.vertices
    for stiffness in COARSE_STIFFNESS:
        pull = pose.target.pull(Mesh(vertices, template.coarse.faces), sliding=0.1)
        vertices = _relaxed(vertices + OVERSHOOT * pull, stiffness)
    for stiffness in FINE_STIFFNESS:
        pull = pose.target.pull(_subdivided(vertices), sliding=0.1)
        vertices = _relaxed(vertices + OVERSHOOT * (_gather() @ pull), stiffness)
    return _repaired(_inflated(vertices, pose.volume_mm3))


class _Target:
    """The label's surface, ready for nearest-point questions."""

    def __init__(self, mesh: Mesh) -> None:
        self.mesh = mesh
        self.features = _features(mesh)
        self.tree = _tree(self.features)

    def pull(self, mesh: Mesh, sliding: float) -> Array:
        """(n, 3): where each vertex should move, as both surfaces see it.

        `sliding` is the share of the pull along the surface that is kept.
        """
        features = _features(mesh)
        there = self.features[self.tree.query(features, eps=SEARCH_SLACK)[1]]
        some = self.features[:: max(1, len(self.features) // len(features))]
        back = _tree(features).query(some, eps=SEARCH_SLACK)[1]
        owner = np.r_[np.arange(len(features)), back]
        partners = np.r_[there, some]
        gap = partners[:, :3] - mesh.vertices[owner]
        normal = mesh.normals[owner]
        gap = sliding * gap + (1 - sliding) * normal * dot(gap, normal)[:, None]
        # A part of the label that no vertex is near yet counts for more.
        weight = 1 + np.minimum(dot(gap, gap), 4) * (np.arange(len(gap)) >= len(features))
        return np.asarray(
            sum_by(owner, weight[:, None] * gap, len(features))
            / np.bincount(owner, weight)[:, None]
        )

    def distance_mm(self, vertices: Array) -> float:
        there = _tree(self.mesh.vertices).query(vertices)[0]
        back = _tree(vertices).query(self.mesh.vertices[::4])[0]
        return float(there.mean() + back.mean()) / 2


def _features(mesh: Mesh) -> Array:
    return np.hstack([mesh.vertices, NORMAL_WEIGHT_MM * mesh.normals])


def _tree(points: Array) -> cKDTree:
    return cKDTree(points, balanced_tree=False, compact_nodes=False)


def _solid(share: Image) -> Image:
    """Without cavities, and without the specks beside it that the surface would reach out for."""
    inside = share.data > 0.5
    pieces, _ = ndimage.label(inside)
    specks = inside & (np.bincount(pieces.ravel()) < SPECK_SHARE * inside.sum())[pieces]
    cavities = ndimage.binary_fill_holes(inside) & ~inside
    return share.with_data(np.where(cavities, 1, share.data * ~specks))


def _on_axes(template: Mesh, target: Mesh) -> Array:
    """The template's vertices with the target's centre, axes and size."""
    centred = [mesh.vertices - mesh.vertices.mean(0) for mesh in (template, target)]
    (own_spread, own_axes), (spread, axes) = (np.linalg.eigh(np.cov(c.T)) for c in centred)
    # Axes have no sign: of the four turns that match them, the smallest is taken.
    turns = [axes * signs @ own_axes.T for signs in product((1, -1), repeat=3)]
    turn = max((turn for turn in turns if np.linalg.det(turn) > 0), key=np.trace)
    scale = np.sqrt(spread.sum() / own_spread.sum())
    return np.asarray(scale * centred[0] @ turn.T + target.vertices.mean(0))


def _subdivided(vertices: Array) -> Mesh:
    template = load_template_mesh()
    return Mesh(template.subdivide @ vertices, template.fine.faces)


def _affine_part(vertices: Array) -> Array:
    """The affine image of the template that is nearest to `vertices`."""
    return np.asarray(_affine_basis() @ (_affine_basis().T @ vertices))


@computed_once
def _affine_basis() -> Array:
    vertices = load_template_mesh().coarse.vertices
    return np.asarray(np.linalg.qr(np.c_[vertices, np.ones(len(vertices))])[0])


def _relaxed(wanted: Array, stiffness: float) -> Array:
    """The vertices nearest to `wanted` that bend and stretch the template little."""
    affine = _affine_part(wanted)
    frequencies, modes = _modes()
    damping = 1 / (1 + np.float32(stiffness) * (frequencies**2 + STRETCH * frequencies))
    shifts = (wanted - affine).T.astype(np.float32)
    return np.asarray(affine + modes @ ((shifts @ modes) * damping).T)


@computed_once
def _modes() -> tuple[Array, Array]:
    """The spectrum of the template's Laplacian."""
    linked = (_neighbours() > 0).toarray().astype(float)
    frequencies, modes = np.linalg.eigh((np.diag(linked.sum(1)) - linked) / 6)
    return frequencies.astype(np.float32), modes.astype(np.float32)


@cache
def _neighbours() -> sparse.csr_array:
    return neighbour_mean(load_template_mesh().coarse.faces)


@cache
def _gather() -> sparse.csr_array:
    """From fine vertices to coarse ones: each takes the weighted mean of those that it moves."""
    weights = load_template_mesh().subdivide.T
    return sparse.csr_array(sparse.diags_array(1 / weights.sum(1)) @ weights)


def _inflated(vertices: Array, volume_mm3: float) -> Array:
    """Give back the 2% or so of the volume that stiffness takes from the label's corners."""
    fine = _subdivided(vertices)
    offset_mm = (volume_mm3 - fine.volume_mm3) / np.linalg.norm(fine.face_vectors, axis=1).sum()
    return np.asarray(vertices + offset_mm * fine.normals[: len(vertices)])


def _repaired(vertices: Array) -> Mesh:
    """Subdivide, and smooth wherever faces fold or cross until none does."""
    mesh, changed = _subdivided(vertices), None
    for attempt in range(MAX_REPAIRS):
        defects = defective_faces(mesh, changed)
        if not defects.size:
            return mesh
        marked = np.zeros(len(mesh.vertices))
        marked[mesh.faces[defects]] = 1
        near = _gather() @ marked > 0.02
        for _ in range(attempt // 2):  # a defect that lasts is given more room
            near = _neighbours() @ near > 0
        for _ in range(2):
            vertices = vertices + 0.4 * near[:, None] * (_neighbours() @ vertices - vertices)
        mesh = _subdivided(vertices)
        gaps = _tree(vertices[near]).query(mesh.vertices, distance_upper_bound=REPAIR_REACH_MM)[0]
        changed = np.flatnonzero(np.isfinite(gaps)[mesh.faces].any(1))
    raise RefusalError("no surface without folds fits the outline", "Correct the outline by hand")
