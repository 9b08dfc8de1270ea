"""`hippoad train --check`: what a table holds, without reading a scan."""

from HippoADLib.cohort.cohort import Cohort
from HippoADLib.execution.listener import SILENT, Listener
from HippoADLib.workflows.inputs import cohort_of
from HippoADLib.workflows.options import AnyPath, Options
from HippoADLib.workflows.plan import Plan
from HippoADLib.workflows.validation import validated


def check(
    cohort: AnyPath,
    plan: Plan = Plan(),
    options: Options = Options(),
    *,
    listener: Listener = SILENT,
) -> Cohort:
    """The cohort as a study would take it. Raises `TableError` with all that is wrong with it."""
    plan = validated(plan)
    found = cohort_of(cohort, plan.task, plan.covariates, plan.selection, options, listener)
    found.check_sizes(plan.folds)
    return found
