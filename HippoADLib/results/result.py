"""What result.json holds. docs/results.md describes each field."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from HippoADLib.catalogue.measurements import SIDES
from HippoADLib.errors import UnreadableError, about
from HippoADLib.results import files

FORMAT = 2
BUILT_IN = "built-in"
RISK_YEARS = (1, 3, 5)
RESEARCH_USE = "For research use only. Not a medical device."

Status = Literal["ok", "refused", "failed"]


@dataclass(frozen=True)
class Result:
    """A scan that is not "ok" has no measurements and no predictions."""

    id: str
    input: str
    status: Status = "ok"
    message: str = ""
    name: str = ""
    measurements: dict[str, float | None] = field(default_factory=dict)
    predictions: list[dict[str, Any]] = field(default_factory=list)
    checks: dict[str, dict[str, Any]] = field(default_factory=dict)
    segmentation: dict[str, Any] = field(default_factory=dict)
    geometry: dict[str, Any] = field(default_factory=dict)
    recipe: dict[str, Any] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    person: dict[str, Any] = field(default_factory=dict)
    norms: dict[str, Any] = field(default_factory=dict)
    columns: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    key: str = ""
    keys: dict[str, str] = field(default_factory=dict)
    asked: dict[str, Any] = field(default_factory=dict)
    change: dict[str, Any] = field(default_factory=dict)

    @property
    def score(self) -> float | None:
        return float(self.predictions[0]["score"]) if self.predictions else None

    @property
    def weakest_check(self) -> tuple[float, str]:
        """The smallest margin of any quality check, and that check's name."""
        margins = [
            (c["margin"], name) for name, c in self.checks.items() if c["margin"] is not None
        ]
        return min(margins, default=(0.0, ""))

    @property
    def error_percent(self) -> float:
        """The larger of the two outlines' estimated errors, and 0 if there is none."""
        return max(self.measurements.get(f"{side}_error_percent") or 0.0 for side in SIDES)

    @property
    def first_outline(self) -> str | None:
        """The file that its label map began as, before any correction."""
        first = self.asked["entry"]["segmentation"] if self.asked else self.segmentation.get("file")
        return str(first) if first else None

    def stands_for(self, outline: Path | None) -> bool:
        """Whether its label map began as this outline: the built-in one, or another tool's file."""
        first = self.first_outline
        theirs = self.segmentation.get("source") != BUILT_IN
        return outline is None or bool(
            theirs and first and outline.resolve() == Path(first).resolve()
        )

    def read_otherwise(self, series: int | None, axes: str) -> bool:
        """Whether these options make another image of its scan's files than the one it is of."""
        own_series, own_axes = self.geometry.get("series"), self.asked.get("entry", {}).get("axes")
        other_series = None not in (series, own_series) and series != own_series
        return other_series or bool(axes and own_axes and axes != own_axes)

    def to_bytes(self) -> bytes:
        return json.dumps({"format": FORMAT, **vars(self)}, indent=1).encode()


def parse_result(text: str) -> Result:
    try:
        stored = json.loads(text)
        version = stored.pop("format")
        if version > FORMAT:
            raise UnreadableError("the result is from a newer HippoAD", "Update HippoAD")
        result = Result(**stored)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise _no_result() from error
    return _from_format_1(result) if version == 1 else result


def read_result(folder: Path) -> Result:
    with about(folder):
        try:
            text = (folder / files.RESULT).read_text(encoding="utf-8")
        except (OSError, UnicodeDecodeError) as error:
            raise _no_result() from error
        return parse_result(text)


def _from_format_1(result: Result) -> Result:
    """It had one key for everything, which no later version's code can match."""
    scan = result.geometry.get("scan_sha256", "")
    segmenter = 1 if result.segmentation.get("source") == BUILT_IN else None
    segmentation = result.segmentation and result.segmentation | {"segmenter": segmenter}
    return replace(result, keys={"scan": scan, "code": result.key}, segmentation=segmentation)


def _no_result() -> UnreadableError:
    return UnreadableError("not a result of HippoAD", "Name a folder that HippoAD wrote")
