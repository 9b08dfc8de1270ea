"""What a comparison tests: the difference between two groups, or the slope along a number."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from HippoADLib.cohort import values
from HippoADLib.cohort.columns import UNITS
from HippoADLib.cohort.table import Table
from HippoADLib.cohort.variables import Value, category, column_named, is_categorical, value_of
from HippoADLib.errors import HippoADError, UsageError

MAX_NAMED = 12
# The earlier of two is the reference.
_DIAGNOSES = ("control", "mci", "dementia")


@dataclass(frozen=True)
class Contrast:
    """`groups` are the reference and then the other, as the column has them; a number has none."""

    column: str
    header: str
    groups: tuple[str, ...]

    @property
    def is_diagnosis(self) -> bool:
        return self.column == "diagnosis" and self.groups == ("control", "dementia")

    @property
    def labels(self) -> list[str]:
        if self.column == "sex":
            return ["male" if float(name) else "female" for name in self.groups]
        return [
            name if any(map(str.isalpha, name)) else f"{self.header} {name}" for name in self.groups
        ]

    @property
    def phrase(self) -> str:
        if self.groups:
            return " minus ".join(reversed(self.labels))
        return (
            f"for each {'year' if UNITS.get(self.column) == 'years' else 'unit'} of {self.header}"
        )


def contrast_in(table: Table, by: str, groups: Sequence[str] = ()) -> Contrast:
    """`groups` choose two of the column's values, the reference first."""
    column, lenient = column_named(table, by), table.unchecked()
    cells = [value for row in table.rows if (value := value_of(lenient, row, column)) is not None]
    known = {
        category(each): each if isinstance(each, str) else category(each) for each in cells[::-1]
    }
    header, names = table.headers[column], sorted(known.values(), key=_rank)
    listed = ", ".join(names[:MAX_NAMED])
    if groups:
        chosen = [next((known[k] for k in _readings(name) if k in known), "") for name in groups]
        if not all(chosen) or len(set(chosen)) != 2 or len(chosen) != 2:
            raise UsageError(f"--groups must be two values of {header}", f"Choose among {listed}")
        return Contrast(column, header, tuple(chosen))
    if column == "diagnosis" and tuple(names) == _DIAGNOSES:
        names.remove("mci")
    if len(names) < 2:
        raise HippoADError(f"nobody differs in {header}", "Name another column", table.path)
    if len(names) > 2 and is_categorical(cells):
        remedy = f"Choose two of {listed} with --groups REFERENCE,OTHER"
        raise HippoADError(f"{header} has {len(names)} groups", remedy, table.path)
    return Contrast(column, header, tuple(names) if len(names) == 2 else ())


def _readings(name: str) -> list[str]:
    found: list[Value] = [name]
    for parse in (values.diagnosis, values.sex):
        with suppress(ValueError):
            found.append(parse(name))
    return [category(each) for each in found]


def _rank(name: str) -> tuple[int, float, str]:
    with suppress(ValueError):
        return 0, float(name), ""
    with suppress(ValueError):
        return 0, _DIAGNOSES.index(values.diagnosis(name)), name
    return 1, 0, category(name)
