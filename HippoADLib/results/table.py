"""results.csv, and the other tables that HippoAD writes."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from HippoADLib.errors import reading
from HippoADLib.results import files
from HippoADLib.results.card import labelled_name
from HippoADLib.results.result import RISK_YEARS, Result, read_result

COLUMNS = (
    "id", "input", "status", "message", "left_mm3", "right_mm3", "score", "model",
    "left_normalised_mm3", "right_normalised_mm3", "asymmetry_percent", "head_size_factor",
    "segmentation_source", "name",
)  # fmt: skip
_RISKS = [f"risk_{years}y" for years in RISK_YEARS]


def results_table(results: Sequence[Result]) -> bytes:
    return csv_bytes([as_row(result) for result in results], COLUMNS)


def read_rows(out: Path) -> list[dict[str, Any]]:
    """Those of a run's results.csv or, if it was stopped before that, of the results it left."""
    if (out / files.TABLE).exists():
        with reading(out / files.TABLE, csv.Error, UnicodeDecodeError):
            lines = io.StringIO((out / files.TABLE).read_text(encoding="utf-8-sig"))
            return [{name: row[name] for name in COLUMNS} for row in csv.DictReader(lines)]
    folders = [path.parent for path in sorted(out.glob(f"[!.]*/{files.RESULT}"))]
    return [as_row(read_result(folder)) for folder in folders or [out]]


def csv_bytes(rows: Sequence[Mapping[str, object]], first: Sequence[str] = ()) -> bytes:
    """`first` are columns that lead, and are there even if no row has them."""
    text = io.StringIO()
    writer = csv.DictWriter(
        text, list(dict.fromkeys([*first, *(name for row in rows for name in row)]))
    )
    writer.writeheader()
    writer.writerows({name: _inert(cell) for name, cell in row.items()} for row in rows)
    return text.getvalue().encode(errors="replace")


def risks_in(prediction: Mapping[str, Any]) -> dict[str, float | None]:
    return {name: prediction[name] for name in _RISKS if name in prediction}


def as_row(result: Result) -> dict[str, object]:
    row: dict[str, object] = {name: getattr(result, name) for name in COLUMNS[:4]}
    for number, prediction in enumerate(result.predictions, 1):
        ending, model = "" if number == 1 else f"_{number}", prediction["model"]
        row[f"score{ending}"] = prediction["score"]
        row[f"model{ending}"] = labelled_name(model)
        row |= {name + ending: risk for name, risk in risks_in(prediction).items()}
    return {
        **row,
        **result.measurements,
        "segmentation_source": result.segmentation.get("source"),
        "name": result.name,
    }


def _inert(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) else cell
