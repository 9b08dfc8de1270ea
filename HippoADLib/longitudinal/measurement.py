"""Measuring both hippocampi at all of a person's visits at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from HippoADLib.errors import RefusalError
from HippoADLib.imaging.image import Array, Image, window_of
from HippoADLib.imaging.template import SIDES, Side, to_left
from HippoADLib.longitudinal.alignment import align
from HippoADLib.longitudinal.deformation import deform
from HippoADLib.longitudinal.likeness import shaking, traits_of
from HippoADLib.longitudinal.noise import motion_limit_percent
from HippoADLib.longitudinal.region import region_around
from HippoADLib.longitudinal.volumes import outward_mm, tissue_mm3
from HippoADLib.representations.subject import Subject
from HippoADLib.segmentation.outline import Outline
from HippoADLib.surfaces.mesh import Mesh
from HippoADLib.surfaces.regions import part_shares

# In percent of a volume. Below it, the skull is no surer than the scanner, whose scale then stands.
MIN_CORRECTED_DRIFT = 0.5


@dataclass(frozen=True, eq=False)
class Shape:
    """`mesh` is the visits' mean surface. The others have a row for each visit."""

    mesh: Mesh
    outward_mm: Array
    parts_mm3: Array


@dataclass(frozen=True, eq=False)
class SideChange:
    """`mm3` and `mismatches` have a value for each visit. A slab has no `shape`."""

    outline: Image
    mm3: Array
    mismatches: Array
    noise_percent: float
    shape: Shape | None

    def backward(self) -> "SideChange":
        own = self.shape
        shape = own and Shape(own.mesh, own.outward_mm[::-1], own.parts_mm3[::-1])
        return replace(self, mm3=self.mm3[::-1], mismatches=self.mismatches[::-1], shape=shape)


@dataclass(frozen=True, eq=False)
class Change:
    """All is in the halfway space, which `poses` take to each scan."""

    template_to_halfway: Array
    poses: Sequence[Array]
    drift_percent: float | None
    sides: Mapping[Side, SideChange]

    def backward(self) -> "Change":
        sides = {side: own.backward() for side, own in self.sides.items()}
        return replace(self, poses=self.poses[::-1], sides=sides)

    @property
    def mismatches(self) -> Array:
        return np.asarray(np.mean([side.mismatches for side in self.sides.values()], axis=0))


def measure_change(subjects: Sequence[Subject]) -> Change:
    """The method treats the visits alike. For rounding to do so too, they run in one direction."""
    first, last = (subjects[end].scan.image.data.mean() for end in (0, -1))
    return _measure(subjects) if first <= last else _measure(subjects[::-1]).backward()


def _measure(subjects: Sequence[Subject]) -> Change:
    sides = [side for side in SIDES if all(_holds(subject, side) for subject in subjects)]
    if not sides:
        raise RefusalError("neither hippocampus is whole in every scan", "Give whole-brain scans")
    alignment = align([subject.scan for subject in subjects])
    drift, to_halfway = alignment.drift_percent, alignment.template_to_halfway
    poses = alignment.skull_poses if (drift or 0) > MIN_CORRECTED_DRIFT else alignment.poses
    motion = motion_limit_percent(shaking(traits_of(subjects[0]), traits_of(subjects[-1])))
    measured = {}
    for side in sides:
        own = _measure_side(subjects, side, poses, to_halfway)
        measured[side] = replace(own, noise_percent=float(np.hypot(own.noise_percent, motion)))
    return Change(to_halfway, poses, drift, measured)


def _holds(subject: Subject, side: Side) -> bool:
    return side in (subject.segmentation.outlines if subject.scan.aligned else subject.whole)


def _measure_side(
    subjects: Sequence[Subject], side: Side, poses: Sequence[Array], template_to_halfway: Array
) -> SideChange:
    whole = all(side in subject.whole for subject in subjects)
    shares = [subject.outline(side).share for subject in subjects]
    region = region_around([subject.scan for subject in subjects], shares, poses, whole)
    deformation = deform(region)
    tissue, shape = tissue_mm3(region, deformation), None
    outline = Image(region.share * region.scanned, region.grid.affine)
    if whole:
        to_template = np.linalg.inv(template_to_halfway)
        mean = Outline(side, outline.cropped(window_of(outline.data > 0, 1)).moved(to_template))
        mesh = mean.fitted.moved(template_to_halfway)
        as_left = to_left(side) @ to_template @ outline.affine
        parts = [part_shares(Image(own, as_left), mean.pose.vertices) * own.sum() for own in tissue]
        shape = Shape(mesh, outward_mm(region, deformation, mesh), np.array(parts))
    volumes = tissue.sum((1, 2, 3), dtype=float)
    return SideChange(outline, volumes, deformation.mismatches, deformation.noise_percent, shape)
