"""Cross-validating each model of a study on the same folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from HippoADLib.catalogue.representations import BOXES
from HippoADLib.catalogue.tasks import TASKS
from HippoADLib.cohort.cohort import Cohort
from HippoADLib.cohort.splits import Fold, split_by_person
from HippoADLib.imaging.image import Array
from HippoADLib.learning.cross_validation import CrossValidation
from HippoADLib.learning.fold_training import Experiment
from HippoADLib.learning.model import Model
from HippoADLib.learning.performance import measure
from HippoADLib.learning.roster import Roster
from HippoADLib.learning.tasks import objective_of
from HippoADLib.study.cards import card_for
from HippoADLib.study.folds import fold_jobs, train_folds
from HippoADLib.study.model_specs import ModelSpec
from HippoADLib.study.participants import Participants
from HippoADLib.study.plan import Plan
from HippoADLib.study.preparation import PreparedScan
from HippoADLib.study.pretraining import pretrained_weights, pretraining_scans
from HippoADLib.study.workspace import Workspace


@dataclass(frozen=True, eq=False)
class Training:
    """Each mapping is by the model's name. `seen` are all scans that any network learned from."""

    folds: Sequence[Fold]
    held_out: dict[str, CrossValidation]
    metrics: dict[str, dict[str, Any]]
    models: dict[str, Model]
    seen: Sequence[PreparedScan]


def train_models(
    specs: Sequence[ModelSpec], plan: Plan, group: Participants, space: Workspace
) -> Training:
    group.cohort.check_sizes(plan.folds)
    classes, balanced_by = group.targets[:, 0], confounders(group.cohort)
    folds = split_by_person(group.people, classes, balanced_by, plan.folds, plan.seed)

    jobs, seen = {}, list(group.scans)
    for number, spec in enumerate(specs):
        experiment = _experiment(spec, number, plan, group)
        if plan.pretraining and spec.recipe.representation in BOXES:
            others = pretraining_scans(plan.pretraining, experiment.recipe, group.scans, space)
            weights = pretrained_weights(experiment, others, plan.seed, space)
            experiment, seen = replace(experiment, initial_weights=weights), [*seen, *others]
        jobs[spec.name] = fold_jobs(experiment, folds, plan.seed, space.cache, space.compute.device)
    train_folds(jobs, [spec.name for spec in specs if spec.large], space)
    space.workers.stop()

    space.listener.step("Writing the report", 0.0)
    held_out = {name: CrossValidation.of(own) for name, own in jobs.items()}
    scores, tests = {n: each.scores for n, each in held_out.items()}, [f.test for f in folds]
    objective = objective_of(plan.task)
    metrics = measure(objective, scores, group.targets, group.people, plan.seed, tests)
    method = f"{plan.folds}-fold cross-validation by person"
    roster = Roster.of(scan.fingerprint for scan in seen)
    models = {
        spec.name: held_out[spec.name].model(
            card_for(spec, plan, group.cohort, space.folder),
            {"method": method, **metrics[spec.name]},
            plan.covariate_names,
            roster,
        )
        for spec in specs
    }
    return Training(folds, held_out, metrics, models, seen)


def confounders(cohort: Cohort) -> Array:
    """(scans, the task's confounders), with NaN where the table gives none."""
    names = TASKS[cohort.task].confounders
    return np.array([[m.confounders.get(name, np.nan) for name in names] for m in cohort.members])


def _experiment(spec: ModelSpec, number: int, plan: Plan, group: Participants) -> Experiment:
    inputs = [scan.inputs[number] for scan in group.scans]
    values = [[s.member.entry.values[name] for name in plan.covariate_names] for s in group.scans]
    return Experiment(
        plan.task,
        inputs[0].recipe,
        spec.architecture,
        spec.settings,
        [each.file for each in inputs],
        np.array(values),
        group.targets,
    )
