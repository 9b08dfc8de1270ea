"""`hippoad extract`, and the representations as arrays."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from HippoADLib.catalogue.representations import SPATIAL
from HippoADLib.execution.listener import SILENT, Listener
from HippoADLib.execution.threads import one_thread
from HippoADLib.imaging.image import Array
from HippoADLib.pipeline.batch import run_batch
from HippoADLib.pipeline.examination import load_subject
from HippoADLib.pipeline.request import Request
from HippoADLib.representations.inputs import build_input
from HippoADLib.representations.recipe import Recipe
from HippoADLib.results.result import Result
from HippoADLib.workflows.inputs import compute_of, norms_of, scans_of
from HippoADLib.workflows.options import AnyPath, Options
from HippoADLib.workflows.validation import validated


def extract(
    scans: AnyPath | Iterable[AnyPath],
    out: AnyPath,
    options: Options = Options(),
    recipe: Recipe = Recipe(),
    *,
    listener: Listener = SILENT,
) -> list[Result]:
    """Segment each scan, and write all five representations of both sides into `out`."""
    request = Request(norms_of(options), options.save_images, validated(recipe))
    return run_batch(scans_of(scans, options), Path(out), request, compute_of(options), listener)


def representations(
    scan: AnyPath, options: Options = Options(), recipe: Recipe = Recipe()
) -> dict[str, Array]:
    """One scan's five representations by name, each (sides, ...) as a network reads it."""
    recipes = {name: replace(validated(recipe), representation=name) for name in SPATIAL}
    (entry,) = scans_of(scan, options)
    subject = load_subject(entry)
    with one_thread():
        return {name: build_input(subject, each) for name, each in recipes.items()}
