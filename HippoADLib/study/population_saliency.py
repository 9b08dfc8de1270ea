"""A model's mean saliency over a cohort's patients."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from HippoADLib.imaging.image import Array
from HippoADLib.imaging.template import SIDES, TEMPLATE_GRID, to_left
from HippoADLib.imaging.writing import write_nrrd
from HippoADLib.learning.model import Model
from HippoADLib.learning.saliency import attribute
from HippoADLib.learning.saliency_maps import SaliencyMap, as_map, peak_mm
from HippoADLib.pipeline.loaded_models import ModelFile
from HippoADLib.reports.saliency_picture import saliency_picture
from HippoADLib.representations.narrowing import partial_box_sentence
from HippoADLib.results import files
from HippoADLib.results.estimates import saliency_unit
from HippoADLib.results.folder import draft_folder
from HippoADLib.results.study import Study
from HippoADLib.study import reporting
from HippoADLib.study.participants import Participants
from HippoADLib.study.scoring import Example, in_chunks
from HippoADLib.study.workspace import Workspace
from HippoADLib.surfaces.polydata import write_mesh
from HippoADLib.surfaces.regions import vertex_zones
from HippoADLib.surfaces.template_mesh import load_template_mesh

CHUNK_SCANS = 10
OVERLAY, SCALAR = files.saliency_names(1)
MAPS = (files.SHARES, OVERLAY, *(files.representation_file("mesh", side) for side in SIDES))
_REGIONS = {"parts": "Part of the hippocampus", "zones": "Zone", "structures": "Structure"}


def explain_model(file: ModelFile, group: Participants, baseline: str, space: Workspace) -> Study:
    total: Any = 0
    gaps: list[float] = []
    summed = partial(_summed, baseline)
    for saliency, own in in_chunks("Explaining", summed, file, group, CHUNK_SCANS, space):
        total, gaps = total + saliency.values, gaps + own
    saliency = replace(saliency, values=total / len(gaps))

    shares, target = saliency.shares(), file.header.get("target")
    unit, people = saliency.unit, "patients"
    if target:
        unit, people = saliency_unit(unit, target), "everyone"
        if group.cohort.target:
            people = f"the third with the highest {target['name']}"
    if partial_box_sentence(saliency.recipe):  # the others would only tell where the box lies
        shares = {name: own for name, own in shares.items() if name == "structures"}
    summary = {
        "scans": len(gaps),
        "unit": unit,
        "peak_mm": peak_mm(saliency).round(1).tolist(),
        "median_completeness_error": round(float(np.median(gaps)), 4),
        **shares,
    }
    sentences = [
        *reporting.model_sentences(file),
        f"The mean of Integrated Gradients over {len(gaps)} scans of {people}, in "
        f"{unit}. Red raises the score, blue lowers it, and grey is what the model "
        "did not see.",
    ]
    tables = {
        f"Share of the relevance by {label.lower()}": [
            [label, "Share"],
            *([region, f"{share:.0%}"] for region, share in shares[name].items()),
        ]
        for name, label in _REGIONS.items()
        if name in shares
    }
    title = f"What {file.header['name']} rests on"
    study = Study(title, sentences, tables, left_out=group.left_out())
    contents, picture = _maps(saliency, unit, space.folder)
    contents[files.SHARES] = json.dumps(summary, indent=1).encode()
    return reporting.publish(study, contents, space, MAPS, [picture])


def _summed(baseline: str, model: Model, examples: Iterator[Example]) -> tuple[Any, list[float]]:
    """The sum of their maps, and how far each one's attributions are from complete."""
    total: Any = 0
    gaps = []
    for arrays, values in examples:
        found = attribute(model, arrays["input"], values, baseline)
        own: Any = as_map(model.recipe, found.values, arrays["vertices"])
        total = total + own.values
        gaps.append(abs(found.total - found.logit_change) / max(abs(found.logit_change), 1e-9))
    return replace(own, values=total), gaps


def _maps(saliency: SaliencyMap, unit: str, out: Path) -> tuple[dict[str, bytes], str]:
    """The files that hold the map, in the template's space, and its picture."""
    template, overlay = load_template_mesh(), saliency.on(TEMPLATE_GRID, np.eye(4))
    meshes = {side: template.fine.moved(to_left(side)) for side in SIDES}
    values: dict[Any, Array] = {
        side: saliency.at(side, mesh.vertices, np.arange(len(mesh.vertices)))
        for side, mesh in meshes.items()
    }
    with draft_folder(out) as draft:
        if overlay:
            write_nrrd(overlay, draft / OVERLAY)
        for side, mesh in meshes.items():
            scalars = {SCALAR: values[side], "Part": template.part, "Zone": vertex_zones()}
            write_mesh(mesh, scalars, draft / files.representation_file("mesh", side))
        contents = {path.name: path.read_bytes() for path in sorted(draft.iterdir())}
    return contents, saliency_picture(meshes, values, overlay, peak_mm(saliency), unit)
