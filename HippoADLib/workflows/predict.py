"""`hippoad predict`."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from HippoADLib import resources
from HippoADLib.imaging.image import Array
from HippoADLib.imaging.template import Side
from HippoADLib.imaging.writing import write_nrrd
from HippoADLib.learning.model_file import describe, load_model
from HippoADLib.learning.saliency import explain
from HippoADLib.representations.catalogue import build_input
from HippoADLib.representations.recipe import Recipe
from HippoADLib.representations.subject import Subject
from HippoADLib.results import files
from HippoADLib.results.result import Result
from HippoADLib.workflows.batch import AnyPath, run_batch
from HippoADLib.workflows.options import Options, Progress
from HippoADLib.workflows.outputs import write_representations


def predict(
    scans: AnyPath | Iterable[AnyPath],
    out: AnyPath,
    options: Options = Options(),
    models: Sequence[str | Path] = (),
    any_source: bool = False,
) -> list[Result]:
    """Segment, score and explain each scan, by default with the bundled model.

    `any_source` lets a model read outlines from another tool than the one it learned from.
    """
    models = models or [resources.DEFAULT_MODEL]
    for name in models:
        load_model(name)  # a bad file is reported once, before any scan is read
    return run_batch(scans, out, options, finish=partial(_finish, models, any_source))


def _finish(
    models: Sequence[str | Path],
    any_source: bool,
    subject: Subject,
    folder: Path,
    result: Result,
    progress: Progress,
) -> None:
    progress("Scoring and explaining", 0.6)
    scalars: dict[Side, dict[str, Array]] = {side: {} for side in subject.whole}
    for number, model in enumerate(map(load_model, models), 1):
        inputs = build_input(subject, model.recipe, any_source)
        saliency, (file, scalar) = explain(model, inputs), files.saliency_names(number)
        write_nrrd(saliency.on(subject.stored, subject.scan.scan_to_template), folder / file)
        for side in subject.whole:
            scalars[side][scalar] = saliency.at(side, subject.outline(side).mesh.vertices)
        sums = {"total": round(saliency.total, 4), "logit_change": round(saliency.logit_change, 4)}
        result.predictions.append(
            {"score": round(model.score(inputs), 4), "saliency": sums, "model": describe(model)}
        )
    progress("Building the representations", 0.8)
    write_representations(subject, Recipe(), folder, result, scalars)
