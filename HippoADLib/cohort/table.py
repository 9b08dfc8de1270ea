"""A cohort table: its header, wherever it stands, its rows, and what is wrong with them."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

from HippoADLib.cohort import columns, numerals, values
from HippoADLib.cohort.sheets import Sheet, read_sheets
from HippoADLib.errors import TableError, UnreadableError

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
MAX_TITLE_ROWS = 30
# Enough to show which decimal mark a table uses.
SAMPLED_ROWS = 200
_SUPERSEDED = re.compile(r"(?<![a-z])(old|backup|copy|previous|archived?)(?![a-z])", re.IGNORECASE)

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Row:
    """`place` is how a message finds it, such as "row 5"."""

    place: str
    cells: Mapping[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def with_cells(self, **cells: str) -> "Row":
        return Row(self.place, {**self.cells, **cells})


@dataclass(eq=False)
class Table:
    """`headers` has each column's name here, and as it was written.

    `source` names the study that exported it. Such a table has visits that are of no use, and
    they are left out by rule where a plain table's would be errors.
    """

    path: Path
    headers: dict[str, str]
    rows: list[Row]
    semicolons: bool = False
    source: str = ""
    problems: dict[str, None] = field(default_factory=dict)
    _parsers: dict[str, numerals.Parser] = field(default_factory=dict, init=False)

    def __contains__(self, column: str) -> bool:
        return column in self.headers

    def read(
        self, row: Row, column: str, parse: Callable[[str], T], needed: bool = False
    ) -> T | None:
        """None where the cell is blank or wrong. `parse` raises `ValueError` with the remedy."""
        text = row[column]
        if not text or (parse is not str and values.is_missing(text)):
            if needed:
                self.complain(row, column, "is empty")
        else:
            try:
                return parse(text)
            except ValueError as error:
                self.complain(row, column, f'has "{text[:80]}": {error}')
        return None

    def numbers(self, column: str) -> numerals.Parser:
        """How to read a number in this column, as its own cells and its unit show."""
        if column not in self._parsers:
            cells = [row[column] for row in self.rows]
            unit = columns.UNITS.get(column, "")
            self._parsers[column] = numerals.column_parser(cells, self._decimal_marks, unit)
        return self._parsers[column]

    def unchecked(self) -> "Table":
        """The same table, for reading cells whose problems do not count."""
        return Table(self.path, self.headers, self.rows, self.semicolons, self.source)

    def complain(self, row: Row, column: str, problem: str) -> None:
        self.problems[f"{row.place}, column {self.headers.get(column, column)}, {problem}"] = None

    def require(self, *names: str) -> None:
        if missing := [name for name in names if name not in self]:
            raise UnreadableError(
                f"the table has no column named {' or '.join(missing)}",
                f"Add it; the columns are {', '.join(list(self.headers.values())[:30])}",
                self.path,
            )

    def raise_problems(self) -> None:
        if self.problems:
            raise TableError(list(self.problems), self.path)

    @cached_property
    def _decimal_marks(self) -> str:
        cells = (cell for row in self.rows[:SAMPLED_ROWS] for cell in row.cells.values())
        return numerals.decimal_marks(cells) or ("," if self.semicolons else ".")


@dataclass(frozen=True)
class _Start:
    """A sheet's first rows, of which the one at `header` names most of the `known` columns."""

    sheet: Sheet
    rows: list[list[str]]
    header: int
    known: int

    @classmethod
    def of(cls, sheet: Sheet) -> "_Start":
        rows = list(islice(sheet.rows, MAX_TITLE_ROWS))
        counts = [columns.known_count(cells) for cells in rows] or [0]
        return cls(sheet, rows, counts.index(max(counts)), max(counts))


def read_table(path: Path, label: str = "") -> Table:
    """Every cell is kept as text, so 007 stays 007. `label` goes after each row's number."""
    found = _cohort_among([_Start.of(sheet) for sheet in read_sheets(path)], path)
    sheet, top, start = found.sheet, found.rows, found.header
    written, names = top[start], columns.name_columns(top[start])
    for name in columns.ALIASES:
        if names.count(name) > 1:
            cause = f"two columns are named {written[names.index(name)]}"
            raise UnreadableError(cause, "Rename one", path)
    names = columns.numbered(names)
    headers = dict(zip(names, columns.numbered(written), strict=True))
    table = Table(path, {n: text for n, text in headers.items() if n}, [], sheet.delimiter == ";")
    for number, cells in enumerate(chain(top[start + 1 :], sheet.rows), start + 2):
        place = f"row {number}{label}"
        if sheet.delimiter and _holds_rows(cells, sheet.delimiter, len(names)):
            table.problems[f"{place} has a quotation mark that is not closed"] = None
        elif sheet.delimiter and any(cells[len(names) :]):
            table.problems[f"{place} has more cells than there are columns"] = None
        elif any(cells) and cells != written:
            table.rows.append(Row(place, dict(zip(names, cells, strict=False))))
    if not table.rows and not table.problems:
        raise UnreadableError("the table lists no scans", "Add a row for each scan", path)
    return table


def _cohort_among(starts: Sequence[_Start], path: Path) -> _Start:
    """Of a text, the best way to cut it. Of a workbook, the first sheet that holds a cohort."""
    best = max(starts, key=lambda start: start.known, default=None)
    if best is None or not best.known:
        raise UnreadableError(
            "no row names the columns, such as id and image", "Name them above the data", path
        )
    if best.sheet.delimiter:
        return best
    # One known word may stand on a sheet of notes.
    cohorts = [start for start in starts if start.known >= min(best.known, 2)]
    first, *later = [c for c in cohorts if not _SUPERSEDED.search(c.sheet.title)] or cohorts
    if rival := next((start for start in later if start.known >= first.known), None):
        raise UnreadableError(
            f'more than one sheet holds a cohort: "{first.sheet.title}" and "{rival.sheet.title}"',
            "Delete or hide one of them",
            path,
        )
    return first


def _holds_rows(cells: list[str], delimiter: str, columns: int) -> bool:
    """A stray quotation mark makes one cell of the rows that follow it."""
    lines = (line for cell in cells if "\n" in cell for line in cell.split("\n")[1:])
    return any(line.count(delimiter) >= columns - 2 for line in lines)
