"""The tables of ADNI, AIBL, OASIS and BIDS, put into the plain table's columns and words."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from HippoADLib.cohort import values
from HippoADLib.cohort.bids import PARTICIPANTS, with_sessions
from HippoADLib.cohort.table import TABLE_SUFFIXES, Row, Table, read_table
from HippoADLib.errors import UnreadableError

_STAGES = {"1": "control", "2": "mci", "3": "dementia"}
# DXCHANGE says from which stage to which.
_CHANGES = dict(zip("179248356", ["control"] * 3 + ["mci"] * 3 + ["dementia"] * 3, strict=True))
_SEXES = {"1": "M", "2": "F"}


def read_as_plain(path: Path) -> Table:
    """`path` is a table, or a BIDS data set's folder."""
    if path.is_dir():
        path = path / PARTICIPANTS
    elif path.suffix.lower() not in TABLE_SUFFIXES:
        raise UnreadableError("not a cohort table", "Name a .csv, .tsv or .xlsx file", path)
    table = read_table(path)
    if "rid" in table and ("viscode" in table or "viscode2" in table):
        return _adni_or_aibl(table)
    oasis = any(row["id"].casefold().startswith("oas") for row in table.rows)
    if oasis and "cdr" in table and "diagnosis" not in table:
        return _converted(table, "OASIS", {"diagnosis": "cdr"}, partial(_oasis, table))
    return with_sessions(table) if path.name == PARTICIPANTS else table


def _converted(
    table: Table, source: str, origins: dict[str, str], cells: Callable[[Row], dict[str, str]]
) -> Table:
    """`origins` are the columns that each new one was made from, for messages."""
    rows = [Row(row.place, {**row.cells, **cells(row)}) for row in table.rows]
    filled = {name: name for row in rows for name, cell in row.cells.items() if cell}
    named = {name: table.headers[origin] for name, origin in origins.items()}
    return replace(table, headers=filled | table.headers | named, rows=rows, source=source)


def _oasis(table: Table, row: Row) -> dict[str, str]:
    rating = table.read(row, "cdr", table.numbers("cdr"))
    return {"diagnosis": "" if rating is None else "dementia" if rating > 0 else "control"}


def _adni_or_aibl(table: Table) -> Table:
    merged = table.headers.get("diagnosis", "").casefold() == "dx"
    source = "ADNI" if merged or "viscode2" in table or "ptid" in table else "AIBL"
    visit = "viscode2" if "viscode2" in table else "viscode"
    coded = [name for name in ("diagnosis", "dxcurren", "dxchange") if name in table]
    if not coded:
        raise UnreadableError(
            f"this {source} table has no diagnosis",
            "Name ADNIMERGE, DXSUM or AIBL's pdxconv file",
            table.path,
        )
    people = {} if merged else _beside(table, "ptdemog")
    examined = {} if "date" in table else _beside(table, "cdr")

    def cells(row: Row) -> dict[str, str]:
        rid = _whole(row["rid"])
        own = people.get(rid, {}) | {name: cell for name, cell in row.cells.items() if _given(cell)}
        stages = ((_CHANGES if n == "dxchange" else _STAGES).get(_whole(row[n])) for n in coded)
        day = own.get("date") or examined.get(rid, {}).get("date", "")
        return dict.fromkeys(row.cells, "") | own | {
            "id": own.get("ptid") or (rid and f"{source}_{rid}"),
            "visit": row[visit],
            "diagnosis": next(filter(None, stages), "") or _in_words(own.get("diagnosis", "")),
            "sex": _SEXES.get(_whole(own.get("sex", "")), own.get("sex", "")),
            "age": own.get("age") or _years(own.get("ptdobyy") or own.get("ptdob", ""), day),
        }  # fmt: skip

    origins = {"id": "ptid" if "ptid" in table else "rid", "visit": visit, "diagnosis": coded[0]}
    return _converted(table, source, origins, cells)


def _in_words(cell: str) -> str:
    """Older exports say "MCI to Dementia". A number that is no stage says nothing."""
    return "" if _whole(cell).isdecimal() else cell.rpartition(" to ")[2]


def _beside(table: Table, word: str) -> dict[str, dict[str, str]]:
    """For each RID, the first filled cells in the export's file that has `word` in its name."""
    found: dict[str, dict[str, str]] = {}
    for file in sorted(table.path.parent.iterdir()):
        named = word in file.name.casefold() and not file.name.startswith((".", "~"))
        if named and file.suffix.lower() in (".csv", ".xlsx"):
            rows = sorted(read_table(file).rows, key=lambda row: row["viscode"] == "bl")
            for row in rows:
                cells = {name: cell for name, cell in row.cells.items() if _given(cell)}
                found.setdefault(_whole(row["rid"]), {}).update(cells)
    kept = ("sex", "education", "ptdob", "ptdobyy") if word == "ptdemog" else ("date",)
    return {rid: {n: cells[n] for n in kept if n in cells} for rid, cells in found.items()}


def _given(cell: str) -> bool:
    return not values.is_missing(cell) and _whole(cell) not in ("-4", "-1")


def _whole(cell: str) -> str:
    return re.sub(r"^0+(?=\d)|[.,]0+$", "", cell)


def _years(born: str, day: str) -> str:
    """The exports give only the year of birth."""
    first, last = (re.search(r"\d{4}", text) for text in (born, day))
    return str(int(last[0]) - int(first[0])) if first and last else ""
