"""One scan in a list of work."""

import os
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Entry:
    """`name` is the table's ID or the file's name. `diagnosis` is the table's own text."""

    name: str
    image: Path
    segmentation: Path | None = None
    aligned: bool = False
    diagnosis: str = ""

    @property
    def source(self) -> str:
        """The image's path as results record it. Links are kept, since their names mean more."""
        return os.path.abspath(self.image)  # noqa: PTH100
