"""`hippoad segment`."""

from collections.abc import Iterable

from HippoADLib.results.result import Result
from HippoADLib.workflows.options import AnyPath, Options, ignore
from HippoADLib.workflows.scan_batch import run_batch


def segment(
    scans: AnyPath | Iterable[AnyPath], out: AnyPath, options: Options = Options()
) -> list[Result]:
    """Outline and measure the hippocampi of each scan, and write the results into `out`."""
    return run_batch(scans, out, options, ignore, ["segment"])
