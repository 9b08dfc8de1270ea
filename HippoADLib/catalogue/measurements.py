"""What is measured in each scan: a column of results.csv, and a line of the report and panel."""

from collections.abc import Iterator
from dataclasses import dataclass

SIDES = ("left", "right")


@dataclass(frozen=True)
class Measurement:
    """`function` is its name in `pipeline/measurements.py`.

    A `column` with `{side}` in it is measured on each side. `decimals` are stored, and `shown` is
    the format for a reader. A `headline` leads the table and is in every summary.
    """

    column: str
    function: str
    label: str
    shown: str
    decimals: int = 1
    headline: bool = False


MEASUREMENTS = (
    Measurement("{side}_mm3", "volume_mm3", "{side} hippocampus", "{:,.0f} mm³", headline=True),
    Measurement("{side}_normalised_mm3", "normalised_mm3", "{side}, for head size", "{:,.0f} mm³"),
    Measurement(
        "asymmetry_percent", "asymmetry_percent", "Asymmetry (left − right)", "{:+.1f}%", 2
    ),
    Measurement("{side}_horn_mm3", "horn_mm3", "{side} temporal horn", "{:,.0f} mm³"),
    Measurement("{side}_occupancy", "occupancy", "{side} occupancy", "{:.2f}", 4),
    Measurement("{side}_error_percent", "error_percent", "{side}, estimated error", "{:.1f}%", 2),
    Measurement("head_size_factor", "head_size_factor", "Head-size factor", "{:.3f}", 4),
)


@dataclass(frozen=True)
class Column:
    """A measurement on one side, or of the whole scan if `side` is empty."""

    measurement: Measurement
    side: str = ""

    @property
    def name(self) -> str:
        return self.measurement.column.format(side=self.side)

    @property
    def label(self) -> str:
        return self.measurement.label.format(side=self.side.capitalize())


def columns() -> Iterator[Column]:
    for measurement in MEASUREMENTS:
        sides = SIDES if "{side}" in measurement.column else ("",)
        yield from (Column(measurement, side) for side in sides)
