"""The scans of data/manual, which are for measuring only."""

import csv
from dataclasses import dataclass
from pathlib import Path

from HippoADLib.imaging.image import Array, Image
from HippoADLib.imaging.reading import read_image
from HippoADLib.imaging.template import Side
from HippoADLib.segmentation.outline import LABELS


@dataclass(frozen=True)
class ManualScan:
    id: str
    age: int
    rescan_of: str
    folder: Path

    @property
    def t1(self) -> Path:
        return self.folder / f"{self.id}_t1.nii.gz"

    def mask(self, side: Side) -> Image:
        labels = read_image(self.folder / f"{self.id}_hippocampus.nii.gz")
        return labels.with_data(labels.data == LABELS[side])


def manual_scans(data: Path) -> list[ManualScan]:
    with (data / "manual" / "scans.csv").open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table))
    return [ManualScan(r["id"], int(r["age"]), r["rescan_of"], data / "manual") for r in rows]


def dice(a: Array, b: Array) -> float:
    return float(2 * (a & b).sum() / (a.sum() + b.sum()))
