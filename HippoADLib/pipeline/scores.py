"""Scoring one subject with each model, and explaining each score."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from HippoADLib.catalogue.representations import REPRESENTATIONS
from HippoADLib.errors import RefusalError
from HippoADLib.imaging.image import Array, Image
from HippoADLib.imaging.reading import read_image
from HippoADLib.imaging.template import Side
from HippoADLib.pipeline.examination import outlined_by
from HippoADLib.pipeline.loaded_models import ModelFile
from HippoADLib.pipeline.request import Scoring
from HippoADLib.representations.inputs import build_input, template_vertices
from HippoADLib.representations.subject import Subject
from HippoADLib.results import files
from HippoADLib.results.estimates import saliency_unit
from HippoADLib.results.result import Result
from HippoADLib.surfaces.polydata import read_scalars


@dataclass(frozen=True, eq=False)
class Score:
    """One model's. `prediction` is as result.json holds it.

    Its saliency is an `overlay` on the scan's grid, and a value `on_surface` for each vertex.
    """

    prediction: dict[str, Any]
    overlay: Image | None
    on_surface: Mapping[Side, Array]


def scores_of(
    subject: Subject, covariates: Mapping[str, float | str], how: Scoring, device: str
) -> tuple[list[Score], list[str]]:
    """And a remark for each optional model that cannot read this scan."""
    scores, remarks = [], []
    for file in how.models:
        try:
            scores.append(score(subject, covariates, file, how, device))
        except RefusalError as refusal:
            if file is not how.models[-1] or file.path.stem not in how.optional:
                raise
            remarks.append(f"No estimate from {file.path.stem}: {refusal.cause}.")
    return scores, remarks


def score(
    subject: Subject,
    covariates: Mapping[str, float | str],
    file: ModelFile,
    how: Scoring,
    device: str,
) -> Score:
    # `segment` and `extract` do without these, which take a third of a second to import.
    from HippoADLib.learning.model_file import describe
    from HippoADLib.learning.saliency import attribute
    from HippoADLib.learning.saliency_maps import as_map

    model = file.load(device)
    seen = subject
    if REPRESENTATIONS[model.recipe.representation].uses_outline:
        seen = outlined_by(model.recipe.segmenter, subject, device)
    inputs = build_input(seen, model.recipe, how.any_source)
    found = attribute(model, inputs, covariates, how.baseline)
    prediction = {
        **model.predict(inputs, covariates),
        "covariates": {name: covariates[name] for name in model.covariates},
        "saliency": {"total": round(found.total, 4), "logit_change": round(found.logit_change, 4)},
        "model": describe(model),
    }
    saliency = as_map(model.recipe, found.values, template_vertices(seen, model.recipe))
    if saliency is None:
        return Score(prediction, None, {})
    on_surface = {}
    for side in subject.whole:
        outline = subject.outline(side)
        points = outline.mesh.vertices
        on_surface[side] = saliency.at(side, points, outline.nearest_vertices(points))
    overlay = saliency.on(subject.stored, subject.scan.scan_to_template)
    shown = overlay.data if overlay else np.concatenate(list(on_surface.values()))
    unit = saliency_unit(saliency.unit, model.target)
    prediction["saliency"] |= {"unit": unit, "limit": _colour_limit(shown)}
    return Score(prediction, overlay, on_surface)


def _colour_limit(values: Array) -> float:
    """Where the colours of its pictures end: all but the largest hundredth lie within it."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    return float(f"{np.percentile(sizes, 99):.2g}") if sizes.size else 1.0


def stored_scores(folder: Path, result: Result, sides: tuple[Side, ...]) -> list[Score]:
    """Those of an earlier run on the same outline."""
    meshes = {
        side: read_scalars(folder / files.representation_file("mesh", side)) for side in sides
    }
    scores = []
    for number, prediction in enumerate(result.predictions, 1):
        file, scalar = files.saliency_names(number)
        overlay = read_image(folder / file) if file in result.files else None
        on_surface = {side: own[scalar] for side, own in meshes.items() if scalar in own}
        scores.append(Score(prediction, overlay, on_surface))
    return scores
