"""Segmentations from FreeSurfer, FastSurfer, SynthSeg, FSL FIRST, Slicer or anything else."""

import re
from pathlib import Path

import numpy as np

from HippoADLib.errors import UnreadableError, reading
from HippoADLib.imaging.image import Array, Grid, Image
from HippoADLib.imaging.template import Side
from HippoADLib.segmentation.corrections import UNNAMED_SOURCE
from HippoADLib.segmentation.first import filled, read_first_mesh
from HippoADLib.segmentation.label_files import read_label_file
from HippoADLib.segmentation.label_maps import masks_in
from HippoADLib.segmentation.outline import Outline, Segmentation
from HippoADLib.segmentation.tool_files import files_of_both_sides, first_run, segmentation_file
from HippoADLib.surfaces.mesh import Mesh
from HippoADLib.surfaces.subdivision import butterfly

SOURCE_BY_NAME = {"synthseg": "synthseg", r"\.deep\.": "fastsurfer", "aseg|wmparc": "freesurfer"}
FIRST_MESHES: dict[Side, str] = {"left": "-L_Hipp_first.vtk", "right": "-R_Hipp_first.vtk"}


def read_segmentation(
    path: Path, stored: Grid, scan_to_template: Array, guide: Segmentation
) -> Segmentation:
    """`stored` is the scan's grid as its file has it; `guide` is its built-in segmentation."""
    with reading(path):
        file = segmentation_file(path)
        run = first_run(file)
    if run:
        return _read_first(file, run, stored, scan_to_template, guide)
    labels = read_label_file(file, scan_to_template)
    masks = masks_in(labels, guide, file)
    if labels.source:
        for other in set(files_of_both_sides(file)) - {file}:
            masks = masks_in(read_label_file(other, scan_to_template), guide, other) | masks
    named = (name for words, name in SOURCE_BY_NAME.items() if re.search(words, file.name, re.I))
    return _segmentation(labels.source or next(named, UNNAMED_SOURCE), masks, {})


def _read_first(
    file: Path, run: list[Path], stored: Grid, scan_to_template: Array, guide: Segmentation
) -> Segmentation:
    """FIRST's corrected labels are the masks. A mesh is filled only where a side has none."""
    of_all = [f for f in (file, *run) if "_firstseg." in f.name][:1]
    masks: dict[Side, Image] = {}
    grid = stored
    for path in of_all or [f for f in run if "_Hipp_corr." in f.name]:
        labels = read_label_file(path, scan_to_template)
        masks |= masks_in(labels, guide, path)
        grid = labels.grid.moved(np.linalg.inv(scan_to_template))
    meshes = {}
    for side, ending in FIRST_MESHES.items():
        for path in (f for f in run if f.name.endswith(ending)):
            own = read_first_mesh(path, grid).moved(scan_to_template)
            subdivide, faces = butterfly(own.faces)
            meshes[side] = Mesh(subdivide @ own.vertices, faces)
    if not of_all:
        masks |= {side: filled(mesh) for side, mesh in meshes.items() if side not in masks}
    if not masks:
        raise UnreadableError(
            "this run of FIRST has no mesh and no corrected labels", "Run FIRST again", file
        )
    return _segmentation("first", masks, meshes)


def _segmentation(source: str, masks: dict[Side, Image], meshes: dict[Side, Mesh]) -> Segmentation:
    return Segmentation(
        source,
        {
            side: Outline.from_mask(side, mask, meshes.get(side))
            for side, mask in sorted(masks.items())
        },
    )
