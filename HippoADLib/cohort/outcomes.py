"""What each task reads from a table: the rows that take part, each with its target.

A target's first number is 1 for a patient and 0 for a control. Prognosis adds the months.
A regression's only number is its column's.
"""

import statistics
from collections.abc import Callable, Sequence
from pkgutil import resolve_name

from HippoADLib.catalogue.tasks import TASKS
from HippoADLib.cohort import values
from HippoADLib.cohort.selection import Selection
from HippoADLib.cohort.table import Row, Table
from HippoADLib.cohort.variables import category, column_named, value_of
from HippoADLib.cohort.visits import (
    DAYS_PER_MONTH,
    Outcome,
    no_baseline,
    time_to_dementia,
    visits_by_person,
)
from HippoADLib.errors import UnreadableError

MONTHS_PER_UNIT = {"time": 1.0, "time_years": 12.0, "time_days": 1 / DAYS_PER_MONTH}
# Dementia studies follow people for 2 to 20 years, and half of them for one year or more. Times
# that would not be so as months are likelier to be years or days.
LONGEST_MONTHS, MEDIAN_MONTHS = (22, 360), (12, 120)
# No follow-up in years is longer than this.
MAX_YEARS = 50

Outcomes = list[tuple[Row, Outcome]]


def has_visits(table: Table) -> bool:
    return "visit" in table or ("date" in table and "diagnosis" in table)


def diagnoses(table: Table, selection: Selection) -> Outcomes:
    """Unless it is said what MCI counts as, an export has the paper's rule and others have none."""
    table.require("diagnosis")
    mci = selection.mci or ("leave-out" if table.source else "")

    def outcome(row: Row) -> Outcome:
        found: str | None = table.read(row, "diagnosis", values.diagnosis, needed=not table.source)
        if found == "mci":
            if not mci:
                doubt = "say what MCI counts as with --mci leave-out, control or dementia"
                table.complain(row, "diagnosis", f'has "{row["diagnosis"]}": {doubt}')
            found = mci
        if found in ("control", "dementia"):
            return (float(found == "dementia"),)
        return "MCI, which is neither control nor dementia" if found else "no diagnosis"

    return _scanned(table, outcome)


def numbers(table: Table, selection: Selection) -> Outcomes:
    column = column_named(table, selection.target)
    header, groups = table.headers[column], [category(name) for name in selection.groups]

    def outcome(row: Row) -> Outcome:
        value = value_of(table, row, column)
        if value is None:
            return f"no {header}"
        if groups:
            chosen = category(value) in groups
            return (float(groups.index(category(value))),) if chosen else "in neither group"
        if isinstance(value, str):
            raise UnreadableError(
                f"{header} holds categories", "Name a column of numbers", table.path
            )
        return (value,)

    return _scanned(table, outcome)


def _scanned(table: Table, outcome: Callable[[Row], Outcome]) -> Outcomes:
    """Every row that names a scan, or else each person's baseline."""
    if not has_visits(table):
        found = [(row, outcome(row)) for row in table.rows]
    elif "image" in table and not table.source:
        scanned = {row["id"] for row in table.rows if row["image"]}
        # A visit without a scan only tells of the course.
        found = [(r, outcome(r)) for r in table.rows if r["image"] or r["id"] not in scanned]
    else:
        firsts = [visits[0] for visits in visits_by_person(table)]
        found = [(v.row, outcome(v.row) if v.month == 0 else no_baseline(v)) for v in firsts]
    return found


def times_to_dementia(table: Table, _selection: Selection) -> Outcomes:
    column = next((name for name in MONTHS_PER_UNIT if name in table), "time")
    if has_visits(table) and not (column in table and "event" in table):
        return [(visits[0].row, time_to_dementia(visits)) for visits in visits_by_person(table)]
    table.require(column, "event")

    def months(text: str) -> float:
        time = table.numbers(column)(text) * MONTHS_PER_UNIT[column]
        if time <= 0:
            raise ValueError("write a time after the scan, above 0")
        if time > 12 * MAX_YEARS and not unnamed:
            raise ValueError(f"it is more than {MAX_YEARS} years, so check its unit")
        return time

    unnamed = table.headers[column].casefold() == "time"
    cells = [
        (table.read(row, "event", values.event, True), table.read(row, column, months, True))
        for row in table.rows
    ]
    times = [time for _, time in cells if time]
    if unnamed and not table.problems and not _are_months(times):
        raise UnreadableError(
            f"the times run from {min(times):g} to {max(times):g}, so they may not be months",
            "Name the column time_months, time_years or time_days",
            table.path,
        )
    return [
        (row, "no time or event" if event is None or time is None else (float(event), time))
        for row, (event, time) in zip(table.rows, cells, strict=True)
    ]


def _are_months(times: Sequence[float]) -> bool:
    longest, usual = max(times), statistics.median(times)
    scheduled = longest > 15 and all(time % 3 == 0 for time in times)
    years = longest < LONGEST_MONTHS[0] or (longest <= MAX_YEARS and usual < MEDIAN_MONTHS[0])
    days = longest > LONGEST_MONTHS[1] or usual > MEDIAN_MONTHS[1]
    return not days and (scheduled or not years)


def read_outcomes(table: Table, task: str, selection: Selection) -> Outcomes:
    outcomes: Outcomes = resolve_name(f"{__name__}:{TASKS[task].reader}")(table, selection)
    return outcomes
