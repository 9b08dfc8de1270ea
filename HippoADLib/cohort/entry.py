"""One scan in a list of work."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from HippoADLib.catalogue.segmenters import NEWEST_SEGMENTER


@dataclass(frozen=True)
class Entry:
    """`name` is the table's ID or the file's name. `values` are covariates: numbers or categories.

    `axes` serve where the header has no orientation. `series` is a DICOM series' number.
    `age` is in years and `sex` is "M" or "F"; the source of each is "table" or "BIDS".
    `columns` are the table's other cells, as text, by their headers and in their order.
    """

    name: str
    image: Path
    segmentation: Path | None = None
    aligned: bool = False
    axes: str = ""
    series: int | None = None
    values: Mapping[str, float | str] = field(default_factory=dict)
    age: float | None = None
    sex: str = ""
    age_source: str = ""
    sex_source: str = ""
    columns: Mapping[str, str] = field(default_factory=dict, compare=False)
    # The tool that first drew `segmentation`, where its file's name does not tell.
    segmentation_source: str = ""
    segmenter: int = NEWEST_SEGMENTER
    # Its table has a column of ages, in which a blank means that the age is unknown.
    has_age_cell: bool = False

    @property
    def describes_person(self) -> bool:
        return self.age is not None or bool(self.sex or self.columns or self.has_age_cell)

    @property
    def source(self) -> str:
        """The image's path as results record it. Links are kept, since their names mean more."""
        return os.path.abspath(self.image)  # noqa: PTH100
