"""How each column of a cohort was read: its range and its unit, for the user to check."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from HippoADLib.cohort import values
from HippoADLib.cohort.columns import UNITS
from HippoADLib.cohort.demographics import age_column, age_of, sex_of
from HippoADLib.cohort.outcomes import MONTHS_PER_UNIT
from HippoADLib.cohort.table import Row, Table
from HippoADLib.cohort.variables import is_categorical, value_of
from HippoADLib.cohort.visits import dates_of

_WORDS: dict[str, Callable[[str], Any]] = {"diagnosis": values.diagnosis, "event": values.event}
_EVENTS = {True: "with an event", False: "censored"}


def readings(table: Table, rows: Sequence[Row], others: Sequence[str]) -> list[str]:
    """A line for each column of these rows that is used. `others` are further variables."""
    lenient = table.unchecked()
    names = ("diagnosis", "event", *MONTHS_PER_UNIT, "date", age_column(table), "sex", "education")
    lines = []
    for name in dict.fromkeys(name for name in (*names, *others) if name in table):
        text, count = _summary(lenient, rows, name, name not in others)
        missing = f"; {len(rows) - count} missing or not understood" if count < len(rows) else ""
        lines.append(f"{table.headers[name]}: {text or 'nothing'}{missing}")
    return lines


def span(found: Sequence[float], unit: str) -> str:
    """Without a mark for thousands, which is what may have been misread."""
    low, high = (f"{value:.10g}" for value in (round(min(found), 4), round(max(found), 4)))
    return f"{low} to {high} {unit}".strip()


def _summary(table: Table, rows: Sequence[Row], name: str, as_outcome: bool) -> tuple[str, int]:
    """And how many of the rows have a value."""
    if name == "sex":
        return _counts([sex for row in rows if (sex := sex_of(row))])
    if name in _WORDS and as_outcome:
        meanings = [table.read(row, name, _WORDS[name]) for row in rows]
        return _counts([_EVENTS.get(each, each) for each in meanings if each is not None])
    if name == "date":
        dated = dates_of(table, strict=False)
        days = [day for row in rows if (day := dated[row])]
        return f"{min(days)} to {max(days)}" if days else "", len(days)
    if name == age_column(table):
        cells, unit = [age_of(table, row) for row in rows], "years"
    else:
        read = [value_of(table, row, name) for row in rows]
        if is_categorical(filter(None, read)):
            return _counts([f'"{each}"' for each in read if each])
        cells = [None if each is None else float(each) for each in read]
        unit = UNITS.get(name, "")
    found = [cell for cell in cells if cell is not None]
    return span(found, unit) if found else "", len(found)


def _counts(words: Sequence[object]) -> tuple[str, int]:
    counts = Counter(map(str, words))
    return ", ".join(f"{counts[word]} {word}" for word in sorted(counts)), len(words)
