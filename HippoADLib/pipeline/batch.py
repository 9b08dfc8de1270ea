"""Running a command over its scans, and writing what sums up their folder.

This process imports no scientific library unless it analyses a scan itself.
"""

import operator
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from HippoADLib.cohort.entry import Entry
from HippoADLib.execution.listener import SILENT, Listener, Progress
from HippoADLib.execution.output_folder import claimed
from HippoADLib.execution.workers import Call, Compute, Workers, worker_died
from HippoADLib.pipeline.failures import failed
from HippoADLib.pipeline.planning import ScanJob, moved_scans, plan_job
from HippoADLib.pipeline.request import Request, scan_device
from HippoADLib.pipeline.segmenter_process import segmenter_call
from HippoADLib.reports.pages import contact_sheet
from HippoADLib.results import files
from HippoADLib.results.folder import set_result_aside
from HippoADLib.results.ids import assign_ids
from HippoADLib.results.listing import failed_inputs, folder_results, with_reviews, withdraw_table
from HippoADLib.results.result import Result
from HippoADLib.results.summaries import unused_aside, write_summaries
from HippoADLib.results.table import as_row, results_table

# Each takes up to 0.7 GB.
MAX_DEFAULT_JOBS = 8
SUMMARIES = (files.CONTACT_SHEET, files.TABLE)


def run_batch(
    entries: Sequence[Entry], out: Path, request: Request, compute: Compute, listener: Listener
) -> list[Result]:
    """A scan whose answer is there is not run again."""
    device = scan_device(compute)
    with (
        claimed(out, SUMMARIES, listener) as folder,
        Workers(compute, MAX_DEFAULT_JOBS, listener) as workers,
    ):
        named = [(entry.name, entry.source) for entry in entries]
        ids = assign_ids(named, folder, failed_inputs(folder), moved_scans(entries, folder))
        aside = unused_aside(folder)
        jobs = [
            plan_job(entry, request, device, folder / scan_id, aside)
            for entry, scan_id in zip(entries, ids, strict=True)
        ]
        results = _run_jobs(jobs, workers, listener)
        rows = [_row_for(job, result) for job, result in zip(jobs, results, strict=True)]
        listed = write_listing(folder, rows)
    if len({result.segmentation.get("segmenter") for result in listed} - {None}) > 1:
        listener.note(
            "This folder now holds outlines of more than one segmenter, whose volumes cannot be "
            "compared. Run all its scans with one --segmenter."
        )
    return results


def write_listing(folder: Path, latest: Sequence[Result] = ()) -> Sequence[Result]:
    """results.csv and the contact sheet, of every scan in the folder."""
    results = folder_results(folder, latest)
    contents = (contact_sheet(results), results_table(with_reviews(folder, map(as_row, results))))
    write_summaries(folder, dict(zip(SUMMARIES, contents, strict=True)))
    (folder / files.WITHDRAWN_TABLE).unlink(missing_ok=True)
    return results


def _run_jobs(jobs: Sequence[ScanJob], workers: Workers, listener: Listener) -> list[Result]:
    left = {job.folder: job for job in jobs if not job.is_done()}
    if 0 < len(left) < len(jobs):
        listener.note(f"{len(jobs) - len(left)} of {len(jobs)} scans are done already.")
    if left:
        withdraw_table(jobs[0].folder.parent)
    local_job = partial(_run_lone_job, workers.compute, listener.step)
    answers = workers.map(_run_job, [*left.values()], local_job=local_job, isolated=len(jobs) > 1)
    results: list[Result] = []
    for job in jobs:
        result = job.earlier
        if job.folder in left:
            if len(jobs) > 1:
                listener.step("Analysing the scans", len(results) / len(jobs))
            result = next(answers) or failed(job.entry, job.folder.name, worker_died())
            _settle_earlier(job, result, listener)
        assert result
        results.append(result)
        listener.result(result)
    return results


def _run_job(job: ScanJob, progress: Progress = SILENT.step, call: Call = operator.call) -> Result:
    from HippoADLib.pipeline.scan_job import run_job

    return run_job(job, progress, call)


def _run_lone_job(compute: Compute, progress: Progress, job: ScanJob) -> Result:
    if job.request.scoring:  # which needs torch in this process
        return _run_job(job, progress)
    with segmenter_call(compute, job.entry.segmenter, job.device) as call:
        return _run_job(job, progress, call)


def _settle_earlier(job: ScanJob, result: Result, listener: Listener) -> None:
    if job.standing(result):
        listener.note(f"{result.id} keeps its earlier result.")
    elif result.status == "failed" and job.earlier:
        set_result_aside(job.folder, job.aside)
    if (job.aside / result.id).exists():
        listener.note(f"The earlier result of {result.id} is now in {job.aside / result.id}")


def _row_for(job: ScanJob, result: Result) -> Result:
    earlier = job.standing(result)
    return kept_despite(earlier, result) if earlier else result


def kept_despite(earlier: Result, latest: Result) -> Result:
    remark = f"This is an earlier result, since the latest run gave none: {latest.message}"
    return replace(earlier, message=f"{earlier.message} {remark}".strip())
