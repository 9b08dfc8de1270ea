"""All that is found out about one scan, as values."""

from dataclasses import dataclass, field, replace
from typing import Any

from HippoADLib.cohort.entry import Entry
from HippoADLib.errors import RefusalError
from HippoADLib.execution.listener import Progress
from HippoADLib.execution.workers import Call
from HippoADLib.imaging.template import SIDES
from HippoADLib.pipeline.examination import Examination, examine
from HippoADLib.pipeline.measurements import measure
from HippoADLib.pipeline.norm_comparison import NormComparison, compare_with_norms
from HippoADLib.pipeline.person import covariates_of, person_in, with_header
from HippoADLib.pipeline.request import Request
from HippoADLib.pipeline.scores import Score, scores_of
from HippoADLib.quality.notices import notices
from HippoADLib.representations.subject import Subject
from HippoADLib.statistics.norms_file import load_norms


@dataclass(frozen=True, eq=False)
class Analysis:
    """A refused scan has only its `examination`. `remarks` are sentences for the reader."""

    examination: Examination
    person: dict[str, Any]
    measurements: dict[str, float | None] = field(default_factory=dict)
    scores: list[Score] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    comparison: NormComparison = field(default_factory=NormComparison)


def analyse(
    entry: Entry, request: Request, device: str, progress: Progress, call: Call
) -> Analysis:
    examination = examine(entry, device, progress, call)
    scores: list[Score] = []
    passed_over: list[str] = []
    try:
        subject = examination.accepted()
        entry = with_header(entry, subject.dicom.age, subject.dicom.sex)
        if how := request.scoring:
            progress("Scoring and explaining", 0.6)
            scores, passed_over = scores_of(subject, covariates_of(entry), how, device)
    except RefusalError as refusal:
        return Analysis(replace(examination, refusal=refusal), person_in(entry))
    unusual = notices({side: subject.outline(side) for side in subject.whole})
    person, measurements, norms = person_in(entry), measure(subject), load_norms(request.norms)
    # The surface is fitted only where it is written, since that takes as long as segmenting.
    comparison = compare_with_norms(subject, measurements, person, norms, bool(request.recipe))
    remarks = [*_missing_sides(subject), *unusual, *passed_over]
    return Analysis(examination, person, measurements, scores, remarks, comparison)


def _missing_sides(subject: Subject) -> list[str]:
    outlined = subject.segmentation.outlines
    return [
        f"No volume for the {side} hippocampus: "
        + ("the scan holds only part of it." if side in outlined else "the segmentation has none.")
        for side in SIDES
        if side not in subject.whole
    ]
