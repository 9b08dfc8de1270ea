"""A person's change as numbers and remarks, as result.json and change.csv hold them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from HippoADLib.cohort.clocks import SOURCES
from HippoADLib.imaging.image import Array
from HippoADLib.imaging.template import SIDES
from HippoADLib.longitudinal.measurement import MIN_CORRECTED_DRIFT, Change, SideChange
from HippoADLib.longitudinal.volumes import percent_change
from HippoADLib.pipeline.change.visits import Course
from HippoADLib.surfaces.template_mesh import PARTS

# Over less time, the noise limit alone would be more than a patient's yearly loss.
SHORT_YEARS = 0.3
# Good scans of 2 mm have about 2.
WIDE_LIMIT_PERCENT = 4.0


def change_figures(change: Change, years: Sequence[float]) -> dict[str, float | None]:
    figures = {"years": years[-1], "visits": len(years), "drift_percent": change.drift_percent}
    for side, own in change.sides.items():
        figures |= {f"{side}_{name}": value for name, value in _of_side(own, years)}
    return {name: value and round(value, 3) for name, value in figures.items()}


def ages_at(course: Course) -> list[float] | None:
    """From the first visit that has one, since a table may repeat that age in every row."""
    pairs = zip(course.visits, course.years, strict=True)
    first = next((v.entry.age - years for v, years in pairs if v.entry.age is not None), None)
    return None if first is None else [round(first + years, 2) for years in course.years]


def change_record(course: Course, change: Change) -> dict[str, Any]:
    """It holds no calendar date."""
    ages = ages_at(course)
    visits = [
        {
            "name": visit.entry.name,
            "input": visit.entry.source,
            "years": round(years, 3),
            "age": ages[index] if ages else None,
            "mismatch": round(float(change.mismatches[index]), 4),
            "halfway_to_scan": change.poses[index].tolist(),
            **{f"{side}_mm3": round(own.mm3[index], 1) for side, own in change.sides.items()},
        }
        for index, (visit, years) in enumerate(zip(course.visits, course.years, strict=True))
    ]
    return {
        "visits": visits,
        "interval_from": SOURCES[course.clock],
        "template_to_halfway": change.template_to_halfway.tolist(),
    }


def remarks(course: Course, change: Change) -> Iterator[str]:
    yield from (f"Left out: {why}" for why in course.left_out)
    for side in SIDES:
        if side not in change.sides:
            yield f"No {side} hippocampus: a scan holds only part of it."
    if any(own.shape is None for own in change.sides.values()):
        yield "The figures are of the part of the hippocampus that the scans hold."
    if (change.drift_percent or 0) > MIN_CORRECTED_DRIFT:
        yield (
            f"The skull's size differs by {change.drift_percent:.1f}% between the scans. That was "
            "taken for the scanner's drift, and corrected."
        )
    if (limit := min(own.noise_percent for own in change.sides.values())) > WIDE_LIMIT_PERCENT:
        yield (
            "The scans differ in quality, as when one has more motion or noise. A change of up to "
            f"{limit:.0f}% may be only that."
        )
    if 0 < course.years[-1] < SHORT_YEARS:
        yield "Over so short a time, the yearly rate is mostly noise."


def _of_side(side: SideChange, years: Sequence[float]) -> Iterator[tuple[str, float | None]]:
    volumes: dict[str, Array] = {"": side.mm3}
    if side.shape:
        volumes |= {f"{part}_": side.shape.parts_mm3[:, n] for n, part in enumerate(PARTS)}
    for stem, mm3 in volumes.items():
        percent = percent_change(mm3[0], mm3[-1])
        yield f"{stem}percent", percent
        yield f"{stem}percent_per_year", percent / years[-1] if years[-1] else None
    if len(years) > 2 and years[-1]:
        yield "slope_percent_per_year", float(100 * np.polyfit(years, np.log(side.mm3), 1)[0])
    yield "noise_percent", side.noise_percent
    yield "first_mm3", round(float(side.mm3[0]), 1)
    yield "last_mm3", round(float(side.mm3[-1]), 1)
