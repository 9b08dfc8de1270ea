"""Anatomy that is measured all the same, but that a reader must be told of."""

from collections.abc import Iterator, Mapping

import numpy as np

from HippoADLib.imaging.image import transform_points
from HippoADLib.imaging.template import Side, to_left
from HippoADLib.segmentation.outline import Outline

# The middle of the template's left hippocampus, and the direction from its tail to its head.
MIDDLE_MM, LONG_AXIS = np.array([-26.7, -21.8, -14.9]), np.array([0.0, 0.8, -0.6])
# From there, the 300 hippocampi of IXI and the label maps reach at least 14.8 mm forward and
# 19.8 mm back, and no eighth of their length between the ends holds under 0.38 of its share.
HEAD_REACH_MM, TAIL_REACH_MM, THINNEST_SHARE = 12.0, 17.0, 0.3
# In IXI's healthy people it has a standard deviation of 6, and reaches 20.
ASYMMETRY_PERCENT = 25.0


def notices(whole: Mapping[Side, Outline]) -> Iterator[str]:
    """`whole` holds the outlines that the scan covers from end to end."""
    for side, outline in whole.items():
        # Other protocols end the tail elsewhere.
        for part in _missing_parts(outline) if outline.certainty else ():
            yield (
                f"Part of the {side} hippocampus is missing from the outline, at its {part}: "
                "look for surgery or a lesion there."
            )
    if len(whole) == 2:
        smaller, larger = sorted(whole.values(), key=lambda outline: outline.template_mm3)
        ratio = smaller.template_mm3 / larger.template_mm3
        if 200 * (1 - ratio) / (1 + ratio) > ASYMMETRY_PERCENT:
            yield (
                f"The asymmetry is far outside the healthy range: the {smaller.side} hippocampus "
                f"is {1 - ratio:.0%} smaller than the {larger.side}. Check both outlines."
            )


def _missing_parts(outline: Outline) -> Iterator[str]:
    along_mm = (transform_points(to_left(outline.side), outline.points) - MIDDLE_MM) @ LONG_AXIS
    back_mm, front_mm = np.percentile(along_mm, (1, 99))
    eighths = np.histogram(along_mm, 8, (back_mm, front_mm))[0]
    if front_mm < HEAD_REACH_MM:
        yield "head"
    if eighths[1:-1].min() < THINNEST_SHARE * eighths.mean():
        yield "body"
    if -back_mm < TAIL_REACH_MM:
        yield "tail"
