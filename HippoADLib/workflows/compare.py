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
from HippoADLib.study.change_cohort import SENTENCE, Changes, change_folder
from HippoADLib.study.comparison_report import NAMES, publish_comparison
from HippoADLib.study.methods import SHAPE_SENTENCE, preparation_sentences
from HippoADLib.study.participants import left_out_by_rule, participants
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
    """`by` is a column of groups or numbers. `groups` choose two of it, the reference first.

    If `cohort` is an output folder of `change`, the yearly changes are compared.
    """
    folder, covariates = change_folder(Path(cohort)), checked("covariates", covariates)
    changes = Changes.of(folder) if folder else None
    table = changes.table if changes else read_as_plain(Path(cohort))
    contrast = contrast_in(table, by, checked("groups", groups))
    names = [*dict.fromkeys(map(standard_name, covariates))]
    question = comparison.Question(
        contrast, names, checked("permutations", permutations), checked("seed", seed)
    )
    if changes:
        listed = changes.cohort(question)
        found = comparison.compared(question, listed, changes.observed(listed))
        with open_workspace(out, NAMES, cache, compute_of(options), listener) as space:
            return publish_comparison(found, [SENTENCE], left_out_by_rule(listed), space)

    task = "diagnosis" if contrast.is_diagnosis and not groups else "regression"
    selection = replace(selection, target=contrast.column, groups=contrast.groups)
    listed = cohort_of(cohort, task, covariates, selection, options, listener)
    comparison.design_for(question, listed)  # so that it is refused before any scan is read
    with open_workspace(out, NAMES, cache, compute_of(options), listener) as space:
        prepared = comparison.prepared_shapes(listed, space)
        group = comparison.one_scan_each(participants(listed, prepared, listener))
        listener.step("Testing", 0.0)
        found = comparison.compared(question, group.cohort, comparison.observed_shapes(group))
        measured = [*preparation_sentences(group), SHAPE_SENTENCE]
        return publish_comparison(found, measured, group.left_out(), space)
