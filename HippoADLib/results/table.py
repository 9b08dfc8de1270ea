"""results.csv: a row for each scan."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from HippoADLib.results import files
from HippoADLib.results.result import Result
from HippoADLib.results.summaries import write_summary

COLUMNS = (
    "id", "input", "status", "message", "left_mm3", "right_mm3", "score", "model",
    "left_normalised_mm3", "right_normalised_mm3", "asymmetry_percent", "head_size_factor",
    "segmentation_source", "name",
)  # fmt: skip


def write_table(results: Sequence[Result], out: Path) -> None:
    rows = [_row(result) for result in results]
    text = io.StringIO()
    writer = csv.DictWriter(
        text, list(dict.fromkeys([*COLUMNS, *(name for row in rows for name in row)]))
    )
    writer.writeheader()
    writer.writerows({name: _inert(cell) for name, cell in row.items()} for row in rows)
    write_summary(out / files.TABLE, text.getvalue().encode(errors="replace"))


def _row(result: Result) -> dict[str, object]:
    row: dict[str, object] = {name: getattr(result, name) for name in COLUMNS[:4]}
    for number, prediction in enumerate(result.predictions, 1):
        ending, model = "" if number == 1 else f"_{number}", prediction["model"]
        row[f"score{ending}"] = prediction["score"]
        row[f"model{ending}"] = model["name"] + (" (simulated data)" if model["simulated"] else "")
    return {
        **row,
        **result.measurements,
        "segmentation_source": result.segmentation.get("source"),
        "name": result.name,
    }


def _inert(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) else cell
