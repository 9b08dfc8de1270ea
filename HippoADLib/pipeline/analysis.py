"""All that is found out about one scan, as values."""

from dataclasses import dataclass, field, replace

from HippoADLib.cohort.entry import Entry
from HippoADLib.errors import RefusalError
from HippoADLib.execution.listener import Progress
from HippoADLib.imaging.template import SIDES
from HippoADLib.pipeline.examination import Examination, examine
from HippoADLib.pipeline.measurements import measure
from HippoADLib.pipeline.request import Request
from HippoADLib.pipeline.scores import Score, score
from HippoADLib.quality.notices import notices
from HippoADLib.representations.subject import Subject


@dataclass(frozen=True, eq=False)
class Analysis:
    """A refused scan has only its `examination`. `remarks` are sentences for the reader."""

    examination: Examination
    measurements: dict[str, float | None] = field(default_factory=dict)
    scores: list[Score] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def analyse(entry: Entry, request: Request, device: str, progress: Progress) -> Analysis:
    examination = examine(entry, device, progress)
    try:
        subject, scores = examination.accepted(), []
        if how := request.scoring:
            progress("Scoring and explaining", 0.6)
            scores = [score(subject, entry.values, model, how, device) for model in how.models]
    except RefusalError as refusal:
        return Analysis(replace(examination, refusal=refusal))
    unusual = notices({side: subject.outline(side) for side in subject.whole})
    return Analysis(examination, measure(subject), scores, [*_missing_sides(subject), *unusual])


def _missing_sides(subject: Subject) -> list[str]:
    outlined = subject.segmentation.outlines
    return [
        f"No volume for the {side} hippocampus: "
        + ("the scan holds only part of it." if side in outlined else "the segmentation has none.")
        for side in SIDES
        if side not in subject.whole
    ]
