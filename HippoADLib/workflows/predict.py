"""`hippoad predict`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from HippoADLib import resources
from HippoADLib.execution.listener import SILENT, Listener
from HippoADLib.pipeline.batch import run_batch
from HippoADLib.pipeline.loaded_models import ModelFile
from HippoADLib.pipeline.request import Request, Scoring
from HippoADLib.representations.recipe import Recipe
from HippoADLib.results.result import Result
from HippoADLib.workflows.inputs import compute_of, norms_of, scans_of
from HippoADLib.workflows.options import AnyPath, Options
from HippoADLib.workflows.validation import checked


def predict(
    scans: AnyPath | Iterable[AnyPath],
    out: AnyPath,
    options: Options = Options(),
    models: str | Path | Sequence[str | Path] = (),
    any_source: bool = False,
    baseline: str = "mean",
    *,
    listener: Listener = SILENT,
) -> list[Result]:
    """Segment, score and explain each scan, by default with the bundled models.

    Where `ixi-age` comes last after others, a scan that it cannot read still gets their scores.

    `any_source` lets a model read outlines from another tool than the one it learned from.
    `baseline` is what a box's saliency is measured from: the controls' "mean", or "black".
    """
    names = [models] if isinstance(models, str | PathLike) else models
    names = [str(name) for name in names or resources.DEFAULT_MODELS]
    chosen = tuple(ModelFile.of(name, options.networks) for name in names)
    # Only the last can be passed over, or another's score would move into its column.
    optional = [resources.AGE_MODEL] if names[1:][-1:] == [resources.AGE_MODEL] else []
    scoring = Scoring(chosen, any_source, checked("baseline", baseline), optional)
    if options.segmenter is None:
        options = replace(options, segmenter=max(m.header["recipe"]["segmenter"] for m in chosen))
    entries = scans_of(scans, options, [name for m in chosen for name in m.covariates])
    request = Request(norms_of(options), options.save_images, Recipe(), scoring)
    return run_batch(entries, Path(out), request, compute_of(options), listener)
