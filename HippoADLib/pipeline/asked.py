"""What was asked for a scan, kept in its result so that it can be asked again of a new outline."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from HippoADLib import resources
from HippoADLib.cohort.entry import Entry
from HippoADLib.errors import HippoADError
from HippoADLib.pipeline.loaded_models import ModelFile
from HippoADLib.pipeline.planning import ScanJob
from HippoADLib.pipeline.request import Request, Scoring
from HippoADLib.results.folder import is_corrected, result_of_labels
from HippoADLib.results.model_header import bundled_models
from HippoADLib.results.result import BUILT_IN, Result


def with_asked(result: Result, job: ScanJob) -> Result:
    """What this run has kept of an earlier one was asked by that one."""
    asked, entry, earlier = _as_asked(job.entry, job.request), job.entry, job.earlier
    if earlier and result.predictions and not job.request.scoring:
        asked["scoring"] = earlier.asked.get("scoring")
    labels, theirs = entry.segmentation, entry.segmentation_source not in ("", BUILT_IN)
    if labels and theirs and (origin := result_of_labels(labels) or earlier):
        # Another tool's outline, as a result holds it: only an edit tells that it was corrected.
        corrected = is_corrected(labels, origin)
        result = replace(result, segmentation=result.segmentation | {"corrected": corrected})
        asked["entry"]["segmentation"] = origin.first_outline
    return replace(result, asked=asked)


def _as_asked(entry: Entry, request: Request) -> dict[str, Any]:
    """A bundled model is kept by its name, since HippoAD may be installed elsewhere later."""
    paths = {"image": entry.source, "segmentation": entry.segmentation and str(entry.segmentation)}
    asked: dict[str, Any] = {"entry": asdict(entry) | paths}
    if request.norms != resources.NORMS:
        asked["norms"] = str(request.norms)
    if request.scoring:
        names = {path: name for name, path in bundled_models().items()}
        models = [[names.get(m.path, str(m.path)), m.digest] for m in request.scoring.models]
        asked["scoring"] = asdict(request.scoring) | {"models": models}
    return asked


def asked_entry(result: Result, outline: Path) -> Entry:
    stored = result.asked["entry"]
    paths = {"image": Path(stored["image"]), "segmentation": outline}
    return Entry(**stored | paths | {"segmentation_source": result.segmentation["source"]})


def asked_request(result: Result, networks: Sequence[str] = ()) -> Request:
    """`networks` are those that a model may import, which a stored result cannot grant."""
    from HippoADLib.representations.recipe import Recipe

    recipe = Recipe.from_json(Recipe().as_json() | result.recipe) if result.recipe else None
    scoring = None
    if stored := result.asked.get("scoring"):
        models = tuple(_same_model(name, digest, networks) for name, digest in stored["models"])
        scoring = Scoring(**stored | {"models": models})
    norms = Path(result.asked.get("norms", resources.NORMS))
    if not norms.is_file():
        raise HippoADError("the batch's norms are not there", "Put them back", norms)
    return Request(norms, "images" in result.keys, recipe, scoring)


def _same_model(name_or_path: str, digest: str, networks: Sequence[str]) -> ModelFile:
    model = ModelFile.of(name_or_path, networks)
    if model.digest != digest:
        cause = "this model has changed since the batch was run"
        raise HippoADError(cause, "Run the batch again, so that all have one model", model.path)
    return model
