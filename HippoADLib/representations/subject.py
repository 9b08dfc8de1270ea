"""One person's scan, ready to build representations from."""

from dataclasses import dataclass, field

from HippoADLib.errors import RefusalError
from HippoADLib.imaging.image import Grid
from HippoADLib.imaging.preprocessing import RegisteredScan
from HippoADLib.imaging.template import Side
from HippoADLib.imaging.volume import DicomFacts
from HippoADLib.segmentation.outline import Outline, Segmentation


@dataclass(frozen=True, eq=False)
class Subject:
    """`stored` is the scan's grid as its file has it; `whole` are the sides scanned end to end."""

    stored: Grid
    scan: RegisteredScan
    segmentation: Segmentation
    whole: tuple[Side, ...]
    dicom: DicomFacts = field(default_factory=DicomFacts)

    def outline(self, side: Side) -> Outline:
        if side not in self.segmentation.outlines:
            raise RefusalError(
                f"the segmentation has no {side} hippocampus", "Give one that has both sides"
            )
        return self.segmentation.outlines[side]

    def whole_outline(self, side: Side) -> Outline:
        outline = self.outline(side)
        if side not in self.whole:
            raise RefusalError(
                f"the scan holds only part of the {side} hippocampus, so it has no surface",
                "Use a scan of the whole brain, or a model whose box the scan covers",
            )
        return outline
