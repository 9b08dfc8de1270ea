"""A person's age and sex, from a table's row."""

import re
from contextlib import suppress
from dataclasses import replace

from HippoADLib.cohort import values
from HippoADLib.cohort.columns import key_of
from HippoADLib.cohort.entry import Entry
from HippoADLib.cohort.people import study_person
from HippoADLib.cohort.table import Row, Table

_AGE_COLUMN = re.compile(r"age_?(at_?)?(scan|mri|visit|session|in_years|yrs|y)(_years)?")


def with_demographics(entry: Entry, table: Table, row: Row, source: str) -> Entry:
    """With the age and the sex that the row gives and the entry lacks."""
    if entry.age is None and (age := age_of(table, row)) is not None:
        entry = replace(entry, age=age, age_source=source)
    if not entry.sex and (sex := sex_of(row)):
        entry = replace(entry, sex=sex, sex_source=source)
    return entry


def age_column(table: Table) -> str:
    """The age at the baseline serves only where the table has none at the scan."""
    others = (name for name in table.headers if _AGE_COLUMN.fullmatch(name))
    plain = "age" in table and key_of(table.headers["age"]) != "age_bl"
    return "age" if plain else next(others, "age")


def age_of(table: Table, row: Row) -> float | None:
    """A cell that is no age at all, such as 60-65, is missing. An impossible age is a problem."""
    column = age_column(table)
    if is_missing_code(row[column], row["id"]) or not values.AGE.fullmatch(row[column]):
        return None
    return table.read(row, column, values.age)


def sex_of(row: Row) -> str:
    """M or F. Anything else, such as a code whose meaning differs between studies, is missing."""
    with suppress(ValueError):
        return "M" if values.sex(row["sex"]) else "F"
    return ""


def is_missing_code(cell: str, person: str) -> bool:
    """ADNI and AIBL write -4 or -1, and so do the tables that are made from theirs."""
    coded = re.fullmatch(r"-[14]([.,]0+)?", cell)
    return bool(coded) and (study_person(person) or "").startswith(("adni", "aibl"))
