"""Segmentations from FreeSurfer, FastSurfer, SynthSeg, FSL FIRST, Slicer or anything else."""

import re
from pathlib import Path

from HippoADLib.errors import UnreadableError, reading
from HippoADLib.imaging.image import Array, Grid, Image
from HippoADLib.imaging.reading import read_image
from HippoADLib.imaging.template import Side
from HippoADLib.segmentation.first import filled, read_first_mesh
from HippoADLib.segmentation.label_maps import read_masks
from HippoADLib.segmentation.outline import Outline, Segmentation
from HippoADLib.surfaces.mesh import Mesh
from HippoADLib.surfaces.subdivision import butterfly

# In a subject folder, the first of these that exists. FastSurfer leaves an aseg.mgz too.
SUBJECT_FILES = ("aparc.DKTatlas+aseg.deep.mgz", "aseg.mgz", "synthseg.mgz", "aseg.auto.mgz")
SOURCE_BY_NAME = {"synthseg": "synthseg", r"\.deep\.": "fastsurfer", "aseg|wmparc": "freesurfer"}
FIRST_MESHES: dict[Side, str] = {"left": "-L_Hipp_first.vtk", "right": "-R_Hipp_first.vtk"}
_FIRST_ENDING = re.compile(r"(-[LR]_Hipp_first\.vtk|_all_\w+_firstseg\.nii(\.gz)?)$")


def read_segmentation(
    path: Path, stored: Grid, scan_to_template: Array, guide: Segmentation
) -> Segmentation:
    """`stored` is the scan's grid as its file has it; `guide` is its built-in segmentation."""
    with reading(path):
        file = _file_in(path) if path.is_dir() else path
    if _FIRST_ENDING.search(file.name):
        return _read_first(file, stored, scan_to_template, guide)
    matches = (
        name for pattern, name in SOURCE_BY_NAME.items() if re.search(pattern, file.name, re.I)
    )
    return _segmentation(next(matches, "label-map"), read_masks(file, scan_to_template, guide), {})


def _file_in(folder: Path) -> Path:
    for name in SUBJECT_FILES:
        for file in (folder / "mri" / name, folder / name):
            if file.exists():
                return file
    runs = {
        _FIRST_ENDING.sub("", f.name): f for f in folder.iterdir() if _FIRST_ENDING.search(f.name)
    }
    if len(runs) != 1:
        raise UnreadableError(
            "neither a FreeSurfer subject nor a folder with one FIRST result",
            "Name the label file or the mesh itself",
            folder,
        )
    return next(iter(runs.values()))


def _read_first(
    file: Path, stored: Grid, scan_to_template: Array, guide: Segmentation
) -> Segmentation:
    """Any one file of a run stands for all that exist: the label map and each side's mesh."""
    prefix = _FIRST_ENDING.sub("", file.name)
    run = [f for f in sorted(file.parent.iterdir()) if _FIRST_ENDING.sub("", f.name) == prefix]
    labels = next((f for f in (file, *run) if "_firstseg" in f.name), None)
    grid = read_image(labels).grid if labels else stored
    meshes = {}
    for side, ending in FIRST_MESHES.items():
        if (path := file.with_name(prefix + ending)) in run:
            own = read_first_mesh(path, grid).moved(scan_to_template)
            subdivide, faces = butterfly(own.faces)
            meshes[side] = Mesh(subdivide @ own.vertices, faces)
    if labels:
        return _segmentation("first", read_masks(labels, scan_to_template, guide), meshes)
    return _segmentation("first", {side: filled(mesh) for side, mesh in meshes.items()}, meshes)


def _segmentation(source: str, masks: dict[Side, Image], meshes: dict[Side, Mesh]) -> Segmentation:
    return Segmentation(
        source,
        {side: Outline.from_mask(side, mask, meshes.get(side)) for side, mask in masks.items()},
    )
