"""A side's volume on the percentiles of healthy people over age, as SVG that prints sharply."""

from collections.abc import Mapping, Sequence
from typing import Any

from markupsafe import Markup

from HippoADLib.catalogue.measurements import CHART_PERCENTILES, SIDES
from HippoADLib.results.colours import SIDE_COLOURS
from HippoADLib.results.norm_wording import ordinal

_WIDTH, _HEIGHT = 230, 190
_LEFT, _RIGHT, _TOP, _BOTTOM = 38, 204, 18, 160
_STEP_MM3, _STEP_YEARS = 500, 10


def percentile_chart(
    chart: Mapping[str, Any], side: str, visits: Sequence[tuple[float, float]]
) -> Markup:
    """`chart` is a result's `norms["chart"]`. `visits` are the person's ages and volumes."""
    ages, curves = chart["ages"], [chart[side][str(p)] for p in CHART_PERCENTILES]
    shown = [mm3 for each in SIDES for curve in chart[each].values() for mm3 in curve]
    shown += [mm3 for _, mm3 in visits]
    low, high = (
        int(min(shown) // _STEP_MM3) * _STEP_MM3,
        int(max(shown) // _STEP_MM3 + 1) * _STEP_MM3,
    )

    def x(age: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * float((age - ages[0]) / (ages[-1] - ages[0])), 1)

    def y(mm3: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * (mm3 - low) / (high - low), 1)

    def path(points: Any) -> str:
        return " ".join(f"{x(age)},{y(mm3)}" for age, mm3 in points)

    lines = [list(zip(ages, curve, strict=True)) for curve in curves]
    parts = [
        f'<polygon points="{path(lower + upper[::-1])}" fill="#0002" opacity=".6"/>'
        for lower, upper in zip(lines[: len(lines) // 2], lines[::-1], strict=False)
    ]
    parts.append(f'<polyline points="{path(lines[len(lines) // 2])}" fill="none" stroke="#555"/>')
    for percentile, curve in zip(CHART_PERCENTILES, curves, strict=True):
        parts.append(_text(_RIGHT + 3, y(curve[-1]) + 3, ordinal(percentile), "start", size=8))
    for mm3 in range(low, high + 1, _STEP_MM3):
        parts.append(f'<path d="M{_LEFT} {y(mm3)}H{_RIGHT}" stroke="#0002" stroke-width=".5"/>')
        parts.append(_text(_LEFT - 4, y(mm3) + 3, f"{mm3:,}", "end"))
    first = -int(-ages[0] // _STEP_YEARS) * _STEP_YEARS
    for age in range(first, int(ages[-1]) + 1, _STEP_YEARS):
        parts.append(_text(x(age), _BOTTOM + 12, str(age)))
    parts.append(_text((_LEFT + _RIGHT) / 2, _HEIGHT - 5, "Age in years"))
    parts.append(_text((_LEFT + _RIGHT) / 2, 10, f"{side.capitalize()} hippocampus, mm³", size=11))

    parts.append(f'<polyline points="{path(visits)}" fill="none" stroke="#000"/>')
    style = f'r="4" fill="rgb{SIDE_COLOURS[side]}" stroke="#000"'
    parts += [f'<circle cx="{x(age)}" cy="{y(mm3)}" {style}/>' for age, mm3 in visits]
    label = f"The {side} volume on the percentile chart"
    frame = f'viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{label}"'
    return Markup(f"<svg {frame}>{''.join(parts)}</svg>")


def _text(x: float, y: float, text: str, anchor: str = "middle", size: int = 10) -> str:
    return f'<text x="{x}" y="{y:.1f}" text-anchor="{anchor}" font-size="{size}">{text}</text>'
