"""The one place that writes a scan's files, each in the scan's own space."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import cKDTree

from HippoADLib import resources
from HippoADLib.catalogue.representations import BOXES
from HippoADLib.cohort.entry import Entry
from HippoADLib.execution.keys import key_of, versions
from HippoADLib.imaging.conforming import freesurfer_grid
from HippoADLib.imaging.image import Array, Image, transform_points
from HippoADLib.imaging.reading import read_image
from HippoADLib.imaging.resampling import resample
from HippoADLib.imaging.template import SIDES, TEMPLATE_GRID, Side
from HippoADLib.imaging.writing import write_nifti, write_nrrd, write_transform
from HippoADLib.pipeline.analysis import Analysis
from HippoADLib.pipeline.failures import explained
from HippoADLib.pipeline.request import Request
from HippoADLib.pipeline.scores import Score
from HippoADLib.reports.pages import write_report
from HippoADLib.reports.picture import write_picture
from HippoADLib.reports.surface_picture import surface_picture
from HippoADLib.representations.inputs import build_side
from HippoADLib.representations.recipe import PAPER_BOX, Recipe
from HippoADLib.representations.scalars import surface_scalars
from HippoADLib.representations.shapes import drawn_points
from HippoADLib.representations.subject import Subject
from HippoADLib.results import files
from HippoADLib.results.colours import DEVIATION_LIMIT_Z
from HippoADLib.results.result import Result
from HippoADLib.segmentation.outline import LABELS
from HippoADLib.surfaces.polydata import write_mesh, write_point_cloud

# The fields of a recipe that the written representations depend on.
WRITTEN_RECIPE = ("box", "scaling", "surface", "point_count", "seed")


def as_result(
    analysis: Analysis, entry: Entry, scan_id: str, request: Request, keys: dict[str, str]
) -> Result:
    subject, refusal = analysis.examination.subject, analysis.examination.refusal
    findings = analysis.examination.findings
    weights = resources.segmenter_weights(entry.segmenter)
    common = Result(
        scan_id,
        entry.source,
        name=entry.name,
        person=analysis.person,
        columns=dict(entry.columns),
        checks={each.name: each.as_json(refused=bool(refusal)) for each in findings},
        segmentation=_segmentation_record(subject, entry) if subject else {},
        versions=versions() | {"segmenter": files.digest(weights)[:12]},
        key=key_of(keys),
        keys=keys,
    )
    if refusal:
        return replace(common, status="refused", message=str(explained(refusal, entry)))
    recipe = request.recipe.as_json() if request.recipe else {}
    return replace(
        common,
        message=" ".join(analysis.remarks),
        measurements=analysis.measurements | analysis.comparison.scores,
        norms=analysis.comparison.record,
        predictions=[each.prediction for each in analysis.scores],
        geometry=_geometry(analysis.examination.accepted(), entry),
        recipe={name: value for name, value in recipe.items() if name in WRITTEN_RECIPE},
    )


def write_files(
    analysis: Analysis, entry: Entry, request: Request, result: Result, folder: Path
) -> None:
    subject = analysis.examination.subject
    if subject:
        write_picture(subject, folder / files.PICTURE)
    if subject and result.status == "ok":
        _write_labels(subject, entry, folder / files.LABELS)
        write_transform(subject.scan.scan_to_template, folder / files.TRANSFORM)
        write_nrrd(_crop(subject), folder / files.CROP)
        _write_saliency(subject, analysis.scores, folder)
        if request.save_images:
            _write_whole_images(subject, folder)
        deviation = analysis.comparison.on_surface
        if deviation:
            z = {side: own[files.DEVIATION_Z] for side, own in deviation.items()}
            meshes = {side: subject.outline(side).fitted for side in z}
            picture = surface_picture(meshes, z, DEVIATION_LIMIT_Z)
            (folder / files.DEVIATION_PICTURE).write_bytes(picture)
        if request.recipe:
            _write_boxes(subject, request.recipe, folder)
            for side in subject.whole:
                scalars = surface_scalars(subject, side, deviation.get(side, {}))
                scalars |= _saliency_scalars(analysis.scores, side)
                _write_shapes(subject, side, request.recipe, scalars, folder)
    write_report(result, folder)


def _segmentation_record(subject: Subject, entry: Entry) -> dict[str, Any]:
    return {
        "source": subject.segmentation.source,
        "segmenter": subject.segmentation.segmenter,
        "corrected": subject.segmentation.corrected,
        "file": str(entry.segmentation) if entry.segmentation else None,
        "labels": {side: LABELS[side] for side in subject.segmentation.outlines},
        "mesh_topologies": {side: subject.outline(side).topology for side in subject.whole},
    }


def _geometry(subject: Subject, entry: Entry) -> dict[str, Any]:
    scan = subject.scan
    geometry = {
        "aligned": scan.aligned,
        "series": subject.dicom.series,
        "scan_affine": subject.stored.affine.tolist(),
        "scan_to_template": scan.scan_to_template.tolist(),
        "centres_mm": {
            side: transform_points(scan.template_to_scan, outline.points.mean(0)).round(2).tolist()
            for side, outline in subject.segmentation.outlines.items()
        },
    }
    if entry.image.is_file():
        geometry["scan_sha256"] = files.digest(entry.image)
    return geometry


def _write_labels(subject: Subject, entry: Entry, path: Path) -> None:
    """A result's label map that someone has edited stays as they saved it, if it has our form."""
    if entry.segmentation and entry.segmentation.name == files.LABELS:
        edited, grid = read_image(entry.segmentation), subject.stored
        on_grid = edited.data.shape == grid.shape and np.allclose(
            edited.affine, grid.affine, atol=1e-3
        )
        numbers = [LABELS[side] for side in subject.segmentation.outlines]
        if on_grid and np.unique(edited.data[edited.data != 0]).tolist() == numbers:
            shutil.copyfile(entry.segmentation, path)
            return
    write_nifti(subject.segmentation.label_map(subject.stored, subject.scan.scan_to_template), path)


def _crop(subject: Subject) -> Image:
    """The scan around both hippocampi, and so with no face: a result opens without its scan."""
    scan = subject.scan
    corners = np.concatenate([PAPER_BOX.grid(side).corners() for side in SIDES])
    part = scan.image.cropped(
        scan.image.grid.window_around(transform_points(scan.template_to_scan, corners))
    )
    return part.with_data((part.data * 255 + 0.5).astype(np.uint8))


def _write_saliency(subject: Subject, scores: Sequence[Score], folder: Path) -> None:
    for number, each in enumerate(scores, 1):
        picture = folder / files.saliency_picture(number)
        limit = each.prediction["saliency"].get("limit")
        if each.overlay:
            write_nrrd(each.overlay, folder / files.saliency_names(number)[0])
            write_picture(
                subject, picture, each.overlay.moved(subject.scan.scan_to_template), limit
            )
        elif each.on_surface:
            meshes = {side: subject.outline(side).mesh for side in each.on_surface}
            picture.write_bytes(surface_picture(meshes, each.on_surface, limit))


def _saliency_scalars(scores: Sequence[Score], side: Side) -> dict[str, Array]:
    return {
        files.saliency_names(number)[1]: each.on_surface[side]
        for number, each in enumerate(scores, 1)
        if side in each.on_surface
    }


def _write_whole_images(subject: Subject, folder: Path) -> None:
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


def _write_boxes(subject: Subject, recipe: Recipe, folder: Path) -> None:
    for side in subject.segmentation.outlines:
        affine = subject.scan.template_to_scan @ recipe.box.grid(side).affine
        for name in BOXES:
            values = build_side(subject, side, replace(recipe, representation=name))
            write_nrrd(Image(values, affine), folder / files.representation_file(name, side, True))


def _write_shapes(
    subject: Subject, side: Side, recipe: Recipe, scalars: Mapping[str, Array], folder: Path
) -> None:
    to_scan = subject.scan.template_to_scan
    mesh = subject.outline(side).mesh.moved(to_scan)
    write_mesh(mesh, scalars, folder / files.representation_file("mesh", side))
    points = transform_points(to_scan, drawn_points(subject, side, recipe))
    nearest = cKDTree(mesh.vertices).query(points)[1]
    at_points = {name: values[nearest] for name, values in scalars.items()}
    write_point_cloud(points, at_points, folder / files.representation_file("pointcloud", side))
