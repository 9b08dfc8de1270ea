"""`hippoad train --check`: what a table holds, without reading a scan."""

from dataclasses import replace

from HippoADLib.catalogue.tasks import TASKS
from HippoADLib.cohort.cohort import Cohort, covariate_domains
from HippoADLib.errors import UsageError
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
    found = planned_cohort(cohort, plan, options, listener)
    found.check_sizes(plan.folds)
    covariate_domains(found.members, plan.covariate_names)
    return found


def planned_cohort(table: AnyPath, plan: Plan, options: Options, listener: Listener) -> Cohort:
    if not TASKS[plan.task].groups and not plan.target:
        raise UsageError("a regression needs a column to estimate", "Name it with --target")
    if TASKS[plan.task].groups and plan.target:
        raise UsageError(f"{plan.task} has no --target", "Add --task regression, or leave it out")
    selection = replace(plan.selection, target=plan.target)
    return cohort_of(table, plan.task, plan.covariates, selection, options, listener)
