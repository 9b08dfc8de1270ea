"""`hippoad simulate`: a cohort with a known answer, for the tutorial and the tests."""

from pathlib import Path

from HippoADLib.execution.listener import SILENT, Listener
from HippoADLib.study.simulated_cohort import write_cohort
from HippoADLib.workflows.inputs import compute_of
from HippoADLib.workflows.options import AnyPath, Options
from HippoADLib.workflows.validation import checked


def simulate(
    out: AnyPath,
    subjects: int = 120,
    effect: float = 1.0,
    seed: int = 0,
    options: Options = Options(),
    *,
    listener: Listener = SILENT,
) -> Path:
    """Write the scans and a table that is good for both tasks, and return the table's path."""
    cohort = (checked("subjects", subjects), checked("effect", effect), checked("seed", seed))
    return write_cohort(Path(out), *cohort, compute_of(options), listener)
