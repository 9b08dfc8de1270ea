"""One person's way from their scans to their result folder."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from HippoADLib.errors import RefusalError
from HippoADLib.execution.listener import Progress
from HippoADLib.execution.threads import one_blas_thread
from HippoADLib.execution.workers import Call
from HippoADLib.pipeline.change.batch import PersonJob
from HippoADLib.pipeline.change.figures import ages_at, change_figures, change_record, remarks
from HippoADLib.pipeline.change.visits import Course, follow
from HippoADLib.pipeline.change.writing import map_limit_mm, write_change
from HippoADLib.pipeline.measurements import measure
from HippoADLib.pipeline.norm_comparison import compare_with_norms
from HippoADLib.results.folder import draft_folder
from HippoADLib.results.result import Result
from HippoADLib.statistics.norms_file import load_norms


def run_job(job: PersonJob, progress: Progress, call: Call) -> Result:
    """Never raises, so that one person does not stop a batch. Only an "ok" result is written."""
    try:
        with one_blas_thread():
            return _run(job, progress, call)
    except Exception as error:
        return job.failed(error)


def _run(job: PersonJob, progress: Progress, call: Call) -> Result:
    course = follow(job.timeline.scans, job.device, progress, call)
    if not (change := course.change):
        message = " ".join(dict.fromkeys(map(str, course.left_out)))
        refused = all(isinstance(why, RefusalError) for why in course.left_out)
        return replace(job.blank(), status="refused" if refused else "failed", message=message)
    progress("Writing the result", 0.85)
    person = _person(course)
    result = replace(
        job.blank(),
        message=" ".join(remarks(course, change)),
        measurements=change_figures(change, course.years),
        change=change_record(course, change) | {"limit_mm": map_limit_mm(change)},
        person=person,
        norms=_norms(course, person, job.norms),
        columns=dict(course.visits[0].entry.columns),
    )
    with draft_folder(job.folder.parent) as draft:
        write_change(course, change, draft)
        return job.publish(result, draft)


def _person(course: Course) -> dict[str, Any]:
    """At the first visit."""
    ages = ages_at(course)
    sex = next((visit.entry.sex for visit in course.visits if visit.entry.sex), "")
    return ({"age": ages[0]} if ages else {}) | ({"sex": sex} if sex else {})


def _norms(course: Course, person: dict[str, Any], path: Path) -> dict[str, Any]:
    first = course.visits[0].subject
    return compare_with_norms(first, measure(first), person, load_norms(path), False).record
