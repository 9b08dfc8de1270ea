"""Knowing a study's own table, and putting it into the plain table's columns and words."""

from pathlib import Path

from HippoADLib.cohort import adni, oasis
from HippoADLib.cohort.bids import PARTICIPANTS, with_sessions
from HippoADLib.cohort.table import TABLE_SUFFIXES, Table, read_table
from HippoADLib.errors import UnreadableError


def read_as_plain(path: Path) -> Table:
    """`path` is a table, or a BIDS data set's folder."""
    if path.is_dir():
        path = path / PARTICIPANTS
    elif path.suffix.lower() not in TABLE_SUFFIXES:
        raise UnreadableError("not a cohort table", "Name a .csv, .tsv or .xlsx file", path)
    table = read_table(path)
    if adni.is_clinical(table):
        return adni.from_clinical(table)
    if adni.is_image_search(table):
        return adni.from_image_search(table)
    if path.name == PARTICIPANTS:
        table = with_sessions(table)
    return oasis.from_ratings(table) if oasis.is_rated(table) else table
