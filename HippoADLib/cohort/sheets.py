"""The cells of a .csv, .tsv or .xlsx file, as text."""

import csv
import datetime
import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from HippoADLib.errors import UnreadableError, damaged, reading

# ADNIMERGE has 17,000 rows and 2 million cells in 10 MB, and the UK Biobank 100,000 scans.
MAX_ROWS = 200_000
MAX_CELLS = 10_000_000
MAX_BYTES = 100 * 2**20
# A workbook is read ten times as slowly as text. A cell takes up to four tags of its XML.
MAX_WORKBOOK_CELLS, TAGS_PER_CELL = 2_000_000, 4
# The size of a worksheet. Blank lines and empty cells count.
MAX_LINES, MAX_COLUMNS = 2**20, 2**14
# Excel's three, and one that every byte fits, so that a note in another script stops no study.
ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]
DELIMITERS = ",;\t|"
_ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError)
# openpyxl has no error of its own for a part that is missing or holds something else.
_WORKBOOK_DAMAGE = (*_ZIP_DAMAGE, SyntaxError, LookupError, ValueError, TypeError)


@dataclass(frozen=True)
class Sheet:
    """One way to read the file: a worksheet with its `title`, or the text cut at `delimiter`."""

    rows: Iterator[list[str]]
    delimiter: str = ""
    title: str = ""


def read_sheets(path: Path) -> list[Sheet]:
    with reading(path):
        size = path.stat().st_size
    _check_size(size, path)
    with reading(path):
        content = path.read_bytes()
    if path.suffix.lower() == ".xlsx":
        return _worksheets(content, path)

    import charset_normalizer

    text = str(
        charset_normalizer.from_bytes(
            content, cp_isolation=ENCODINGS, threshold=float("inf")
        ).best()
    ).rstrip(f" \r\n{DELIMITERS}")
    _check_lines(max(map(text.count, "\r\n")), path)
    _check_cells(max(map(text.count, DELIMITERS)), MAX_CELLS, path)
    return [Sheet(_cleaned(_cut(text, mark, path), path), mark) for mark in DELIMITERS]


def _cut(text: str, delimiter: str, path: Path) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline=None)
    try:
        yield from csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    except csv.Error as error:
        raise damaged(path) from error


def _worksheets(content: bytes, path: Path) -> list[Sheet]:
    import openpyxl

    with reading(path, *_ZIP_DAMAGE):
        archive = zipfile.ZipFile(io.BytesIO(content))
    _check_size(sum(part.file_size for part in archive.infolist()), path)
    with reading(path, *_ZIP_DAMAGE):
        tags = sum(archive.read(part).count(b"<") for part in archive.infolist())
    _check_cells(tags // TAGS_PER_CELL, MAX_WORKBOOK_CELLS, path)
    # It warns of the styles and extensions that it skips.
    with reading(path, *_WORKBOOK_DAMAGE), warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    return [
        Sheet(_cleaned(_cells(sheet, path), path), title=sheet.title)
        for sheet in book.worksheets
        if sheet.sheet_state == "visible"
    ]


def _cells(sheet: Any, path: Path) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs claim a million rows, or one
    rows, lines, cells = sheet.iter_rows(), 0, 0
    while True:
        with reading(path, *_WORKBOOK_DAMAGE), warnings.catch_warnings(action="ignore"):
            row = next(rows, None)
        if row is None:
            return
        lines, cells = lines + 1, cells + len(row)
        _check_lines(lines, path)
        _check_cells(cells // 2, MAX_WORKBOOK_CELLS, path)  # with the empty ones, which are quick
        yield [_as_shown(cell) for cell in row]


def _as_shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime.datetime):
        return value.date().isoformat()
    if isinstance(value, int | float) and not isinstance(value, bool) and value % 1 == 0:
        zeros = re.fullmatch("0+", cell.number_format)  # how a spreadsheet keeps 007
        return str(int(value)).zfill(len(zeros[0]) if zeros else 0)
    return "" if value is None else str(value)


def _cleaned(rows: Iterable[list[str]], path: Path) -> Iterator[list[str]]:
    filled = 0
    for row in rows:
        cells = [_unquoted(cell) if '"' in cell else cell.strip() for cell in row]
        filled += any(cells)
        if filled > MAX_ROWS + 1:
            raise UnreadableError(f"the table has more than {MAX_ROWS:,} rows", "Split it", path)
        if len(cells) > MAX_COLUMNS:
            cause = f"the table has more than {MAX_COLUMNS:,} columns"
            raise UnreadableError(cause, "Remove the unused ones", path)
        yield cells


def _unquoted(cell: str) -> str:
    """Quotes are how a spreadsheet protects 007, and how Windows copies a path."""
    return re.sub(r'^=?"(.*)"$', r"\1", cell.strip()).strip()


def _check_size(size: int, path: Path) -> None:
    if size > MAX_BYTES:
        raise UnreadableError(
            f"the table holds more than {MAX_BYTES >> 20} MB", "Remove the unused columns", path
        )


def _check_lines(lines: int, path: Path) -> None:
    if lines > MAX_LINES:
        cause = f"the table has more than {MAX_LINES:,} lines"
        raise UnreadableError(cause, "Remove the blank ones, or split it", path)


def _check_cells(cells: int, limit: int, path: Path) -> None:
    if cells > limit:
        cause = f"the table has more than {limit:,} cells"
        raise UnreadableError(cause, "Remove the unused columns", path)
