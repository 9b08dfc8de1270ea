"""One scan in a list of work."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Entry:
    """`name` is the table's ID or the file's name. `values` are covariates, as numbers.

    `axes` serve where the header has no orientation. `series` is a DICOM series' number.
    """

    name: str
    image: Path
    segmentation: Path | None = None
    aligned: bool = False
    axes: str = ""
    series: int | None = None
    values: Mapping[str, float] = field(default_factory=dict)

    @property
    def source(self) -> str:
        """The image's path as results record it. Links are kept, since their names mean more."""
        return os.path.abspath(self.image)  # noqa: PTH100
