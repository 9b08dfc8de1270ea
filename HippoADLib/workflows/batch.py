"""Running a command over its scans, and writing what sums them up."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from os import PathLike
from pathlib import Path

from HippoADLib.cohort.entry import Entry
from HippoADLib.cohort.inputs import list_scans
from HippoADLib.errors import HippoADError
from HippoADLib.reports import pages
from HippoADLib.results import table
from HippoADLib.results.folder import assign_ids
from HippoADLib.results.result import Result
from HippoADLib.results.summaries import check_summaries
from HippoADLib.workflows.options import Options
from HippoADLib.workflows.scan_job import Finish, ScanJob

AnyPath = str | PathLike[str]
# A process takes about as long to start as two scans take, and up to 1 GB.
SCANS_PER_PROCESS = 3
MAX_DEFAULT_JOBS = 8


def run_batch(
    scans: AnyPath | Iterable[AnyPath], out: AnyPath, options: Options, finish: Finish
) -> list[Result]:
    paths = [scans] if isinstance(scans, str | PathLike) else scans
    entries, out = list_scans(map(Path, paths), options.segmentation, options.aligned), Path(out)
    _prepare(out)
    ids = assign_ids([(entry.name, entry.source) for entry in entries], out)
    results = []
    for result in _run(ScanJob(out, finish, options.save_images), entries, ids, options):
        options.on_result(result)
        results.append(result)
    table.write_table(results, out)
    pages.write_contact_sheet(results, out)
    return results


def _prepare(out: Path) -> None:
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise HippoADError(
            f"the folder cannot be made ({error.strerror})", "Choose another", out
        ) from error
    check_summaries(out)


def _run(
    job: ScanJob, entries: Sequence[Entry], ids: Sequence[str], options: Options
) -> Iterator[Result]:
    work = zip(entries, ids, strict=True)
    wanted = min(
        options.jobs or min(len(entries) // SCANS_PER_PROCESS, MAX_DEFAULT_JOBS), len(entries)
    )
    if wanted <= 1:
        yield from (job(entry, scan_id, options.on_step) for entry, scan_id in work)
        return
    import joblib

    jobs = wanted if options.jobs else min(wanted, joblib.cpu_count())
    try:
        parallel = joblib.Parallel(jobs, return_as="generator", batch_size=1)
        yield from parallel(joblib.delayed(job)(entry, scan_id) for entry, scan_id in work)
    except BrokenExecutor as error:
        raise HippoADError(
            "a worker process was killed, most likely for memory", "Lower --jobs"
        ) from error
