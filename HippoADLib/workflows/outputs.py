"""Writing a subject's files, each in the scan's own space."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import cKDTree

from HippoADLib.catalogue.representations import REPRESENTATIONS
from HippoADLib.cohort.entry import Entry
from HippoADLib.imaging.conforming import freesurfer_grid
from HippoADLib.imaging.image import Array, Image, transform_points
from HippoADLib.imaging.resampling import resample
from HippoADLib.imaging.template import SIDES, TEMPLATE_GRID, Side
from HippoADLib.imaging.writing import write_nifti, write_nrrd, write_transform
from HippoADLib.representations.inputs import build_side
from HippoADLib.representations.recipe import PAPER_BOX, Recipe
from HippoADLib.representations.scalars import surface_scalars
from HippoADLib.representations.shapes import drawn_points
from HippoADLib.representations.subject import Subject
from HippoADLib.results import files
from HippoADLib.results.result import Result
from HippoADLib.segmentation.outline import LABELS
from HippoADLib.surfaces.polydata import write_mesh, write_point_cloud


def segmentation_record(subject: Subject, entry: Entry) -> dict[str, Any]:
    return {
        "source": subject.segmentation.source,
        "file": str(entry.segmentation.absolute()) if entry.segmentation else None,
        "labels": {side: LABELS[side] for side in subject.segmentation.outlines},
        "mesh_topologies": {side: subject.outline(side).topology for side in subject.whole},
    }


def write_segmentation(subject: Subject, folder: Path, result: Result) -> None:
    scan = subject.scan
    write_nifti(
        subject.segmentation.label_map(subject.stored, scan.scan_to_template), folder / files.LABELS
    )
    write_transform(scan.scan_to_template, folder / files.TRANSFORM)
    write_nrrd(_crop(subject), folder / files.CROP)
    result.measurements = _measurements(subject)
    result.geometry = {
        "aligned": scan.aligned,
        "scan_affine": subject.stored.affine.tolist(),
        "scan_to_template": scan.scan_to_template.tolist(),
        "centres_mm": {
            side: transform_points(scan.template_to_scan, outline.points.mean(0)).round(2).tolist()
            for side, outline in subject.segmentation.outlines.items()
        },
    }
    causes = {
        side: "the scan holds only part of it"
        if side in subject.segmentation.outlines
        else "the segmentation has none"
        for side in SIDES
        if side not in subject.whole
    }
    result.message = " ".join(
        f"No volume for the {side} hippocampus: {why}." for side, why in causes.items()
    )


def _crop(subject: Subject) -> Image:
    """The scan around both hippocampi, and so with no face: a result opens without its scan."""
    scan = subject.scan
    corners = np.concatenate([PAPER_BOX.grid(side).corners() for side in SIDES])
    part = scan.image.cropped(
        scan.image.grid.window_around(transform_points(scan.template_to_scan, corners))
    )
    return part.with_data((part.data * 255 + 0.5).astype(np.uint8))


def _measurements(subject: Subject) -> dict[str, float | None]:
    """An aligned image has lost its head size, so it gets no normalised volumes."""
    factor = subject.scan.registration.head_size_factor
    native = {side: subject.outline(side).template_mm3 / factor for side in subject.whole}
    values: dict[str, float | None] = {}
    for side in SIDES:
        volume = native.get(side)
        values[f"{side}_mm3"] = round(volume, 1) if volume else None
        values[f"{side}_normalised_mm3"] = (
            round(volume * factor, 1) if volume and not subject.scan.aligned else None
        )
    left, right = native.get("left"), native.get("right")
    values["asymmetry_percent"] = (
        round(200 * (left - right) / (left + right), 2) if left and right else None
    )
    values["head_size_factor"] = None if subject.scan.aligned else round(factor, 4)
    return values


def write_whole_images(subject: Subject, folder: Path) -> None:
    conformed = resample(subject.scan.image, freesurfer_grid(subject.stored))
    write_nifti(
        conformed.with_data(np.round(conformed.data * 255).astype(np.uint8)),
        folder / files.CONFORMED,
    )
    registered = subject.scan.sample(TEMPLATE_GRID)
    write_nifti(
        registered.with_data(registered.data * subject.scan.covers(TEMPLATE_GRID)),
        folder / files.REGISTERED,
    )


def write_representations(
    subject: Subject,
    recipe: Recipe,
    folder: Path,
    result: Result,
    more_scalars: Mapping[Side, Mapping[str, Array]],
) -> None:
    """All five for each side; a hippocampus that is scanned only in part has no surface."""
    written = ("box", "scaling", "surface", "point_count", "seed")
    result.recipe = {name: value for name, value in recipe.as_json().items() if name in written}
    to_scan = subject.scan.template_to_scan
    for side in subject.segmentation.outlines:
        for name, kind in REPRESENTATIONS.items():
            if kind.is_image:
                image = Image(
                    build_side(subject, side, replace(recipe, representation=name)),
                    to_scan @ recipe.box.grid(side).affine,
                )
                write_nrrd(image, folder / files.representation_file(name, side, in_box=True))
    for side in subject.whole:
        scalars = {**surface_scalars(subject, side), **more_scalars.get(side, {})}
        mesh = subject.outline(side).mesh.moved(to_scan)
        write_mesh(mesh, scalars, folder / files.representation_file("mesh", side))
        points = transform_points(to_scan, drawn_points(subject, side, recipe))
        nearest = cKDTree(mesh.vertices).query(points)[1]
        at_points = {name: values[nearest] for name, values in scalars.items()}
        write_point_cloud(points, at_points, folder / files.representation_file("pointcloud", side))
