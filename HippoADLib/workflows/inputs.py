"""From what a command was given to the scans or the cohort that it works on, and where."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from HippoADLib import resources
from HippoADLib.catalogue.segmenters import NEWEST_SEGMENTER
from HippoADLib.cohort.cohort import Cohort, Selection, read_cohort
from HippoADLib.cohort.entry import Entry
from HippoADLib.cohort.inputs import list_scans
from HippoADLib.errors import HippoADError, UsageError
from HippoADLib.execution.listener import Listener
from HippoADLib.execution.workers import Compute
from HippoADLib.pipeline.person import with_entered
from HippoADLib.results import files
from HippoADLib.results.result import BUILT_IN
from HippoADLib.workflows.options import AnyPath, Options
from HippoADLib.workflows.validation import validated

MAX_REASONS = 8
# These describe the person, whether or not a model reads them.
PERSONAL_COVARIATES = ("age", "sex")


def compute_of(options: Options) -> Compute:
    return Compute(options.jobs, options.scheduler, options.device)


def norms_of(options: Options) -> Path:
    """The file that the option names, or that lies in the folder that it names."""
    if options.norms is None:
        return resources.NORMS
    from HippoADLib.statistics.norms_file import load_norms

    path = (options.norms / files.NORMS if options.norms.is_dir() else options.norms).absolute()
    load_norms(path)  # so that a wrong file is named once, and not for each scan
    return path


def scans_of(
    scans: AnyPath | Iterable[AnyPath], options: Options, covariates: Sequence[str] = ()
) -> list[Entry]:
    """`covariates` are those that the models read."""
    known = dict.fromkeys([*PERSONAL_COVARIATES, *covariates])
    if unknown := [name for name in options.covariates if name not in known]:
        raise UsageError(f"nothing reads the covariate {unknown[0]}", f"Give {', '.join(known)}")
    paths = [scans] if isinstance(scans, str | PathLike) else scans
    listed = list_scans(map(Path, paths), options.segmentation, covariates)
    if options.covariates and len(listed) > 1:
        raise HippoADError(
            f"one person's covariates were given for {len(listed)} scans",
            "List the scans in a table, with a column for each covariate",
        )
    return [with_options(entry, options) for entry in listed]


def cohort_of(
    table: AnyPath,
    task: str,
    covariates: Sequence[str],
    selection: Selection,
    options: Options,
    listener: Listener,
    outcome_needed: bool = True,
) -> Cohort:
    cohort = read_cohort(Path(table), task, covariates, validated(selection), outcome_needed)
    _describe(cohort, listener)
    options = replace(options, covariates={})  # which are a lone scan's
    members = [replace(m, entry=with_options(m.entry, options)) for m in cohort.members]
    return replace(cohort, members=members)


def with_options(entry: Entry, options: Options) -> Entry:
    """With absolute paths, since a worker need not share this process's folder."""
    corrected = options.corrected and entry.segmentation
    return replace(
        with_entered(entry, options.covariates),
        image=Path(entry.source),
        segmentation=entry.segmentation and entry.segmentation.absolute(),
        segmentation_source=BUILT_IN if corrected else entry.segmentation_source,
        segmenter=options.segmenter or NEWEST_SEGMENTER,
        aligned=options.aligned or entry.aligned,
        axes=entry.axes or options.axes,
        series=options.series if entry.series is None else entry.series,
        values={**options.covariates, **entry.values},
    )


def _describe(cohort: Cohort, listener: Listener) -> None:
    columns = (
        name if header.casefold() == name else f"{header} as {name}"
        for name, header in cohort.columns.items()
    )
    listener.note(f"{cohort.source + ' table: ' if cohort.source else ''}{cohort.sentence}")
    listener.note(f"Columns: {', '.join(columns)}.")
    for reading in cohort.readings:
        listener.note(f"  {reading}")
    for reason, count in Counter(each.reason for each in cohort.left_out).most_common(MAX_REASONS):
        listener.note(f"Left out, {count}: {reason}.")
