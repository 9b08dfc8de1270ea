"""`hippoad train --check`: what a table holds, without reading a scan."""

from collections import Counter
from pathlib import Path

from HippoADLib.cohort.cohort import Cohort, read_cohort
from HippoADLib.workflows.options import AnyPath, Options
from HippoADLib.workflows.plan import Plan

MAX_REASONS = 8


def check(cohort: AnyPath, plan: Plan = Plan(), options: Options = Options()) -> Cohort:
    """The cohort as a study would take it. Raises `TableError` with all that is wrong with it."""
    found = read_cohort(Path(cohort), plan.task, plan.covariates, plan.selection)
    tell_about(found, options)
    found.check_sizes(plan.folds)
    return found


def tell_about(cohort: Cohort, options: Options) -> None:
    columns = (
        name if header.casefold() == name else f"{header} as {name}"
        for name, header in cohort.columns.items()
    )
    options.on_note(f"{cohort.source + ' table: ' if cohort.source else ''}{cohort.sentence}")
    options.on_note(f"Columns: {', '.join(columns)}.")
    for reason, count in Counter(each.reason for each in cohort.left_out).most_common(MAX_REASONS):
        options.on_note(f"Left out, {count}: {reason}.")
