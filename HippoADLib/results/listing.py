"""Which scans an output folder holds, and in which order.

Each result folder has its own figures. The table adds the order, and the scans that failed.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from HippoADLib.errors import UnreadableError
from HippoADLib.results import files, review
from HippoADLib.results.result import Result, read_result
from HippoADLib.results.summaries import write_summaries
from HippoADLib.results.table import as_row, read_table, results_table, standard_columns


def folder_results(out: Path, latest: Sequence[Result] = ()) -> list[Result]:
    """Every scan's. Those of the `latest` run take its order, among the places that they had."""
    rows, inputs = _listed(out), {result.input for result in latest}
    found = {
        row["id"]: _failed(row)
        for row in rows
        if row["status"] == "failed" and row["input"] not in inputs
    }
    own = {result.id: result for result in latest}
    folders = (path.parent for path in sorted(out.glob(f"[!.]*/{files.RESULT}")))
    found |= {folder.name: _stored(folder) for folder in folders if folder.name not in own}
    order, in_turn = dict.fromkeys([*(row["id"] for row in rows), *found, *own]), iter(latest)
    return [
        next(in_turn) if name in own else found[name]
        for name in order
        if name in own or name in found
    ]


def read_rows(out: Path) -> list[dict[str, Any]]:
    """Those of results.csv or, if a run was stopped before that, of the results that it left."""
    if (out / files.TABLE).exists():
        return with_reviews(out, read_table(out / files.TABLE))
    return with_reviews(out, map(as_row, folder_results(out) or [read_result(out)]))


def folder_row(folder: Path) -> dict[str, Any]:
    return with_reviews(folder.parent, [as_row(_stored(folder))])[0]


def with_reviews(out: Path, rows: Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
    return [{**row, review.COLUMN: review.read_review(out / Path(row["id"]).name)} for row in rows]


def list_reviews(out: Path) -> None:
    """Bring the verdicts into results.csv. While a run has withdrawn it, that run will."""
    if (out / files.TABLE).exists():
        write_summaries(out, {files.TABLE: results_table(read_rows(out))})


def failed_inputs(out: Path) -> dict[str, str]:
    return {row["id"]: row["input"] for row in _listed(out) if row["status"] == "failed"}


def withdraw_table(out: Path) -> None:
    """While a run changes the results, an old table must not pass for a current one."""
    if (out / files.TABLE).exists():
        (out / files.TABLE).replace(out / files.WITHDRAWN_TABLE)
    (out / files.CONTACT_SHEET).unlink(missing_ok=True)


def _listed(out: Path) -> list[dict[str, str]]:
    tables = (out / name for name in (files.TABLE, files.WITHDRAWN_TABLE))
    return next((read_table(path) for path in tables if path.exists()), [])


def _failed(row: dict[str, str]) -> Result:
    """A scan that failed has no folder, so its row is all that is known of it."""
    person = {name: row[name] for name in ("age", "sex") if row[name]}
    own = {name: cell for name, cell in row.items() if cell and name not in standard_columns()}
    texts = (row["message"], row["name"])
    return Result(row["id"], row["input"], "failed", *texts, person=person, columns=own)


def _stored(folder: Path) -> Result:
    """Under its folder's name, which a user may have changed."""
    try:
        return replace(read_result(folder), id=folder.name)
    except UnreadableError as error:
        return Result(folder.name, "", "failed", str(error))
