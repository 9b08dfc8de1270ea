"""`hippoad train`: from a cohort table to models and their comparison."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from HippoADLib.catalogue.representations import REPRESENTATIONS
from HippoADLib.catalogue.tasks import TASKS
from HippoADLib.cohort.cohort import Cohort
from HippoADLib.cohort.columns import standard_name
from HippoADLib.cohort.splits import split_by_person
from HippoADLib.imaging.image import Array
from HippoADLib.learning.cross_validation import CrossValidation
from HippoADLib.learning.fold_training import Lesson
from HippoADLib.learning.model_file import model_bytes
from HippoADLib.learning.performance import measure
from HippoADLib.learning.roster import Roster
from HippoADLib.learning.tasks import objective_of
from HippoADLib.results import files
from HippoADLib.results.model_header import SUFFIX
from HippoADLib.results.study import Study
from HippoADLib.workflows import folds as folding
from HippoADLib.workflows import study_files
from HippoADLib.workflows.arms import Arm, plan_arms
from HippoADLib.workflows.cards import card_for
from HippoADLib.workflows.check import check
from HippoADLib.workflows.head_start import with_head_start
from HippoADLib.workflows.options import AnyPath, Options
from HippoADLib.workflows.output_folder import claimed
from HippoADLib.workflows.plan import Plan
from HippoADLib.workflows.prepared import Prepared, commonest_recipes, of_one_kind, prepare
from HippoADLib.workflows.ready import MAX_DEFAULT_JOBS, Ready
from HippoADLib.workflows.workers import Workers


def train(
    cohort: AnyPath,
    out: AnyPath,
    plan: Plan = Plan(),
    options: Options = Options(),
    cache: AnyPath | None = None,
) -> Study:
    """Cross-validate each model on the same folds. Called again, it does only what is left.

    `cache` holds the representations and the checkpoints; by default it is in `out`.
    """
    task, listed = objective_of(plan.task), check(cohort, plan, options)
    task.require()
    entries = [member.entry for member in listed.members]
    arms = plan_arms(plan, entries, options)
    names = (*study_files.NAMES, files.SPLITS, *(arm.name + SUFFIX for arm in arms))
    with claimed(out, names, options) as folder, Workers(options, MAX_DEFAULT_JOBS) as workers:
        store = Path(cache or folder / files.CACHE).absolute()
        found = prepare(entries, [arm.recipe for arm in arms], store, workers, options)
        ready = Ready.of(listed, of_one_kind(found, commonest_recipes(found)), options)
        ready.cohort.check_sizes(plan.folds)
        confounders = _confounders(ready.cohort)
        folds = split_by_person(
            ready.people, ready.targets[:, 0], confounders, plan.folds, plan.seed
        )

        jobs, marks = {}, ready.marks
        for number, arm in enumerate(arms):
            lesson = _lesson(arm, plan, ready, [own[number] for own in ready.inputs])
            if plan.pretraining and REPRESENTATIONS[arm.recipe.representation].is_image:
                lesson, seen = with_head_start(lesson, plan, ready, store, workers, options)
                marks |= seen
            jobs[arm.name] = folding.fold_jobs(lesson, folds, plan.seed, store, options.device)
        folding.train_folds(jobs, [arm.name for arm in arms if arm.large], workers, options)
        workers.stop()

        options.on_step("Writing the report", 0.0)
        trained = {name: CrossValidation.of(own) for name, own in jobs.items()}
        scores, tests = {n: each.scores for n, each in trained.items()}, [f.test for f in folds]
        metrics = measure(task, scores, ready.targets, ready.people, plan.seed, tests)
        method, covariates = f"{plan.folds}-fold cross-validation by person", _covariates(plan)
        models = {
            arm.name: trained[arm.name].model(
                card_for(arm, plan, ready.cohort, folder),
                {"method": method, **metrics[arm.name]},
                covariates,
                Roster.of(marks),
            )
            for arm in arms
        }
        contents = {name + SUFFIX: model_bytes(model) for name, model in models.items()}
        study = study_files.training_study(ready, models, trained, metrics, folds, confounders)
        readings = {name: each.readings for name, each in trained.items()}
        contents |= study_files.tables(ready, scores, readings, folds)
        return study_files.publish(folder, study, contents, options, also=[f"*{SUFFIX}"])


def _covariates(plan: Plan) -> list[str]:
    return list(dict.fromkeys(map(standard_name, plan.covariates)))


def _confounders(cohort: Cohort) -> Array:
    names = TASKS[cohort.task].confounders
    return np.array([[m.confounders.get(name, np.nan) for name in names] for m in cohort.members])


def _lesson(arm: Arm, plan: Plan, ready: Ready, inputs: Sequence[Prepared]) -> Lesson:
    values = [[m.entry.values[name] for name in _covariates(plan)] for m in ready.cohort.members]
    paths, recipe = [each.file for each in inputs], inputs[0].recipe
    return Lesson(
        plan.task, recipe, arm.architecture, arm.settings, paths, np.array(values), ready.targets
    )
