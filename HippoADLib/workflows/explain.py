"""`hippoad explain`: a model's mean saliency over a cohort's patients."""

import json
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from HippoADLib.catalogue.representations import VOLUME
from HippoADLib.cohort.cohort import Selection, read_cohort
from HippoADLib.errors import HippoADError
from HippoADLib.imaging.image import Array
from HippoADLib.imaging.template import SIDES, TEMPLATE_GRID, to_left
from HippoADLib.imaging.writing import write_nrrd
from HippoADLib.learning.model import Model
from HippoADLib.learning.model_file import describe
from HippoADLib.learning.saliency import attribute
from HippoADLib.learning.saliency_maps import SaliencyMap, as_map, peak_mm
from HippoADLib.reports.saliency_picture import saliency_picture
from HippoADLib.results import files, wording
from HippoADLib.results.folder import draft_folder
from HippoADLib.results.study import Study
from HippoADLib.surfaces.polydata import write_mesh
from HippoADLib.surfaces.template_mesh import load_template_mesh
from HippoADLib.workflows import study_files
from HippoADLib.workflows.check import tell_about
from HippoADLib.workflows.loaded_models import ModelFile
from HippoADLib.workflows.options import AnyPath, Options
from HippoADLib.workflows.output_folder import claimed
from HippoADLib.workflows.ready import MAX_DEFAULT_JOBS, Ready
from HippoADLib.workflows.scoring import Person, in_shares, prepare_for
from HippoADLib.workflows.workers import Workers

SHARE = 10
OVERLAY, SCALAR = files.saliency_names(1)
MAPS = (files.SHARES, OVERLAY, *(files.representation_file("mesh", side) for side in SIDES))
_REGIONS = {"parts": "Part of the hippocampus", "structures": "Structure"}


def explain(
    model: str | Path,
    cohort: AnyPath,
    out: AnyPath,
    selection: Selection = Selection(),
    options: Options = Options(),
    cache: AnyPath | None = None,
    any_source: bool = False,
    baseline: str = "mean",
) -> Study:
    """Over those with dementia or an event; over everyone, if the table has no outcome."""
    file = ModelFile.of(model)
    loaded = file.load()
    if loaded.recipe.representation == VOLUME:
        raise HippoADError("a volume has no map", "Name another model", file.path)
    listed = read_cohort(Path(cohort), loaded.task, list(loaded.covariates), selection, False)
    tell_about(listed, options)
    patients = replace(listed, members=[member for member in listed.members if member.target[0]])
    if not patients.members:
        raise HippoADError("the table has no patients", "Name one that has", listed.path)
    with (
        claimed(out, (*study_files.NAMES, *MAPS), options) as folder,
        Workers(options, MAX_DEFAULT_JOBS) as workers,
    ):
        store = Path(cache or folder / files.CACHE).absolute()
        ready = Ready.of(
            patients, prepare_for(loaded, patients, store, workers, options, any_source), options
        )
        total: Any = 0
        gaps: list[float] = []
        for part, own in in_shares(
            "Explaining", partial(_summed, baseline), file, ready, SHARE, workers, options
        ):
            saliency, total, gaps = part, total + part.values, gaps + own
        saliency = replace(saliency, values=total / len(gaps))

        found = {
            "scans": len(gaps),
            "unit": saliency.unit,
            "peak_mm": peak_mm(saliency).round(1).tolist(),
            "median_completeness_error": round(float(np.median(gaps)), 4),
            **saliency.shares(),
        }
        sentences = [
            *wording.model_sentences(describe(loaded)),
            f"The mean of Integrated Gradients over {len(gaps)} scans of patients, in "
            f"{saliency.unit}. Red raises the score, blue lowers it, and grey is what the model "
            "did not see.",
        ]
        tables = {
            f"Share of the relevance by {label.lower()}": [
                [label, "Share"],
                *([region, f"{share:.0%}"] for region, share in saliency.shares()[name].items()),
            ]
            for name, label in _REGIONS.items()
            if name in found
        }
        study = Study(f"What {loaded.card.name} rests on", sentences, tables)
        study.left_out = [asdict(each) for each in ready.cohort.left_out]
        contents, picture = _maps(saliency, folder)
        contents[files.SHARES] = json.dumps(found, indent=1).encode()
        return study_files.publish(folder, study, contents, options, MAPS, [picture])


def _summed(baseline: str, model: Model, people: Iterator[Person]) -> tuple[Any, list[float]]:
    """The sum of their maps, and how far each one's attributions are from complete."""
    total: Any = 0
    gaps = []
    for arrays, values in people:
        found = attribute(model, arrays["input"], values, baseline)
        own: Any = as_map(model.recipe, found.values, arrays["vertices"])
        total = total + own.values
        gaps.append(abs(found.total - found.logit_change) / max(abs(found.logit_change), 1e-9))
    return replace(own, values=total), gaps


def _maps(saliency: SaliencyMap, out: Path) -> tuple[dict[str, bytes], str]:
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
            scalars = {SCALAR: values[side], "Part": template.part}
            write_mesh(mesh, scalars, draft / files.representation_file("mesh", side))
        contents = {path.name: path.read_bytes() for path in sorted(draft.iterdir())}
    return contents, saliency_picture(meshes, values, overlay, peak_mm(saliency), saliency.unit)
