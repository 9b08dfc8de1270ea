"""A cohort table: its header, wherever it stands, its rows, and what is wrong with them."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

from HippoADLib.cohort import columns, values
from HippoADLib.cohort.sheets import read_sheets
from HippoADLib.errors import TableError, UnreadableError

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
MAX_TITLE_ROWS = 30
_AS_UTF8 = 'save the table as "CSV UTF-8"'

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Row:
    """`place` is how a message finds it, such as "row 5"."""

    place: str
    cells: Mapping[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")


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

    def __contains__(self, column: str) -> bool:
        return column in self.headers

    def read(
        self, row: Row, column: str, parse: Callable[[str], T], needed: bool = False
    ) -> T | None:
        """None where the cell is blank or wrong. `parse` raises `ValueError` with the remedy."""
        text = row[column]
        if "\ufffd" in text:
            self.complain(row, column, f"has a letter that was not saved as UTF-8: {_AS_UTF8}")
        elif not text or (parse is not str and values.is_missing(text)):
            if needed:
                self.complain(row, column, "is empty")
        else:
            try:
                return parse(text)
            except ValueError as error:
                self.complain(row, column, f'has "{text[:80]}": {error}')
        return None

    def number(self, text: str) -> float:
        return values.number(text, self._decimal_marks or ("," if self.semicolons else "."))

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
        """Those that some cell leaves in no doubt."""
        decimal = re.compile(r"\d+([.,])(?:\d\d?|\d{4,})")
        found = (decimal.fullmatch(cell) for row in self.rows for cell in row.cells.values())
        return "".join({each[1] for each in found if each})


def read_table(path: Path, label: str = "") -> Table:
    """Every cell is kept as text, so 007 stays 007. `label` goes after each row's number."""
    sheets = [(sheet, list(islice(sheet.rows, MAX_TITLE_ROWS))) for sheet in read_sheets(path)]
    known = [[columns.known_count(cells) for cells in top] or [0] for _, top in sheets]
    best = max(map(max, known), default=0)
    if not best:
        raise UnreadableError(
            "no row names the columns, such as id and image",
            f"Name them above the data, and {_AS_UTF8}",
            path,
        )
    likeliest = [index for index, counts in enumerate(known) if max(counts) == best]
    (sheet, top), start = sheets[likeliest[0]], known[likeliest[0]].index(best)
    if len(likeliest) > 1 and not sheet.delimiter:
        raise UnreadableError("more than one sheet holds a cohort", "Keep one of them", path)

    written, names = top[start], columns.name_columns(top[start])
    headers = {name: header for name, header in zip(names, written, strict=True) if name}
    table = Table(path, headers, [], sheet.delimiter == ";")
    for name in columns.ALIASES:
        if names.count(name) > 1:
            raise UnreadableError(f"two columns are named {headers[name]}", "Rename one", path)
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


def _holds_rows(cells: list[str], delimiter: str, columns: int) -> bool:
    """A stray quotation mark makes one cell of the rows that follow it."""
    lines = (line for cell in cells if "\n" in cell for line in cell.split("\n")[1:])
    return any(line.count(delimiter) >= columns - 2 for line in lines)
