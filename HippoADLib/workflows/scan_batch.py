"""Running a command over its scans, and writing what sums them up.

This process imports no scientific library unless it analyses a scan itself.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from os import PathLike
from pathlib import Path

from HippoADLib.cohort.entry import Entry
from HippoADLib.cohort.inputs import list_scans
from HippoADLib.errors import HippoADError
from HippoADLib.reports.pages import contact_sheet
from HippoADLib.results import files
from HippoADLib.results.folder import assign_ids, whole_result
from HippoADLib.results.result import Result
from HippoADLib.results.summaries import aside, write_summaries
from HippoADLib.results.table import results_table
from HippoADLib.workflows import keys
from HippoADLib.workflows.failures import WORKER_DIED, failed
from HippoADLib.workflows.options import AnyPath, Finish, Options, Progress, ignore
from HippoADLib.workflows.output_folder import claimed
from HippoADLib.workflows.workers import Workers

# Each takes up to 0.7 GB.
MAX_DEFAULT_JOBS = 8
SUMMARIES = (files.CONTACT_SHEET, files.TABLE)


def run_batch(
    scans: AnyPath | Iterable[AnyPath],
    out: AnyPath,
    options: Options,
    finish: Finish,
    question: Sequence[object],
    covariates: Sequence[str] = (),
) -> list[Result]:
    """`question` is all that `finish` depends on. A scan whose answer is there is not run again."""
    paths = [scans] if isinstance(scans, str | PathLike) else scans
    listed = list_scans(map(Path, paths), options.segmentation, covariates)
    entries, device = [options.applied_to(entry) for entry in listed], options.scan_device()
    if options.covariates and len(entries) > 1:
        raise HippoADError(
            f"one person's covariates were given for {len(entries)} scans",
            "List the scans in a table, with a column for each covariate",
        )
    asked = (question, options.save_images, device, keys.code_key("**/*.py"))
    with claimed(out, SUMMARIES, options) as folder, Workers(options, MAX_DEFAULT_JOBS) as workers:
        ids = assign_ids([(entry.name, entry.source) for entry in entries], folder)
        work = [(e, scan_id, _key(e, asked)) for e, scan_id in zip(entries, ids, strict=True)]
        found = [whole_result(folder / scan_id, key) for _, scan_id, key in work]
        left = [item for item, result in zip(work, found, strict=True) if result is None]
        if 0 < len(left) < len(work):
            options.on_note(f"{len(work) - len(left)} of {len(work)} scans are done already.")
        for name in SUMMARIES if left else ():
            (folder / name).unlink(missing_ok=True)  # an old table must not pass for this run's

        job = partial(_analyse, folder, finish, options.save_images, device)
        answers = workers.map(
            job, left, options.on_step if len(work) == 1 else ignore, apart=len(work) > 1
        )
        results: list[Result] = []
        for (entry, scan_id, key), earlier in zip(work, found, strict=True):
            if len(work) > 1 and not earlier:
                options.on_step("Analysing the scans", len(results) / len(work))
            results.append(earlier or next(answers) or failed(entry, scan_id, WORKER_DIED))
            if results[-1].status == "failed" and key and (folder / scan_id).exists():
                (folder / scan_id).rename(aside(folder) / scan_id)  # it answers another question
            options.on_result(results[-1])
        contents = (contact_sheet(results), results_table(results))
        write_summaries(folder, dict(zip(SUMMARIES, contents, strict=True)))
    return results


def _key(entry: Entry, asked: object) -> str:
    content = keys.scan_key(entry)
    return content and keys.key_of(content, entry, asked)


def _analyse(
    out: Path,
    finish: Finish,
    save_images: bool,
    device: str,
    item: tuple[Entry, str, str],
    progress: Progress,
) -> Result:
    from HippoADLib.workflows.scan_job import ScanJob

    return ScanJob(out, finish, save_images, device).run(*item, progress)
