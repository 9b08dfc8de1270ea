"""Setting one person's measurements and surfaces against healthy people's."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from HippoADLib.catalogue.measurements import CHART_PERCENTILES, columns
from HippoADLib.imaging.image import Array
from HippoADLib.imaging.template import SIDES, Side, to_left
from HippoADLib.representations.subject import Subject
from HippoADLib.results import files
from HippoADLib.statistics.displacement import displacements_mm
from HippoADLib.statistics.norms import MALE, Norms, percentile_of, terms
from HippoADLib.surfaces.regions import place_of

CHART_POINTS = 19
_OWN_NORMS = "Make norms from controls with such outlines, with hippoad norms"


@dataclass(frozen=True, eq=False)
class NormComparison:
    """`record` is as result.json holds it. `scores` are the columns of z and percentile.

    `on_surface` has values for the fitted template's vertices, by side and by name.
    """

    record: dict[str, Any] = field(default_factory=dict)
    scores: dict[str, float | None] = field(default_factory=dict)
    on_surface: dict[Side, dict[str, Array]] = field(default_factory=dict)


def compare_with_norms(
    subject: Subject,
    measurements: Mapping[str, float | None],
    person: Mapping[str, Any],
    norms: Norms,
    with_surface: bool,
) -> NormComparison:
    if reason := _reason_against(subject, person, norms.card):
        return NormComparison({"reason": reason})
    male, icv_ml = MALE[person.get("sex", "")], measurements["icv_ml"] or np.nan
    own = terms(person["age"], male, icv_ml)
    record = {"card": norms.card, "chart": _chart(norms, male, icv_ml)}
    sides = subject.whole if with_surface else ()
    on_surface = {side: _deviation(subject, side, norms, own) for side in sides}
    if on_surface:
        record["deepest"] = _deepest(on_surface)
    return NormComparison(record, _scores(measurements, norms, own), on_surface)


def _reason_against(subject: Subject, person: Mapping[str, Any], card: Mapping[str, Any]) -> str:
    segmentation, (youngest, oldest) = subject.segmentation, card["ages"]
    if subject.scan.aligned:
        return "An aligned image has lost its head size. Give the original scan."
    if segmentation.source != card["source"]:
        return (
            f"The norms are of {card['source']} outlines, and these are {segmentation.source} "
            f"ones, whose boundary differs. {_OWN_NORMS}."
        )
    if segmentation.segmenter not in (None, card["segmenter"]):
        return (
            f"The norms are of segmenter {card['segmenter']}, and these outlines are of segmenter "
            f"{segmentation.segmenter}. Add --segmenter {card['segmenter']}."
        )
    if "age" not in person:
        return (
            "The age is not known. Enter the age and the sex in the panel, in a table's columns "
            "age and sex, or as --covariates age=74,sex=F."
        )
    if not youngest <= person["age"] < oldest + 1:
        return f"The age is {person['age']:g}, and the norms run from {youngest} to {oldest}."
    return ""


def _scores(
    measurements: Mapping[str, float | None], norms: Norms, own: Array
) -> dict[str, float | None]:
    scores: dict[str, float | None] = {}
    for column in columns():
        value = measurements[column.name]
        if column.name in norms.measurements and value is not None:
            z = norms.z(column.name, column.measurement.norm, value, own)
            scores |= {column.z: round(z, 2), column.percentile: round(percentile_of(z), 1)}
    return scores


def _chart(norms: Norms, male: float, icv_ml: float) -> dict[str, Any]:
    """The percentiles of each side's volume over age, at this person's sex and head size."""
    ages = norms.ages(CHART_POINTS).round(1)
    people, chart = terms(ages, male, icv_ml), {"ages": ages.tolist()}
    for column in columns():
        if column.measurement.headline:
            scale = column.measurement.norm
            chart[column.side] = {
                str(p): norms.centile(column.name, scale, p, people).round().tolist()
                for p in CHART_PERCENTILES
            }
    return chart


def _deviation(subject: Subject, side: Side, norms: Norms, own: Array) -> dict[str, Array]:
    index, factor = SIDES.index(side), subject.scan.registration.head_size_factor
    shape = subject.outline(side).fitted.moved(to_left(side)).vertices
    found_mm = displacements_mm(shape[None, None], norms.mean_shapes[[index]], np.array([factor]))[
        0, 0
    ]
    deviation_mm = found_mm - norms.surface.expected(own)[index]
    z = deviation_mm / norms.spread(norms.surface, own)[index]
    return {files.DEVIATION: deviation_mm, files.DEVIATION_Z: z}


def _deepest(on_surface: Mapping[Side, Mapping[str, Array]]) -> dict[str, Any]:
    """Where the surface lies furthest inside what is expected, for the spread at that place."""
    side = min(on_surface, key=lambda each: on_surface[each][files.DEVIATION_Z].min())
    deviation_mm, z = (on_surface[side][name] for name in (files.DEVIATION, files.DEVIATION_Z))
    vertex = int(z.argmin())
    return {
        "side": side,
        **place_of(vertex),
        "mm": round(float(deviation_mm[vertex]), 2),
        "z": round(float(z[vertex]), 2),
    }
