"""`hippoad reproduce`: the whole grid of Sarasua et al. (2022), as the paper's tables."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from HippoADLib.catalogue.choices import SURFACES
from HippoADLib.catalogue.representations import REPRESENTATIONS, SPATIAL
from HippoADLib.cohort.cohort import Cohort, Selection
from HippoADLib.cohort.columns import key_of
from HippoADLib.execution.listener import SILENT, Listener
from HippoADLib.learning.tasks import objective_of
from HippoADLib.representations.recipe import Recipe
from HippoADLib.results import wording
from HippoADLib.results.model_header import read_header
from HippoADLib.results.study import Study
from HippoADLib.results.table import csv_bytes
from HippoADLib.study import reporting
from HippoADLib.study.paper_tables import SourceMetrics, paper_tables
from HippoADLib.study.preparation import prepare
from HippoADLib.study.workspace import Workspace, open_workspace
from HippoADLib.workflows.check import check
from HippoADLib.workflows.evaluate import evaluate
from HippoADLib.workflows.inputs import cohort_of, compute_of
from HippoADLib.workflows.options import AnyPath, Options
from HippoADLib.workflows.plan import Plan
from HippoADLib.workflows.train import train
from HippoADLib.workflows.validation import checked, validated

TASKS = ("diagnosis", "prognosis")
TABLES = ("table-1.csv", "table-2.csv", "table-3.csv")
LAYOUT = (
    "The figures of the training cohort are the mean ± SD over the folds. Those of the outside "
    "cohort are of the folds' ensemble, with a 95% bootstrap interval. Tables 1 and 2 are without "
    "augmentation. Each study has its own report in a folder beside this page."
)


def reproduce(
    cohort: AnyPath,
    outside: AnyPath,
    out: AnyPath,
    plan: Plan = Plan(preset="paper"),
    outlines: Sequence[str] = (),
    outside_images: AnyPath | None = None,
    options: Options = Options(),
    cache: AnyPath | None = None,
    *,
    listener: Listener = SILENT,
) -> Study:
    """Train both tasks on `cohort`, and evaluate the diagnosis on `outside`.

    `outlines` are columns of both tables, each with one tool's segmentations. The plan's task,
    augmentations and surfaces are the grid's.
    """
    plans = _plans(validated(plan), checked("outline_columns", outlines) or [""])
    images = Path(outside_images) if outside_images else None
    objective_of("prognosis").require()
    others = []
    for each in plans:  # a wrong cell must not wait for days of training
        for task in TASKS:
            check(cohort, replace(each, task=task), options)
        selection = replace(each.selection, images=images, reviews=None)
        listed = cohort_of(outside, "diagnosis", each.covariates, selection, options, SILENT)
        others.append((listed, selection))

    names = (*reporting.NAMES, *TABLES)
    with open_workspace(out, names, cache, compute_of(options), listener) as space:
        sources, studies = [], []
        run = partial(train, cohort, options=options, cache=space.cache, listener=listener)
        for each, (listed, selection) in zip(plans, others, strict=True):
            folder = space.folder / key_of(selection.outlines)
            diagnosis, prognosis = (run(folder / task, replace(each, task=task)) for task in TASKS)
            models = [folder / "diagnosis" / name for name in diagnosis.models]
            evaluations = _evaluations(models, listed, selection, options, space)
            measured = {name: next(iter(own.metrics.values())) for name, own in evaluations.items()}
            label = selection.outlines or "default"
            sources.append(SourceMetrics(label, diagnosis.metrics, measured, prognosis.metrics))
            studies += [diagnosis, prognosis, *evaluations.values()]
        study = _summary(sources, studies)
        contents = {
            name: csv_bytes([dict(zip(header, row, strict=True)) for row in rows], header)
            for name, (header, *rows) in zip(TABLES, study.tables.values(), strict=True)
        }
        return reporting.publish(study, contents, space)


def _plans(plan: Plan, outlines: Sequence[str]) -> list[Plan]:
    """What reads no outline is trained only once."""
    asked = SPATIAL if "all" in plan.representations else plan.representations
    outlined = [name for name in asked if REPRESENTATIONS[name].uses_outline]
    return [
        replace(
            plan,
            representations=outlined if number else asked,
            augmentations=("none", "paper"),
            surfaces=SURFACES,
            selection=replace(
                plan.selection, outlines=column, mci=plan.selection.mci or "leave-out"
            ),
        )
        for number, column in enumerate(outlines)
    ]


def _evaluations(
    models: Sequence[Path],
    outside: Cohort,
    selection: Selection,
    options: Options,
    space: Workspace,
) -> dict[str, Study]:
    """Each scan is first prepared for all the models at once."""
    recipes = [Recipe.from_json(read_header(path)["recipe"]) for path in models]
    prepare(outside.members, recipes, space)
    space.workers.stop()
    return {
        path.stem: evaluate(
            path,
            outside.path,
            path.parent.with_name("outside") / path.stem,
            selection,
            options,
            space.cache,
            listener=space.listener,
        )
        for path in models
    }


def _summary(sources: Sequence[SourceMetrics], studies: Sequence[Study]) -> Study:
    refused = {each["id"]: each for study in studies for each in study.left_out if each["refused"]}
    warnings = [wording.SIMULATED] if studies[0].simulated else []
    return Study(
        "The tables of Sarasua et al. (2022), on these cohorts",
        [*warnings, LAYOUT],
        paper_tables(sources),
        left_out=list(refused.values()),
        methods=studies[0].methods,
    )
