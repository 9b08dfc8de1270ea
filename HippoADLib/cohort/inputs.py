"""From the paths that a user names to a list of scans."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from HippoADLib.cohort import values
from HippoADLib.cohort.bids import with_bids_demographics
from HippoADLib.cohort.demographics import age_column, with_demographics
from HippoADLib.cohort.entry import Entry
from HippoADLib.cohort.examinations import downloaded
from HippoADLib.cohort.folders import find_scans, name_of, without_scans
from HippoADLib.cohort.numerals import number
from HippoADLib.cohort.table import TABLE_SUFFIXES, Row, Table, read_table
from HippoADLib.cohort.variables import value_of
from HippoADLib.cohort.walking import scan_in
from HippoADLib.errors import HippoADError
from HippoADLib.imaging.formats import axis_letters

# The columns that an entry holds in fields of their own.
_HELD = ("id", "image", "segmentation", "aligned", "axes", "series")


def list_scans(
    paths: Iterable[Path], segmentation: Path | None = None, covariates: Sequence[str] = ()
) -> list[Entry]:
    """A path that turns out to be no scan is listed too, and fails when its turn comes.

    `covariates` are read from the tables that have them.
    """
    entries = with_bids_demographics([e for path in paths for e in _expand(path, covariates)])
    if segmentation is None:
        return entries
    if len(entries) != 1:
        raise HippoADError(
            f"one segmentation was given for {len(entries)} scans",
            "List them in a table with the columns image and segmentation",
        )
    return [replace(entries[0], segmentation=segmentation)]


def _expand(path: Path, covariates: Sequence[str]) -> list[Entry]:
    if path.suffix.lower() in TABLE_SUFFIXES:
        table = read_table(path)
        table.require("image")
        entries = [entry_of(table, row, image_of(table, row), covariates) for row in table.rows]
        table.raise_problems()
        return entries
    if path.is_dir() and scan_in(path) == path:
        scans = find_scans(path)
        scans += without_scans(path, scans)
        # A folder with one examination is named as a whole.
        if len(scans) > 1 or any(scan.is_file() or downloaded(scan) for scan in scans):
            return [Entry(name_of(scan, path), scan) for scan in scans]
    return [Entry(name_of(scan_in(path)), scan_in(path))]


def image_of(table: Table, row: Row) -> Path:
    return scan_in(_file(table, table.read(row, "image", str, needed=True) or ""))


def entry_of(table: Table, row: Row, image: Path, covariates: Sequence[str]) -> Entry:
    """Its problems are left in the table. A blank covariate is left out of `values`."""
    found = {name: value_of(table, row, name) for name in covariates}
    entry = Entry(
        table.read(row, "id", str) or name_of(image),
        image,
        table.read(row, "segmentation", lambda text: _file(table, text)),
        bool(table.read(row, "aligned", values.yes_or_no)),
        table.read(row, "axes", axis_letters) or "",
        table.read(row, "series", lambda text: int(number(text))),
        {name: value for name, value in found.items() if value is not None},
        has_age_cell=age_column(table) in table,
    )
    entry = with_demographics(entry, table, row, "BIDS" if table.source == "BIDS" else "table")
    return replace(entry, columns=_other_cells(table, row, entry))


def _other_cells(table: Table, row: Row, entry: Entry) -> dict[str, str]:
    """With an age or a sex that could not be used, such as 60-65 or a code."""
    used = {age_column(table): entry.age is not None, "sex": bool(entry.sex)}
    held = {*_HELD, *(name for name in used if used[name] or values.is_missing(row[name]))}
    return {header: row[name] for name, header in table.headers.items() if name not in held}


def _file(table: Table, text: str) -> Path:
    """Paths are relative to the table, and may be written as Windows writes them."""
    return table.path.parent / text.replace("\\", "/")
