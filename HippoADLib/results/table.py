"""results.csv, and the other tables that HippoAD writes."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from HippoADLib.catalogue import measurements
from HippoADLib.errors import damaged, reading
from HippoADLib.results import review
from HippoADLib.results.card import labelled_name
from HippoADLib.results.result import RISK_YEARS, Result

_STATUS = ("id", "input", "status", "message")
_RISKS = [f"risk_{years}y" for years in RISK_YEARS]
_FORMULA_STARTS = tuple("=+-@")


def standard_columns() -> list[str]:
    """Those that every results.csv has, in order."""
    measured = list(measurements.columns())
    return [
        *_STATUS,
        *(column.name for column in measured if column.measurement.headline),
        *("score", "model"),
        *(column.name for column in measured if not column.measurement.headline),
        *("segmentation_source", "segmenter", "corrected", "name", review.COLUMN),
    ]


def results_table(rows: Sequence[Mapping[str, object]]) -> bytes:
    return csv_bytes(rows, standard_columns())


def read_table(path: Path) -> list[dict[str, str]]:
    """Every column of a results.csv. A standard one that an older table lacks is blank."""
    with reading(path, csv.Error, UnicodeDecodeError):
        text = path.read_text(encoding="utf-8-sig")
        table = csv.DictReader(io.StringIO(text), restval="")
        rows, names = list(table), table.fieldnames or ()
    if not set(_STATUS) <= set(names):
        raise damaged(path)
    blank = dict.fromkeys(standard_columns(), "")
    return [blank | {name: _as_typed(row[name]) for name in names} for row in rows]


def csv_bytes(rows: Sequence[Mapping[str, object]], first: Sequence[str] = ()) -> bytes:
    """`first` are columns that lead, and are there even if no row has them."""
    text = io.StringIO()
    names = list(dict.fromkeys([*first, *(name for row in rows for name in row)]))
    lines: list[Sequence[object]] = [names, *([row.get(name) for name in names] for row in rows)]
    csv.writer(text).writerows(map(_inert, line) for line in lines)
    return text.getvalue().encode(errors="replace")


def risks_in(prediction: Mapping[str, Any]) -> dict[str, float | None]:
    return {name: prediction[name] for name in _RISKS if name in prediction}


def as_row(result: Result) -> dict[str, object]:
    row: dict[str, object] = {name: getattr(result, name) for name in _STATUS}
    for number, prediction in enumerate(result.predictions, 1):
        ending, model = "" if number == 1 else f"_{number}", prediction["model"]
        row[f"score{ending}"] = prediction["score"]
        row[f"model{ending}"] = labelled_name(model)
        row |= {name + ending: risk for name, risk in risks_in(prediction).items()}
    return {
        **row,
        **result.measurements,
        "segmentation_source": result.segmentation.get("source"),
        "segmenter": result.segmentation.get("segmenter"),
        "corrected": "yes" if result.segmentation.get("corrected") else "",
        "name": result.name,
    }


def _inert(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    runs = isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS)
    return f"'{cell}" if runs else cell


def _as_typed(cell: str) -> str:
    return cell[1:] if _inert(cell[1:]) == cell else cell
