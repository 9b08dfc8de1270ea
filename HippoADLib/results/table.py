"""results.csv, and the other tables that HippoAD writes."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from HippoADLib.catalogue import measurements
from HippoADLib.errors import damaged, reading
from HippoADLib.results import estimates, review
from HippoADLib.results.card import labelled_name
from HippoADLib.results.result import RISK_YEARS, Result

_STATUS = ("id", "input", "status", "message")
_RISKS = [f"risk_{years}y" for years in RISK_YEARS]
_OF_A_MODEL = re.compile(rf"(score|model|gap|{'|'.join(_RISKS)})(_\d+)?")
_FORMULA_STARTS = tuple("=+-@")
_NEGATIVE_NUMBER = re.compile(r"-\d*[.,]?\d+([eE][-+]?\d+)?")


def standard_columns() -> list[str]:
    """Those that every results.csv has, in order."""
    measured = list(measurements.columns())
    headlines = [column for column in measured if column.measurement.headline]
    others = [column for column in measured if column not in headlines]
    return [
        *_STATUS,
        *(column.name for column in headlines),
        *("score", "model", "age", "sex"),
        *_rank_columns(headlines),
        *(column.name for column in others),
        *_rank_columns(others),
        *("segmentation_source", "segmenter", "corrected", "norms", "series", "name"),
        review.COLUMN,
    ]


def _rank_columns(columns: Sequence[measurements.Column]) -> list[str]:
    normed = (column for column in columns if column.measurement.norm)
    return [name for column in normed for name in (column.z, column.percentile)]


def results_table(rows: Sequence[Mapping[str, object]]) -> bytes:
    """The models' further columns follow the standard ones, and the input table's come last."""
    of_models = (name for row in rows for name in row if _OF_A_MODEL.fullmatch(name))
    return csv_bytes(rows, [*standard_columns(), *of_models])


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
        if estimates.is_estimate(prediction):
            row[f"gap{ending}"] = estimates.gap(prediction, result.person)
        row |= {name + ending: risk for name, risk in risks_in(prediction).items()}
    return {
        **row,
        **result.measurements,
        "age": result.person.get("age"),
        "sex": result.person.get("sex"),
        "series": result.geometry.get("series"),
        "segmentation_source": result.segmentation.get("source"),
        "segmenter": result.segmentation.get("segmenter"),
        "corrected": "yes" if result.segmentation.get("corrected") else "",
        "norms": result.norms.get("card", {}).get("name"),
        "name": result.name,
        **_own_columns(result),
    }


def _own_columns(result: Result) -> dict[str, str]:
    """The input table's. One that has a name of ours gets `input_` before it."""
    ours = standard_columns() if result.columns else []
    return {
        f"input_{name}" if name in ours or _OF_A_MODEL.fullmatch(name) else name: cell
        for name, cell in result.columns.items()
    }


def _inert(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    if not isinstance(cell, str) or _NEGATIVE_NUMBER.fullmatch(cell):
        return cell
    return f"'{cell}" if cell.lstrip().startswith(_FORMULA_STARTS) else cell


def _as_typed(cell: str) -> str:
    return cell[1:] if _inert(cell[1:]) == cell else cell
