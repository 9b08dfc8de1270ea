"""A column as a variable of a model: numbers, or categories such as a site."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from HippoADLib.cohort import values
from HippoADLib.cohort.columns import key_of, standard_name
from HippoADLib.cohort.demographics import age_column, is_missing_code
from HippoADLib.cohort.table import Row, Table
from HippoADLib.errors import HippoADError

# A number, or the name of a category.
Value = float | str
# The least and the greatest number, or every category.
Domain = Sequence[Any]

# Studies number these, and site 22 is not twice site 11.
_CODED = re.compile(
    r"(\w+_)?(site|centre|center|scanner|cohort|study|batch|protocol|manufacturer|diagnosis|group"
    r"|race|ethnicity|apoe|genotype)(_?(id|code|number|no))?"
)


def column_named(table: Table, name: str) -> str:
    """The table's name for a column, as the user has typed it."""
    column = key_of(name) if key_of(name) in table else standard_name(name)
    column = age_column(table) if column == "age" else column
    table.require(column)
    return column


def value_of(table: Table, row: Row, column: str) -> Value | None:
    """None where the cell is blank or wrong. Its problem is left in the table."""
    if is_missing_code(row[column], row["id"]):
        return None
    return table.read(row, column, _parser(table, column))


def category(value: Value) -> str:
    """The form in which two are compared, so that "Site A" is "site a", and 3.0 is 3."""
    with suppress(ValueError):
        return f"{float(value):.15g}"
    return " ".join(str(value).casefold().split())


def domain_of(name: str, found: Sequence[Value]) -> Domain:
    if not is_categorical(found):
        return [min(found), max(found)]
    names = {category(value): value for value in reversed(found)}
    if 2 * len(names) > len(found):
        raise HippoADError(
            f"{name} has {len(names)} categories in {len(found)} scans",
            "Leave it out, or merge its categories",
        )
    return [names[key] for key in sorted(names)]


def is_categorical(found: Iterable[Value]) -> bool:
    return any(isinstance(value, str) for value in found)


def encoded(value: Value, domain: Domain) -> list[float]:
    """A number as it is, and a category as one indicator for each of the domain's."""
    if is_categorical(domain):
        return [float(category(value) == category(each)) for each in domain]
    return [float(value)]


def encoded_all(found: Mapping[str, Value], domains: Mapping[str, Domain]) -> list[float]:
    return [x for name, domain in domains.items() for x in encoded(found[name], domain)]


@lru_cache(64)
def _parser(table: Table, column: str) -> Callable[[str], Value]:
    """A column of numbers with a few words in it has wrong cells, and no categories."""
    if column == "sex":
        return values.sex
    if column == age_column(table):
        return values.age
    cells = [row[column] for row in table.rows if not values.is_missing(row[column])]
    words = [cell for cell in cells if not re.fullmatch(r"[\W\d]*\d([eE][-+]?\d+)?\W*", cell)]
    if column == "diagnosis" and words and all(map(_is_diagnosis, cells)):
        return values.diagnosis
    if _CODED.fullmatch(column) or 2 * len(words) > len(cells):
        return str.strip
    return table.numbers(column)


def _is_diagnosis(cell: str) -> bool:
    with suppress(ValueError):
        return bool(values.diagnosis(cell))
    return False
