"""Cross-validating each model of a study on the same folds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from HippoADLib.catalogue.representations import BOXES, VOLUME, is_own_network
from HippoADLib.catalogue.tasks import TASKS
from HippoADLib.cohort.cohort import Cohort, covariate_domains
from HippoADLib.cohort.splits import Fold, split_by_person
from HippoADLib.cohort.variables import Domain, encoded_all
from HippoADLib.execution.threads import one_thread
from HippoADLib.imaging.image import Array
from HippoADLib.learning.cross_validation import CrossValidation, HeldOut, covariates_alone
from HippoADLib.learning.fold_training import Experiment
from HippoADLib.learning.model import Model
from HippoADLib.learning.performance import measure
from HippoADLib.learning.roster import Roster
from HippoADLib.learning.tasks import objective_of
from HippoADLib.study.cards import card_for
from HippoADLib.study.fine_tuning import StartingModel
from HippoADLib.study.folds import fold_jobs, train_folds
from HippoADLib.study.known_people import KnownPeople
from HippoADLib.study.model_specs import ModelSpec
from HippoADLib.study.participants import Participants
from HippoADLib.study.plan import Plan
from HippoADLib.study.pretraining import pretrained_weights, pretraining_scans
from HippoADLib.study.workspace import Workspace

# The name of the baseline that reads the covariates and no scan.
COVARIATES = "covariates"


@dataclass(frozen=True, eq=False)
class Training:
    """Each mapping is by the model's name. `known` are all whom any network learned from.

    The covariates' baseline is only in `held_out` and `metrics`.
    """

    folds: Sequence[Fold]
    validated: dict[str, CrossValidation]
    held_out: dict[str, HeldOut]
    metrics: dict[str, dict[str, Any]]
    models: dict[str, Model]
    known: KnownPeople


def train_models(
    specs: Sequence[ModelSpec],
    plan: Plan,
    group: Participants,
    space: Workspace,
    start: StartingModel | None = None,
) -> Training:
    group.cohort.check_sizes(plan.folds)
    objective = objective_of(plan.task)
    strata, balanced_by = objective.strata(group.targets), confounders(group.cohort)
    folds = split_by_person(group.people, strata, balanced_by, plan.folds, plan.seed)
    domains = covariate_domains(group.cohort.members, plan.covariate_names)

    jobs, seen = {}, list(group.scans)
    for number, spec in enumerate(specs):
        experiment = _experiment(spec, number, domains, group)
        if start and spec.name != VOLUME:
            experiment = replace(experiment, initial_weights=start.weight_files(space.cache))
        elif plan.pretraining and spec.recipe.representation in BOXES:
            others = pretraining_scans(plan.pretraining, experiment.recipe, group.scans, space)
            weights = pretrained_weights(experiment, others, plan.seed, space)
            experiment, seen = replace(experiment, initial_weights=(weights,)), [*seen, *others]
        if is_own_network(spec.architecture.name):
            experiment.new_network()  # so that a fault in it shows before any fold is trained
        jobs[spec.name] = fold_jobs(experiment, folds, plan.seed, space.cache, space.compute.device)
    train_folds(jobs, [spec.name for spec in specs if spec.large], space)
    space.workers.stop()

    space.listener.step("Writing the report", 0.0)
    validated = {name: CrossValidation.of(own) for name, own in jobs.items()}
    held_out = {name: each.held_out for name, each in validated.items()}
    if domains:
        with one_thread():
            held_out[COVARIATES] = covariates_alone(experiment, folds)
    scores, tests = {n: each.scores for n, each in held_out.items()}, [f.test for f in folds]
    metrics = measure(objective, scores, group.targets, group.people, plan.seed, tests)
    method = f"{plan.folds}-fold cross-validation by person"
    known, models = (start.known if start else KnownPeople(Roster())).joined_by(seen), {}
    for spec in specs:
        source = start.model if start and spec.name != VOLUME else None
        models[spec.name] = validated[spec.name].model(
            card_for(spec, plan, group.cohort, space.folder, source.card if source else None),
            {"method": method, **metrics[spec.name]},
            domains,
            known.roster,
            group.cohort.target,
        )
    return Training(folds, validated, held_out, metrics, models, known)


def confounders(cohort: Cohort) -> Array:
    """(scans, the task's confounders), with NaN where the table gives none."""
    names = TASKS[cohort.task].confounders
    return np.array([[m.confounders.get(name, np.nan) for name in names] for m in cohort.members])


def _experiment(
    spec: ModelSpec, number: int, domains: Mapping[str, Domain], group: Participants
) -> Experiment:
    inputs = [scan.inputs[number] for scan in group.scans]
    values = [encoded_all(scan.member.entry.values, domains) for scan in group.scans]
    return Experiment(
        group.cohort.task,
        inputs[0].recipe,
        spec.architecture,
        spec.settings,
        [each.file for each in inputs],
        np.array(values),
        group.targets,
    )
