"""`hippoad segment`."""

from collections.abc import Iterable
from pathlib import Path

from HippoADLib.execution.listener import SILENT, Listener
from HippoADLib.pipeline.batch import run_batch
from HippoADLib.pipeline.request import Request
from HippoADLib.results.result import Result
from HippoADLib.workflows.inputs import compute_of, norms_of, scans_of
from HippoADLib.workflows.options import AnyPath, Options


def segment(
    scans: AnyPath | Iterable[AnyPath],
    out: AnyPath,
    options: Options = Options(),
    *,
    listener: Listener = SILENT,
) -> list[Result]:
    """Outline and measure the hippocampi of each scan, and write the results into `out`."""
    request = Request(norms_of(options), options.save_images)
    return run_batch(scans_of(scans, options), Path(out), request, compute_of(options), listener)
