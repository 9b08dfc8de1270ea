"""`hippoad predict`."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from HippoADLib import resources
from HippoADLib.cohort.entry import Entry
from HippoADLib.imaging.image import Array
from HippoADLib.imaging.template import Side
from HippoADLib.imaging.writing import write_nrrd
from HippoADLib.learning.model_file import describe
from HippoADLib.learning.saliency import attribute
from HippoADLib.learning.saliency_maps import as_map
from HippoADLib.reports.picture import write_picture
from HippoADLib.representations.inputs import build_input, template_vertices
from HippoADLib.representations.recipe import Recipe
from HippoADLib.representations.subject import Subject
from HippoADLib.results import files
from HippoADLib.results.result import Result
from HippoADLib.workflows.loaded_models import ModelFile
from HippoADLib.workflows.options import AnyPath, Options, Progress
from HippoADLib.workflows.outputs import write_representations
from HippoADLib.workflows.scan_batch import run_batch


def predict(
    scans: AnyPath | Iterable[AnyPath],
    out: AnyPath,
    options: Options = Options(),
    models: Sequence[str | Path] = (),
    any_source: bool = False,
    baseline: str = "mean",
) -> list[Result]:
    """Segment, score and explain each scan, by default with the bundled model.

    `any_source` lets a model read outlines from another tool than the one it learned from.
    `baseline` is what a box's saliency is measured from: the controls' "mean", or "black".
    """
    chosen = [ModelFile.of(name) for name in models or [resources.DEFAULT_MODEL]]
    covariates = [name for file in chosen for name in file.load().covariates]
    finish = partial(_finish, chosen, any_source, baseline, options.scan_device())
    question = ["predict", [file.digest for file in chosen], any_source, baseline]
    return run_batch(scans, out, options, finish, question, covariates)


def _finish(
    models: Sequence[ModelFile],
    any_source: bool,
    baseline: str,
    device: str,
    subject: Subject,
    entry: Entry,
    folder: Path,
    result: Result,
    progress: Progress,
) -> None:
    progress("Scoring and explaining", 0.6)
    scalars: dict[Side, dict[str, Array]] = {side: {} for side in subject.whole}
    for number, model in enumerate((file.load(device) for file in models), 1):
        inputs = build_input(subject, model.recipe, any_source)
        found = attribute(model, inputs, entry.values, baseline)
        sums = {"total": round(found.total, 4), "logit_change": round(found.logit_change, 4)}
        prediction = model.predict(inputs, entry.values)
        used = {name: entry.values[name] for name in model.covariates}
        result.predictions.append(
            {**prediction, "covariates": used, "saliency": sums, "model": describe(model)}
        )
        if saliency := as_map(model.recipe, found.values, template_vertices(subject, model.recipe)):
            file, scalar = files.saliency_names(number)
            if overlay := saliency.on(subject.stored, subject.scan.scan_to_template):
                write_nrrd(overlay, folder / file)
                if number == 1:
                    in_template = overlay.moved(subject.scan.scan_to_template)
                    write_picture(subject, folder / files.SALIENCY_PICTURE, in_template)
            for side in subject.whole:
                points = subject.outline(side).mesh.vertices
                vertices = subject.outline(side).nearest_vertices(points)
                scalars[side][scalar] = saliency.at(side, points, vertices)
    progress("Building the representations", 0.8)
    write_representations(subject, Recipe(), folder, result, scalars)
