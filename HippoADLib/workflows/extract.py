"""`hippoad extract`, and the representations as arrays."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from HippoADLib.catalogue.representations import SPATIAL
from HippoADLib.cohort.entry import Entry
from HippoADLib.cohort.inputs import list_scans
from HippoADLib.imaging.image import Array
from HippoADLib.representations.inputs import build_input
from HippoADLib.representations.recipe import Recipe
from HippoADLib.representations.subject import Subject
from HippoADLib.results.result import Result
from HippoADLib.workflows.options import AnyPath, Options, Progress
from HippoADLib.workflows.outputs import write_representations
from HippoADLib.workflows.scan_batch import run_batch
from HippoADLib.workflows.subjects import load_subject
from HippoADLib.workflows.threads import one_thread


def extract(
    scans: AnyPath | Iterable[AnyPath],
    out: AnyPath,
    options: Options = Options(),
    recipe: Recipe = Recipe(),
) -> list[Result]:
    """Segment each scan, and write all five representations of both sides into `out`."""
    return run_batch(scans, out, options, partial(_finish, recipe), ["extract", recipe])


def representations(
    scan: AnyPath, options: Options = Options(), recipe: Recipe = Recipe()
) -> dict[str, Array]:
    """One scan's five representations by name, each (sides, ...) as a network reads it."""
    (entry,) = list_scans([Path(scan)], options.segmentation)
    subject = load_subject(options.applied_to(entry))
    with one_thread():
        return {
            name: build_input(subject, replace(recipe, representation=name)) for name in SPATIAL
        }


def _finish(
    recipe: Recipe,
    subject: Subject,
    _entry: Entry,
    folder: Path,
    result: Result,
    progress: Progress,
) -> None:
    progress("Building the representations", 0.6)
    write_representations(subject, recipe, folder, result, more_scalars={})
