"""`hippoad change`."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from HippoADLib.cohort.clocks import path_clocks
from HippoADLib.cohort.inputs import list_scans
from HippoADLib.cohort.selection import Selection
from HippoADLib.cohort.timelines import Scan, Timeline, read_timelines
from HippoADLib.errors import UsageError
from HippoADLib.execution.listener import SILENT, Listener
from HippoADLib.pipeline.change.batch import run_changes
from HippoADLib.pipeline.planning import with_stated_source
from HippoADLib.results.result import Result
from HippoADLib.workflows.inputs import compute_of, norms_of, with_options
from HippoADLib.workflows.options import AnyPath, Options
from HippoADLib.workflows.validation import checked, validated


def change(
    cohort: AnyPath | Sequence[AnyPath],
    out: AnyPath,
    options: Options = Options(),
    interval: float | None = None,
    selection: Selection = Selection(),
    *,
    listener: Listener = SILENT,
) -> list[Result]:
    """Measure each person's change between visits, and write the results into `out`.

    `cohort` is a table or a folder. Or it is one person's scans: then `interval` is the years from
    the first of two to the second, and an age among the options is that at the last scan.
    """
    paths = [Path(cohort)] if isinstance(cohort, str | PathLike) else [*map(Path, cohort)]
    if interval is not None and len(paths) != 2:
        raise UsageError("an interval lies between two scans", "Name the earlier and the later one")
    if len(paths) == 1:
        if options.covariates:
            raise UsageError("covariates are one person's", "Give the table columns age and sex")
        found = read_timelines(paths[0], validated(selection))
    else:
        found = [_of_one_person(paths, interval)]
    timelines = [_with_options(timeline, options) for timeline in found]
    return run_changes(timelines, Path(out), norms_of(options), compute_of(options), listener)


def _of_one_person(paths: Sequence[Path], interval: float | None) -> Timeline:
    entries = list_scans(paths)
    if len(entries) != len(paths):
        raise UsageError("a table or a folder of scans stands alone", "Name it and nothing else")
    if interval is None:
        # A date in a folder that holds them all is none of theirs.
        shared = set.intersection(*(set(Path(entry.source).parts) for entry in entries))
        texts = ("/".join(p for p in Path(e.source).parts if p not in shared) for e in entries)
        scans = [Scan(e, path_clocks(e.image, t)) for e, t in zip(entries, texts, strict=True)]
    else:
        years = (0.0, checked("interval", interval))
        scans = [Scan(entry, {"given": each}) for entry, each in zip(entries, years, strict=True)]
    return Timeline(entries[-1].name, scans)


def _with_options(timeline: Timeline, options: Options) -> Timeline:
    earlier, last = replace(options, covariates={}), timeline.scans[-1:]
    entries = (with_options(s.entry, options if s in last else earlier) for s in timeline.scans)
    scans = [
        replace(scan, entry=with_stated_source(entry))
        for scan, entry in zip(timeline.scans, entries, strict=True)
    ]
    return replace(timeline, scans=scans)
