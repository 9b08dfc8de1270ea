"""The choices by which a cohort table is read."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Selection:
    """`images` is searched by ID where the table has no `image` column.

    `mci` says what MCI counts as in a diagnosis study: "leave-out", "control" or "dementia".
    `reviews` is a batch's output folder, whose rejections and corrections hold in the study.
    `target` is the column that a regression reads; with two `groups`, the first of these categories
    counts as 0 and the second as 1. `outlines` is a column to take in place of `segmentation`.
    """

    images: Path | None = None
    mci: str = ""
    reviews: Path | None = None
    target: str = ""
    groups: tuple[str, ...] = ()
    outlines: str = ""
