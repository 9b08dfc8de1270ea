"""The ways to tell when a scan was taken, and choosing one of them for a person's scans."""

import datetime
import re
from collections.abc import Sequence
from pathlib import Path

from HippoADLib.cohort import values
from HippoADLib.cohort.columns import key_of
from HippoADLib.cohort.scan_visits import day_of, days_of, session_day, session_of
from HippoADLib.cohort.table import Row, Table
from HippoADLib.cohort.visits import dates_of

DAYS_PER_YEAR = 365.25
# Years by each clock. Only the differences between one person's scans mean anything.
Clocks = dict[str, float]
# The most trusted first, each with the words that say where an interval came from.
SOURCES = {
    "given": "the interval that was entered",
    "date": "the dates of the visits",
    "elapsed": "the table's time since the first visit",
    "visit": "the table's months",
    "DICOM": "the DICOM headers",
    "path date": "the dates in the scans' paths",
    "path days": "the names of the sessions",
    "age": "the ages",
}
_PER_YEAR = {"years": 1, "months": 12, "days": DAYS_PER_YEAR}
# Headers of the time since the first visit, such as Years_bl. OASIS calls its days Delay.
_ELAPSED = re.compile(
    r"(time_|time_in_|interval_)?(?P<unit>years|months|days)(_bl|_to_visit|_since_baseline)?|delay"
)


def year_of(day: datetime.date) -> float:
    return day.toordinal() / DAYS_PER_YEAR


def path_clocks(scan: Path, text: str) -> Clocks:
    """`text` is the scan's path below the cohort's folder."""
    day, days = day_of(scan, text) or session_day(scan, session_of(text)), days_of(text)
    clocks = {"path date": year_of(day)} if day else {}
    return clocks if days is None else clocks | {"path days": days / DAYS_PER_YEAR}


def table_clocks(table: Table) -> tuple[dict[Row, Clocks], dict[Row, str]]:
    """Each row's clocks, and its doubt. A cell that cannot be read costs only its own visit."""
    days, counts = dates_of(table, strict=False), _counts_visits(table)
    elapsed = [
        (name, _PER_YEAR[found["unit"] or "days"])
        for name, header in table.headers.items()
        if (found := _ELAPSED.fullmatch(key_of(header)))
    ]
    lenient = table.unchecked()
    clocks, doubts = {}, {}
    for row in table.rows:
        judge, day = table.unchecked(), days[row]
        if day is None:
            judge.read(row, "date", lambda text: values.date(text, None))
        if counts:
            judge.complain(row, "visit", "may count visits, and not months")
        month = None if counts else judge.read(row, "visit", values.visit_month)
        told = {"date": year_of(day) if day else None, "visit": month and month / 12}
        for name, per_year in elapsed[:1]:
            since = judge.read(row, name, lenient.numbers(name))
            told["elapsed"] = since and since / per_year
        clocks[row] = {name: years for name, years in told.items() if years is not None}
        doubts[row] = next(iter(judge.problems), "")
    return clocks, doubts


def best_clock(scans: Sequence[Clocks]) -> str | None:
    """The most trusted of those that tell most of the scans apart.

    Equal values may be a scrubbed header or a cell that was copied down. Only a date or an
    entered interval is believed to mean a rescan on the same day.
    """
    told = {name: [own[name] for own in scans if name in own] for name in SOURCES}
    if all(years % 1 == 0 for years in told["age"]):
        told["age"] = []  # whole years would make an interval wrong by up to one
    stated = (name for name in ("given", "date") if len(told[name]) >= 2)
    best = max(SOURCES, key=lambda name: len(set(told[name])))
    return best if len(set(told[best])) >= 2 else next(stated, None)


def _counts_visits(table: Table) -> bool:
    """Whether the column runs 1, 2, 3 or 0, 1, 2, and is not headed as months."""
    cells = {row["visit"] for row in table.rows} - {""}
    if not cells or not all(map(str.isdecimal, cells)):
        return False
    numbers = sorted(map(int, cells))
    in_a_row = numbers[0] <= 1 and numbers[-1] - numbers[0] < len(numbers) + 1
    return in_a_row and not table.headers["visit"].casefold().startswith("month")
