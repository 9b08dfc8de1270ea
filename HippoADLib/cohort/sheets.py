"""The cells of a .csv, .tsv or .xlsx file, as text."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from HippoADLib.errors import UnreadableError, reading

# ADNIMERGE has 17,000 rows in 10 MB, and the UK Biobank 100,000 scans.
MAX_ROWS = 200_000
MAX_BYTES = 100 * 2**20
MAX_COLUMNS = 2000


@dataclass(frozen=True)
class Sheet:
    """One way to read the file: a worksheet, or the text cut at one delimiter."""

    rows: Iterator[list[str]]
    delimiter: str = ""


def read_sheets(path: Path) -> list[Sheet]:
    with reading(path, zipfile.BadZipFile, SyntaxError, LookupError, ValueError):
        _check_size(path.stat().st_size, path)
        if path.suffix.lower() == ".xlsx":
            return _worksheets(path)
        # A stray byte in a column of notes must not stop a study. Cells that are used are checked.
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    return [Sheet(_cleaned(_cut(text, mark, path), path), mark) for mark in ",;\t|"]


def _cut(text: str, delimiter: str, path: Path) -> Iterator[list[str]]:
    with reading(path, csv.Error, UnicodeDecodeError):
        yield from csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)


def _worksheets(path: Path) -> list[Sheet]:
    import openpyxl

    content = io.BytesIO(path.read_bytes())
    _check_size(sum(part.file_size for part in zipfile.ZipFile(content).infolist()), path)
    with warnings.catch_warnings(action="ignore"):  # of styles and extensions that it skips
        book = openpyxl.load_workbook(content, read_only=True, data_only=True)
    return [Sheet(_cleaned(_cells(sheet, path), path)) for sheet in book.worksheets]


def _cells(sheet: Any, path: Path) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs claim a million rows, or one
    with reading(path, zipfile.BadZipFile, SyntaxError, LookupError, ValueError):
        for row in sheet.iter_rows():
            yield [_as_shown(cell) for cell in islice(row, MAX_COLUMNS)]


def _as_shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime.datetime):
        return value.date().isoformat()
    if isinstance(value, int | float) and not isinstance(value, bool) and value == int(value):
        zeros = re.fullmatch("0+", cell.number_format)  # how a spreadsheet keeps 007
        return str(int(value)).zfill(len(zeros[0]) if zeros else 0)
    return "" if value is None else str(value)


def _cleaned(rows: Iterable[list[str]], path: Path) -> Iterator[list[str]]:
    filled = 0
    for row in rows:
        # ="007" and a path in quotes are how spreadsheets and Windows protect text.
        cells = [re.sub(r'^=?"(.*)"$', r"\1", cell.strip()).strip() for cell in row]
        filled += any(cells)
        if filled > MAX_ROWS + 1:
            raise UnreadableError(f"the table has more than {MAX_ROWS:,} rows", "Split it", path)
        yield cells


def _check_size(size: int, path: Path) -> None:
    if size > MAX_BYTES:
        raise UnreadableError(
            f"the table holds more than {MAX_BYTES >> 20} MB", "Remove the unused columns", path
        )
