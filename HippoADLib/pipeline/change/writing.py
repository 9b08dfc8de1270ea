"""Putting a person's change on disk."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from HippoADLib.imaging.bias_field import without_bias
from HippoADLib.imaging.image import Array, Grid, Image, transform_points
from HippoADLib.imaging.preprocessing import RegisteredScan
from HippoADLib.imaging.resampling import resample, upright_grid
from HippoADLib.imaging.writing import write_nrrd
from HippoADLib.longitudinal.measurement import Change
from HippoADLib.pipeline.change.visits import Course
from HippoADLib.reports.surface_picture import surface_picture
from HippoADLib.reports.visits_picture import visits_picture
from HippoADLib.results import files
from HippoADLib.results.change import CHANGE_MM, CHANGE_MM_PER_YEAR
from HippoADLib.segmentation.outline import LABELS
from HippoADLib.surfaces.polydata import write_mesh

# In the template's space: both temporal lobes, and nothing of the face.
SHOWN_MM = np.array([[-52, -56, -44], [52, 10, 16]])
# The colours' ends. The least keeps a rescan's noise pale.
MAP_LIMITS_MM = (0.5, 1.0, 2.0)
WHITE_LEVEL = 200


def map_limit_mm(change: Change) -> float:
    shapes = [side.shape for side in change.sides.values() if side.shape]
    moved = [np.percentile(np.abs(s.outward_mm[-1] - s.outward_mm[0]), 98) for s in shapes]
    return next((mm for mm in MAP_LIMITS_MM if mm >= max(moved, default=0)), MAP_LIMITS_MM[-1])


def write_change(course: Course, change: Change, folder: Path) -> None:
    grid = upright_grid(transform_points(change.template_to_halfway, SHOWN_MM).round(), 1.0)
    pairs = zip(course.visits, change.poses, strict=True)
    images = [_aligned(visit.subject.scan, pose, grid) for visit, pose in pairs]
    for number, image in enumerate(images, 1):
        write_nrrd(image, folder / files.visit_file(number))
    outlines = {side: own.outline for side, own in change.sides.items()}
    labels = np.zeros(grid.shape, np.uint8)
    for side, outline in outlines.items():
        labels[resample(outline, grid).data > 0.5] = LABELS[side]
    write_nrrd(Image(labels, grid.affine), folder / files.MEAN_OUTLINE)
    picture = visits_picture(images, course.years, outlines)
    (folder / files.VISITS_PICTURE).write_bytes(picture)
    _write_maps(change, course.years, folder)


def _aligned(scan: RegisteredScan, pose: Array, grid: Grid) -> Image:
    """With white matter at one level in every visit, so that fading shows only what moved."""
    image = resample(scan.image, grid.moved(pose), order=3)
    values = (without_bias(image, scan.bias_field) if scan.bias_field else image).data
    values = values * WHITE_LEVEL / np.percentile(values[values > 0.01], 90)
    return Image((values + 0.5).clip(0, 255).astype(np.uint8), grid.affine)


def _write_maps(change: Change, years: Sequence[float], folder: Path) -> None:
    meshes, moved_mm = {}, {}
    for side, own in change.sides.items():
        if shape := own.shape:
            meshes[side], moved_mm[side] = shape.mesh, shape.outward_mm[-1] - shape.outward_mm[0]
            scalars = {CHANGE_MM: moved_mm[side]}
            if years[-1]:
                scalars[CHANGE_MM_PER_YEAR] = moved_mm[side] / years[-1]
            write_mesh(shape.mesh, scalars, folder / files.representation_file("change", side))
    if meshes:
        picture = surface_picture(meshes, moved_mm, map_limit_mm(change))
        (folder / files.CHANGE_PICTURE).write_bytes(picture)
