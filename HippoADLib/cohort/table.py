"""Reading a cohort table."""

import csv
from pathlib import Path

from HippoADLib.cohort.entry import Entry
from HippoADLib.errors import HippoADError, UnreadableError
from HippoADLib.imaging.reading import reading

TABLE_SUFFIXES = (".csv", ".tsv")
_YES, _NO = ("1", "true", "yes", "y"), ("", "0", "false", "no", "n")
_CLASSES = {"control": 0, "cn": 0, "dementia": 1, "ad": 1}


def read_table(path: Path) -> list[Entry]:
    """Paths in the table are relative to it. Every cell is kept as text, so 007 stays 007."""
    with reading(path, also=(csv.Error,)):
        try:
            lines = path.read_text(encoding="utf-8-sig").strip().splitlines(keepends=True) or [""]
        except UnicodeDecodeError as error:
            raise UnreadableError(
                "the table is not UTF-8", 'Save it as "CSV UTF-8"', path
            ) from error
        rows = [
            [cell.strip() for cell in row]
            for row in csv.reader(lines, delimiter=max(",;\t", key=lines[0].count))
        ]
    header = [name.lower() for name in rows[0]]
    if "image" not in header:
        raise UnreadableError(
            "the table has no column named image", "Name the columns in its first row", path
        )
    entries = [
        _entry(dict(zip(header, row, strict=False)), f"row {number}", path)
        for number, row in enumerate(rows[1:], 2)
        if any(row)
    ]
    if not entries:
        raise UnreadableError("the table lists no scans", "Add a row for each scan", path)
    return entries


def _entry(cells: dict[str, str], row: str, table: Path) -> Entry:
    def file(column: str) -> Path:
        return table.parent / cells[column].replace("\\", "/")

    if not cells.get("image"):
        raise UnreadableError(f"{row} has no image", "Fill it in, or delete the row", table)
    aligned = cells.get("aligned", "").lower()
    if aligned not in _YES + _NO:
        raise UnreadableError(
            f'{row} has "{cells["aligned"]}" under aligned', "Write yes or no", table
        )
    segmentation = file("segmentation") if cells.get("segmentation") else None
    return Entry(
        cells.get("id", ""),
        file("image"),
        segmentation,
        aligned in _YES,
        cells.get("diagnosis", ""),
    )


def diagnosis_class(entry: Entry) -> int:
    """0 for a control, 1 for dementia."""
    if entry.diagnosis.lower() not in _CLASSES:
        raise HippoADError(
            f'the diagnosis of {entry.name} is "{entry.diagnosis}"', "Write control or dementia"
        )
    return _CLASSES[entry.diagnosis.lower()]
