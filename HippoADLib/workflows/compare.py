"""`hippoad compare`: where on the surface two groups differ, or a number acts."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from HippoADLib.catalogue.choices import PERMUTATIONS
from HippoADLib.cohort.cohort import Selection
from HippoADLib.cohort.columns import standard_name
from HippoADLib.cohort.contrasts import contrast_in
from HippoADLib.cohort.exports import read_as_plain
from HippoADLib.execution.listener import SILENT, Listener
from HippoADLib.results.study import Study
from HippoADLib.study import comparison
from HippoADLib.study.comparison_report import NAMES, publish_comparison
from HippoADLib.study.methods import SHAPE_SENTENCE, preparation_sentences
from HippoADLib.study.participants import participants
from HippoADLib.study.workspace import open_workspace
from HippoADLib.workflows.inputs import cohort_of, compute_of
from HippoADLib.workflows.options import AnyPath, Options
from HippoADLib.workflows.validation import checked


def compare(
    cohort: AnyPath,
    out: AnyPath,
    by: str,
    covariates: Sequence[str] = (),
    groups: Sequence[str] = (),
    permutations: int = PERMUTATIONS,
    seed: int = 0,
    selection: Selection = Selection(),
    options: Options = Options(),
    cache: AnyPath | None = None,
    *,
    listener: Listener = SILENT,
) -> Study:
    """`by` is a column of groups or numbers. `groups` choose two of it, the reference first."""
    contrast = contrast_in(read_as_plain(Path(cohort)), by, checked("groups", groups))
    names = [*dict.fromkeys(map(standard_name, checked("covariates", covariates)))]
    question = comparison.Question(
        contrast, names, checked("permutations", permutations), checked("seed", seed)
    )
    task = "diagnosis" if contrast.is_diagnosis and not groups else "regression"
    selection = replace(selection, target=contrast.column, groups=contrast.groups)
    listed = cohort_of(
        cohort, task, checked("covariates", covariates), selection, options, listener
    )
    comparison.design_for(question, listed)  # so that it is refused before any scan is read
    with open_workspace(out, NAMES, cache, compute_of(options), listener) as space:
        prepared = comparison.prepared_shapes(listed, space)
        group = comparison.one_scan_each(participants(listed, prepared, listener))
        listener.step("Testing", 0.0)
        found = comparison.compared(question, group.cohort, comparison.observed_shapes(group))
        measured = [*preparation_sentences(group), SHAPE_SENTENCE]
        return publish_comparison(found, measured, group.left_out(), space)
