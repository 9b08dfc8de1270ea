"""The functions that `catalogue/measurements.py` names. None is a value that cannot be given."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import cast

from HippoADLib.catalogue.measurements import Column, columns
from HippoADLib.imaging.template import SIDES, Side
from HippoADLib.representations.subject import Subject
from HippoADLib.surfaces.template_mesh import PARTS

# Over the head-size factor, this follows the intracranial volume that DLMUSE finds in IXI.
TEMPLATE_ICV_ML = 2090.0


def measure(subject: Subject) -> dict[str, float | None]:
    return {column.name: _value(subject, column) for column in columns()}


def _value(subject: Subject, column: Column) -> float | None:
    function: Callable[..., float | None] = resolve_name(
        f"{__name__}:{column.measurement.function}"
    )
    value = function(subject, cast(Side, column.side)) if column.side else function(subject)
    return None if value is None else round(float(value), column.measurement.decimals)


def volume_mm3(subject: Subject, side: Side) -> float | None:
    if side not in subject.whole:
        return None
    return subject.outline(side).template_mm3 / subject.scan.registration.head_size_factor


def covered_mm3(subject: Subject, side: Side) -> float | None:
    """What an aligned image holds of a hippocampus that it does not hold whole."""
    if side in subject.whole or side not in subject.segmentation.outlines:
        return None
    return subject.outline(side).template_mm3


def head_mm3(subject: Subject, side: Side) -> float | None:
    return _part_mm3(subject, side, "head")


def body_mm3(subject: Subject, side: Side) -> float | None:
    return _part_mm3(subject, side, "body")


def tail_mm3(subject: Subject, side: Side) -> float | None:
    return _part_mm3(subject, side, "tail")


def _part_mm3(subject: Subject, side: Side, part: str) -> float | None:
    whole = volume_mm3(subject, side)
    return whole and whole * float(subject.outline(side).part_shares[PARTS.index(part)])


def icv_ml(subject: Subject) -> float | None:
    factor = head_size_factor(subject)
    return factor and TEMPLATE_ICV_ML / factor


def normalised_mm3(subject: Subject, side: Side) -> float | None:
    """An aligned image has lost its head size."""
    if side not in subject.whole or subject.scan.aligned:
        return None
    return subject.outline(side).template_mm3


def asymmetry_percent(subject: Subject) -> float | None:
    left, right = (volume_mm3(subject, side) for side in SIDES)
    return 200 * (left - right) / (left + right) if left and right else None


def horn_mm3(subject: Subject, side: Side) -> float | None:
    horn = subject.outline(side).horn_template_mm3 if side in subject.whole else None
    return None if horn is None else horn / subject.scan.registration.head_size_factor


def occupancy(subject: Subject, side: Side) -> float | None:
    """The hippocampus over itself and the temporal horn (Heister et al. 2011)."""
    hippocampus, horn = volume_mm3(subject, side), horn_mm3(subject, side)
    return None if hippocampus is None or horn is None else hippocampus / (hippocampus + horn)


def error_percent(subject: Subject, side: Side) -> float | None:
    outline = subject.segmentation.outlines.get(side)
    return outline.certainty.error_percent if outline and outline.certainty else None


def head_size_factor(subject: Subject) -> float | None:
    return None if subject.scan.aligned else subject.scan.registration.head_size_factor
