"""Bringing a person's visits into one space that lies halfway between them (Reuter et al. 2012).

The space is in the person's own millimetres, and upright like the template. Every step treats the
visits alike: each is compared with their mean, and their steps add up to none.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import expm, polar

from HippoADLib.execution.threads import computed_once
from HippoADLib.imaging.head_search import local_contrast
from HippoADLib.imaging.image import Array, Image, transform_points
from HippoADLib.imaging.least_squares import robust_weights, solve
from HippoADLib.imaging.preprocessing import RegisteredScan
from HippoADLib.imaging.resampling import sample, shrink, smooth
from HippoADLib.imaging.template import load_template

RADIUS_MM = 70.0
STEPS, MAX_POINTS = 5, 20_000
# Across less than this, as across a slab, no scale can be told.
MIN_SCALED_MM = 30.0
# A skull and scalp fill about two thirds of the shell around the brain, and stripping leaves none.
MIN_SKULL_SHARE = 0.35
TISSUE_LEVEL = 0.08

_AFFINE = np.eye(12).reshape(12, 3, 4)
_RIGID = np.array(
    [
        *_AFFINE[3::4],
        *(_AFFINE[4 * a + b] - _AFFINE[4 * b + a] for a, b in ((0, 1), (0, 2), (1, 2))),
    ]
)


@dataclass(frozen=True, eq=False)
class Alignment:
    """`poses` take the halfway space to each scan. They are rigid, unless the scans came aligned.

    `skull_poses` are affine, and fitted to the skull and scalp, which do not shrink with the
    brain: they show how the scanner's scale has drifted. Without a skull there are none.
    """

    template_to_halfway: Array
    poses: Sequence[Array]
    skull_poses: Sequence[Array] = ()

    @property
    def drift_percent(self) -> float | None:
        """In volume, between the two visits whose skulls differ most."""
        sizes = [np.log(np.linalg.det(pose)) for pose in self.skull_poses]
        return float(100 * np.ptp(sizes)) if sizes else None


def align(scans: Sequence[RegisteredScan]) -> Alignment:
    stretch = np.eye(4)
    stretch[:3, :3] = np.mean([polar(scan.template_to_scan[:3, :3])[1] for scan in scans], axis=0)
    poses = [_nearest_rigid(scan.template_to_scan @ np.linalg.inv(stretch)) for scan in scans]
    if all(scan.aligned for scan in scans):
        return Alignment(stretch, _realigned(scans))
    small = [shrink(scan.image, 2.0) for scan in scans]
    views = [local_contrast(image, 2.0, 8.0) for image in small]
    brain, skull = (transform_points(stretch, points) for points in _template_points())
    poses = _fitted(views, poses, brain, _RIGID)
    filled = [
        np.mean(sample(image, transform_points(pose, skull)) > TISSUE_LEVEL)
        for image, pose in zip(small, poses, strict=True)
    ]
    if min(filled) < MIN_SKULL_SHARE:
        return Alignment(stretch, poses)
    return Alignment(stretch, poses, _fitted(views, poses, skull, _AFFINE))


def _realigned(scans: Sequence[RegisteredScan]) -> list[Array]:
    """Each aligned image was given a scale of its own, which in the slabs' rescans differs by up to
    1%. Only the brain is left to undo that by.
    """
    brain = load_template().brain
    points = brain.grid.points()[brain.data > 0.9]
    points = points[np.all([sample(scan.image, points) > 0 for scan in scans], axis=0)]
    points = points[np.all([scan.field_of_view.contains(points) for scan in scans], axis=0)]
    thin = np.flatnonzero(np.ptp(points, axis=0) < MIN_SCALED_MM)
    generators = _AFFINE[~_AFFINE[:, :, thin].any((1, 2))]
    views = [local_contrast(scan.image, 1.0, 6.0) for scan in scans]
    some = points[:: len(points) // MAX_POINTS + 1]
    return _fitted(views, [np.eye(4)] * len(scans), some, generators)


def _nearest_rigid(matrix: Array) -> Array:
    rigid = matrix.copy()
    rigid[:3, :3] = polar(matrix[:3, :3])[0]
    return rigid


@computed_once
def _template_points() -> tuple[Array, Array]:
    """In the brain, and in a shell around it that leaves out the face and the neck."""
    brain = shrink(load_template().brain, 6.0)
    points, near = brain.grid.points(), smooth(brain, 10.0).data
    shell = (smooth(brain, 3.0).data < 0.1) & (near > 0.04) & (points[..., 2] > -15)
    return points[brain.data > 0.9], points[shell]


def _fitted(
    views: Sequence[Image], poses: Sequence[Array], points: Array, generators: Array
) -> list[Array]:
    """Gauss-Newton steps of each view towards the mean of all, at (n, 3) points."""
    poses = list(poses)
    unit = np.c_[points / RADIUS_MM, np.ones(len(points))]
    motions = np.einsum("gij,nj->ngi", generators, unit)

    def values_at(places: Array) -> Array:
        pairs = zip(views, poses, strict=True)
        return np.array([sample(view, transform_points(pose, places)) for view, pose in pairs])

    for _ in range(STEPS):
        pairs = zip(views, poses, strict=True)
        seen = np.all([view.grid.contains(transform_points(p, points)) for view, p in pairs], 0)
        values = values_at(points)
        slopes = [(values_at(points + axis) - values_at(points - axis)) / 2 for axis in np.eye(3)]
        design = np.einsum("ngi,in->ng", motions, np.mean(slopes, axis=1))
        residuals = values.mean(0) - values
        weights = robust_weights(np.linalg.norm(residuals, axis=0), seen)
        for index, residual in enumerate(residuals):
            step = np.zeros((4, 4))
            step[:3] = np.tensordot(solve(design, residual, weights), generators, 1)
            step[:3, :3] /= RADIUS_MM
            poses[index] = poses[index] @ expm(step)
    return poses
