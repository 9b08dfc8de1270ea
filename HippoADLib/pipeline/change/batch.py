"""Measuring the change of each person in a cohort, and writing the table of them all.

This process imports no scientific library unless it measures a person itself.
"""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from HippoADLib.catalogue.segmenters import NEWEST_SEGMENTER
from HippoADLib.cohort.entry import Entry
from HippoADLib.cohort.timelines import Timeline
from HippoADLib.execution.keys import key_of, versions
from HippoADLib.execution.listener import SILENT, Listener, Progress
from HippoADLib.execution.output_folder import claimed
from HippoADLib.execution.workers import Call, Compute, Workers, worker_died
from HippoADLib.pipeline.batch import MAX_DEFAULT_JOBS, kept_despite
from HippoADLib.pipeline.failures import explained
from HippoADLib.pipeline.keys import subject_keys
from HippoADLib.pipeline.request import scan_device
from HippoADLib.pipeline.segmenter_process import segmenter_call
from HippoADLib.reports.pages import render, write_report
from HippoADLib.results import files
from HippoADLib.results.change import change_table, read_changes
from HippoADLib.results.folder import changed_files, draft_folder, publish, stored_result, tidy
from HippoADLib.results.ids import assign_ids
from HippoADLib.results.result import Result
from HippoADLib.results.summaries import unused_aside, write_summaries

SUMMARIES = (files.CHANGE_SHEET, files.CHANGE_TABLE)


@dataclass(frozen=True)
class PersonJob:
    """`folder` is the person's, and `aside` takes a result that is replaced."""

    timeline: Timeline
    norms: Path
    device: str
    folder: Path
    aside: Path
    keys: dict[str, str]

    def earlier_answer(self) -> Result | None:
        earlier = stored_result(self.folder)
        stands = earlier and earlier.status != "failed" and earlier.keys == self.keys
        return earlier if earlier and stands and not changed_files(self.folder, earlier) else None

    def standing(self) -> Result | None:
        """The earlier figures, unless a scan is known to have changed since."""
        earlier = stored_result(self.folder)
        same = earlier and self.keys.get("scan") in (None, earlier.keys.get("scan"))
        return earlier if earlier and same and earlier.status == "ok" else None

    def blank(self) -> Result:
        person, scans = self.timeline.person, self.timeline.scans
        columns = dict(scans[0].entry.columns) if scans else {}
        return Result(
            self.folder.name,
            person,
            name=person,
            versions=versions(),
            keys=self.keys,
            columns=columns,
        )

    def failed(self, error: Exception) -> Result:
        why = explained(error, Entry(self.timeline.person, Path(self.timeline.person)))
        return replace(self.blank(), status="failed", message=str(why))

    def publish(self, result: Result, draft: Path) -> Result:
        write_report(result, draft, "change.html")
        return publish(draft, result, self.aside)


def run_changes(
    timelines: Sequence[Timeline], out: Path, norms: Path, compute: Compute, listener: Listener
) -> list[Result]:
    """A person whose answer is there is not measured again."""
    device = scan_device(compute)
    with (
        claimed(out, SUMMARIES, listener) as folder,
        Workers(compute, MAX_DEFAULT_JOBS, listener) as workers,
    ):
        people, aside = folder / files.PEOPLE, unused_aside(folder)
        tidy(people)
        ids = assign_ids([(each.person, each.person) for each in timelines], people)
        jobs = [
            PersonJob(each, norms, device, people / name, aside, _keys(each, norms, device))
            for each, name in zip(timelines, ids, strict=True)
        ]
        for name in SUMMARIES:  # an old table must not pass for a current one
            (folder / name).unlink(missing_ok=True)
        results = _run_jobs(jobs, workers, listener)
        if aside.exists():
            listener.note(f"The results that this run replaced are now in {aside}")
        own = set(ids)
        everyone = [each for each in read_changes(folder) if each.id not in own]
        everyone += map(_row_for, jobs, results)
        contents = (render("change_sheet.html", results=everyone), change_table(everyone))
        write_summaries(folder, dict(zip(SUMMARIES, contents, strict=True)))
    return results


def _keys(timeline: Timeline, norms: Path, device: str) -> dict[str, str]:
    scans = [subject_keys(scan.entry, device) for scan in timeline.scans]
    told = key_of(timeline, files.digest(norms))
    keys = {"change": key_of(scans, told)}
    return keys | {"scan": key_of([each["scan"] for each in scans])} if all(scans) else keys


def _run_jobs(jobs: Sequence[PersonJob], workers: Workers, listener: Listener) -> list[Result]:
    earlier = [job.earlier_answer() for job in jobs]
    left = [job for job, answer in zip(jobs, earlier, strict=True) if answer is None]
    if 0 < len(left) < len(jobs):
        listener.note(f"{len(jobs) - len(left)} of {len(jobs)} people are done already.")
    local_job = partial(_run_lone_job, workers.compute, listener.step)
    answers = workers.map(_run_job, left, local_job=local_job, isolated=len(jobs) > 1)
    results: list[Result] = []
    for job, answer in zip(jobs, earlier, strict=True):
        if answer is None and len(jobs) > 1:
            listener.step("Measuring the people", len(results) / len(jobs))
        result = answer or next(answers) or job.failed(worker_died())
        if answer is None and result.status != "ok":
            result = _without_figures(job, result, listener)
        results.append(result)
        listener.change(result)
    return results


def _without_figures(job: PersonJob, result: Result, listener: Listener) -> Result:
    """A drive that is not mounted, or a worker that died, costs no earlier result."""
    if result.status == "failed" and job.standing():
        listener.note(f"{result.name} keeps the earlier result.")
        return result
    with draft_folder(job.folder.parent) as draft:
        return job.publish(result, draft)


def _row_for(job: PersonJob, result: Result) -> Result:
    earlier = job.standing() if result.status == "failed" else None
    return kept_despite(earlier, result) if earlier else result


def _run_job(
    job: PersonJob, progress: Progress = SILENT.step, call: Call = operator.call
) -> Result:
    from HippoADLib.pipeline.change.person_job import run_job

    return run_job(job, progress, call)


def _run_lone_job(compute: Compute, progress: Progress, job: PersonJob) -> Result:
    version = next((scan.entry.segmenter for scan in job.timeline.scans), NEWEST_SEGMENTER)
    with segmenter_call(compute, version, job.device) as call:
        return _run_job(job, progress, call)
