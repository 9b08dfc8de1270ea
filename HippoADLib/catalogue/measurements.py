"""What is measured in each scan: a column of results.csv, and a line of the report and panel."""

from collections.abc import Iterator
from dataclasses import dataclass

SIDES = ("left", "right")
CHART_PERCENTILES = (5, 25, 50, 75, 95)


@dataclass(frozen=True)
class Measurement:
    """`function` is its name in `pipeline/measurements.py`.

    A `column` with `{side}` in it is measured on each side. `decimals` are stored. `shown` is the
    format for a reader; without one it is only in the table. A `headline` leads the table and is in
    every summary. `norm` is the scale on which healthy people's values are about normal: "linear",
    "log" or "logit". A measurement that has one also gets a z and a percentile.
    """

    column: str
    function: str
    label: str
    shown: str = ""
    decimals: int = 1
    headline: bool = False
    norm: str = ""


_MM3 = "{:,.0f} mm³"
# fmt: off
MEASUREMENTS = (
    Measurement("{side}_mm3", "volume_mm3", "{side} hippocampus", _MM3, headline=True, norm="log"),
    Measurement("{side}_covered_mm3", "covered_mm3", "{side} part that is scanned", _MM3),
    Measurement("{side}_head_mm3", "head_mm3", "{side} head", _MM3, norm="log"),
    Measurement("{side}_body_mm3", "body_mm3", "{side} body", _MM3, norm="log"),
    Measurement("{side}_tail_mm3", "tail_mm3", "{side} tail", _MM3, norm="log"),
    Measurement("{side}_horn_mm3", "horn_mm3", "{side} temporal horn", _MM3),
    Measurement("{side}_occupancy", "occupancy", "{side} occupancy", "{:.2f}", 4, norm="logit"),
    Measurement("{side}_error_percent", "error_percent", "{side}, estimated error", decimals=2),
    Measurement("asymmetry_percent", "asymmetry_percent", "Asymmetry (left − right)", "{:+.1f}%", 2,
                norm="linear"),
    Measurement("icv_ml", "icv_ml", "Intracranial volume", "{:,.0f} mL"),
    # Dividing by head size over-corrects, so these are not shown beside the percentiles.
    Measurement("{side}_normalised_mm3", "normalised_mm3", "{side}, for head size"),
    Measurement("head_size_factor", "head_size_factor", "Head-size factor", decimals=4),
)
# fmt: on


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

    @property
    def z(self) -> str:
        """The column of its z, such as `left_z` or `left_head_z`."""
        return f"{self._stem}_z"

    @property
    def percentile(self) -> str:
        return f"{self._stem}_percentile"

    @property
    def _stem(self) -> str:
        return self.name.removesuffix("_mm3").removesuffix("_percent")


def columns() -> Iterator[Column]:
    for measurement in MEASUREMENTS:
        sides = SIDES if "{side}" in measurement.column else ("",)
        yield from (Column(measurement, side) for side in sides)
