"""Each person's visits in order, and the paper's rules for time and event."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from HippoADLib.cohort import values
from HippoADLib.cohort.people import people_of
from HippoADLib.cohort.table import Row, Table
from HippoADLib.errors import UnreadableError

DAYS_PER_MONTH = 365.25 / 12
MAX_VISIT_COUNT = 15
# A target, or why there is none.
Outcome = tuple[float, ...] | str


@dataclass(frozen=True)
class Visit:
    """`month` counts from the baseline. It is None for a screening or an unscheduled visit."""

    row: Row
    month: float | None
    diagnosis: values.Diagnosis | None


def visits_by_person(table: Table) -> list[list[Visit]]:
    """The baseline first, if there is one."""
    table.require("id", "diagnosis")
    people: dict[str, list[Row]] = {}
    for row, person in people_in(table).items():
        people.setdefault(person, []).append(row)
    # A plain table's visit may be a mere count, so its dates come first.
    by_date = "date" in table and ("visit" not in table or not table.source)
    days = dates_of(table, strict=by_date)
    if not by_date:
        _refuse_counts(table)
    found = []
    for rows in people.values():
        dated = [days[row] for row in rows]
        months = (
            _since(min(filter(None, dated), default=None), dated)
            if by_date
            else _months(table, rows, dated)
        )
        visits = [
            Visit(row, month, table.read(row, "diagnosis", values.diagnosis))
            for row, month in zip(rows, months, strict=True)
        ]
        found.append(sorted(visits, key=lambda visit: (visit.month is None, visit.month)))
    return found


def people_in(table: Table) -> dict[Row, str]:
    """Each row's person, by the column `person` or else by the ID."""
    names = [row["person"] or table.read(row, "id", str, needed=True) or "" for row in table.rows]
    return dict(zip(table.rows, people_of(names), strict=True))


def dates_of(table: Table, strict: bool) -> dict[Row, datetime.date | None]:
    """Unless `strict`, a date that is in doubt is merely unknown."""
    order = values.day_first(row["date"] for row in table.rows)
    if order is None and table.source in ("ADNI", "AIBL"):
        order = False  # their archive writes the month first
    reader = table if strict else table.unchecked()
    return {
        row: reader.read(row, "date", lambda text: values.date(text, order), needed=True)
        for row in table.rows
    }


def _refuse_counts(table: Table) -> None:
    cells = [row["visit"] for row in table.rows]
    small = all(cell.isdecimal() and int(cell) <= MAX_VISIT_COUNT for cell in cells)
    if small and set(cells) != {"0"} and not table.headers["visit"].casefold().startswith("month"):
        raise UnreadableError(
            f"the column {table.headers['visit']} could count visits or months",
            "Name it months, or add a column of dates",
            table.path,
        )


def _since(first: datetime.date | None, days: Sequence[datetime.date | None]) -> list[float | None]:
    known = (day if day and first and day >= first else None for day in days)
    return [(day - first).days / DAYS_PER_MONTH if day and first else None for day in known]


def _months(
    table: Table, rows: Sequence[Row], days: Sequence[datetime.date | None]
) -> list[float | None]:
    """By each visit's code or, where that names no month, by its date."""
    reader = table.unchecked() if table.source else table
    months = [reader.read(row, "visit", values.visit_month, needed=True) for row in rows]
    if rows[0]["unordered"]:
        return [None] * len(rows)
    if table.source in ("BIDS", "OASIS") and months[0] is None and 0 not in months:
        months[0] = 0.0  # sessions with other names, which are in order
    dated = _since(days[months.index(0)] if 0 in months else None, days)
    return [
        month if month is not None else by_date or None
        for month, by_date in zip(months, dated, strict=True)
    ]


def no_baseline(first: Visit) -> str:
    """The reason to leave out a person whose first visit is this one."""
    if first.row["unordered"]:
        return "neither acq_time nor their names give the order of the sessions"
    return "no baseline visit"


def time_to_dementia(visits: Sequence[Visit]) -> Outcome:
    """The event and its month, or the reason to leave this person out."""
    if visits[0].row["unordered"]:
        return no_baseline(visits[0])
    known = [(v.month, v.diagnosis) for v in visits if v.month is not None and v.diagnosis]
    if not known or known[0][0] != 0:
        return "no diagnosis at baseline"
    course = [diagnosis for diagnosis, _ in groupby(diagnosis for _, diagnosis in known)]
    if course[0] != "mci":
        return "not MCI at baseline"
    if known[-1][0] == 0:
        return "no follow-up with a known month"
    if course == ["mci"]:
        return 0.0, known[-1][0]
    if course == ["mci", "dementia"]:
        month = next(month for month, diagnosis in known if diagnosis == "dementia")
        return (1.0, month) if month else "two diagnoses at baseline"
    if course == ["mci", "control"]:
        return "neither stayed MCI nor progressed"
    return "the diagnosis changed both ways"
