"""change.csv, and the words for a person's change. docs/change.md describes both."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from HippoADLib.catalogue.measurements import SIDES
from HippoADLib.results import files
from HippoADLib.results.folder import stored_result
from HippoADLib.results.result import Result
from HippoADLib.results.table import csv_bytes

# The surface's arrays, positive where it has moved outward.
CHANGE_MM, CHANGE_MM_PER_YEAR = "change_mm", "change_mm_per_year"
PARTS = ("head", "body", "tail")
_RATES = ("percent", "percent_per_year")
COLUMNS = (
    *("person", "status", "message", "years", "beyond_noise"),
    *(f"{side}_{rate}" for rate in _RATES for side in SIDES),
    *(f"{side}_{name}" for name in ("noise_percent", "slope_percent_per_year") for side in SIDES),
    *(f"{side}_{part}_{rate}" for side in SIDES for part in PARTS for rate in _RATES),
    *(f"{side}_{end}_mm3" for side in SIDES for end in ("first", "last")),
    *("visits", "drift_percent", "age", "sex", "folder"),
)


def read_changes(out: Path) -> list[Result]:
    """Each person's in an output folder of `hippoad change`, by the name of their folder."""
    folders = (path.parent for path in (out / files.PEOPLE).glob(f"[!.]*/{files.RESULT}"))
    return [result for folder in sorted(folders) if (result := stored_result(folder))]


def change_table(results: Sequence[Result]) -> bytes:
    return csv_bytes([_row(result) for result in results], COLUMNS)


def beyond_noise(result: Result, sides: Sequence[str] = SIDES) -> bool:
    """Whether any of these sides has changed by more than its limit."""
    figures = result.measurements
    return any(
        abs(figures.get(f"{side}_percent") or 0) > (figures.get(f"{side}_noise_percent") or 0)
        for side in sides
    )


def measured_sides(result: Result) -> list[str]:
    return [side for side in SIDES if f"{side}_percent" in result.measurements]


def signed(percent: float | None) -> str:
    return "" if percent is None else f"{round(percent, 1) + 0:+.1f}%"


def side_sentence(result: Result, side: str) -> str:
    change, rate, limit = (
        result.measurements[f"{side}_{name}"] for name in (*_RATES, "noise_percent")
    )
    yearly = "" if rate is None else f" ({signed(rate)} a year)"
    verdict = "beyond" if beyond_noise(result, [side]) else "within"
    return f"{side.capitalize()} {signed(change)}{yearly}, {verdict} the noise of {limit:.1f}%."


def sentences(result: Result) -> list[str]:
    figures = result.measurements
    span = f"{figures['visits']:.0f} visits over {figures['years']:.2f} years."
    return [span, *(side_sentence(result, side) for side in measured_sides(result))]


def figures_table(result: Result) -> list[list[str]]:
    """With its header: a row for the whole and for each part, and two columns for each side."""
    sides, figures = measured_sides(result), result.measurements
    stems = {"Hippocampus": "", **{part.capitalize(): f"_{part}" for part in PARTS}}
    rows = [
        [label, *(signed(figures.get(f"{side}{stem}_{rate}")) for side in sides for rate in _RATES)]
        for label, stem in stems.items()
    ]
    slopes = (signed(figures.get(f"{side}_slope_percent_per_year")) for side in sides)
    rows.append(["Slope of all visits", *(cell for slope in slopes for cell in ("", slope))])
    header = ["", *(cell for side in sides for cell in (side.capitalize(), "a year"))]
    return [header, *(row for row in rows if any(row[1:]))]


def volumes_by_age(result: Result, side: str) -> list[tuple[float, float]]:
    return [(visit["age"], visit[f"{side}_mm3"]) for visit in result.change["visits"]]


def volume_plot(result: Result) -> dict[str, Any]:
    """As `Study` describes a plot."""
    visits = result.change["visits"]
    years = [visit["years"] for visit in visits]
    return {
        "title": "Volume at each visit",
        "x": "Years since the first visit",
        "y": "mm3",
        "lines": {
            side: [years, [v[f"{side}_mm3"] for v in visits]] for side in measured_sides(result)
        },
    }


def _row(result: Result) -> dict[str, object]:
    verdict = "yes" if beyond_noise(result) else "no"
    return {
        "person": result.name,
        "status": result.status,
        "message": result.message,
        "beyond_noise": verdict if result.status == "ok" else "",
        **result.measurements,
        "age": result.person.get("age"),
        "sex": result.person.get("sex"),
        "folder": f"{files.PEOPLE}/{result.id}",
        **{f"input_{n}" if n in COLUMNS else n: cell for n, cell in result.columns.items()},
    }
