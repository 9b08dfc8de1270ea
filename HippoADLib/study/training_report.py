"""What `train` has found, as a study's tables, plots and files."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from HippoADLib.catalogue.tasks import METRIC_LABELS, TASKS
from HippoADLib.cohort.splits import Fold
from HippoADLib.imaging.image import Array
from HippoADLib.learning.cross_validation import CrossValidation
from HippoADLib.learning.model_file import describe, model_bytes
from HippoADLib.results import files, wording
from HippoADLib.results.model_header import SUFFIX
from HippoADLib.results.study import Study
from HippoADLib.study import reporting
from HippoADLib.study.known_people import anatomy_file, ids_file
from HippoADLib.study.methods import partial_box_sentences, training_methods
from HippoADLib.study.model_specs import ModelSpec
from HippoADLib.study.participants import Participants
from HippoADLib.study.plan import Plan
from HippoADLib.study.training import Training, confounders
from HippoADLib.study.workspace import Workspace


def file_names(specs: Sequence[ModelSpec]) -> list[str]:
    models = (spec.name + SUFFIX for spec in specs)
    return [*reporting.NAMES, files.SPLITS, files.TRAINED_ON, files.TRAINED_ON_ANATOMY, *models]


def publish_training(
    training: Training,
    specs: Sequence[ModelSpec],
    plan: Plan,
    group: Participants,
    space: Workspace,
) -> Study:
    scores = {name: each.scores for name, each in training.held_out.items()}
    predictions = {name: each.predictions for name, each in training.held_out.items()}
    sentences = [
        f"{group.cohort.sentence} {len(training.folds)}-fold cross-validation, split by person. "
        "The ranges are 95% bootstrap intervals.",
        *partial_box_sentences(spec.recipe for spec in specs),
    ]
    if any(model.card.simulated for model in training.models.values()):
        sentences.insert(0, wording.SIMULATED)
    title = f"{group.cohort.task.capitalize()} study"
    study = reporting.scored_study(title, sentences, group, scores, predictions, training.metrics)

    contents = {name + SUFFIX: model_bytes(model) for name, model in training.models.items()}
    study = replace(
        study,
        models=list(contents),
        methods=training_methods(specs, plan, group),
        tables=study.tables | _details(training, group),
        learning=[_learning_plot(name, each) for name, each in training.validated.items()],
    )
    contents[files.TRAINED_ON] = ids_file(training.known.ids)
    contents[files.TRAINED_ON_ANATOMY] = anatomy_file(training.known.signatures)
    headers = {name: describe(model) for name, model in training.models.items()}
    contents |= reporting.tables(group, scores, predictions, headers, training.folds)
    return reporting.publish(study, contents, space, also=[f"*{SUFFIX}"])


def _details(training: Training, group: Participants) -> dict[str, list[list[str]]]:
    described = ([name, model.card.description] for name, model in training.models.items())
    return {
        "Each fold": _fold_table(training.metrics, training.validated),
        "Balance of the splits": _balance_table(group, training.folds),
        "Models": [["Model", ""], *described],
    }


def _learning_plot(name: str, held_out: CrossValidation) -> dict[str, Any]:
    return wording.learning_plot(
        name, {n: run["history"] for n, run in enumerate(held_out.learning, 1)}
    )


def _fold_table(
    metrics: dict[str, dict[str, Any]], trained: Mapping[str, CrossValidation]
) -> list[list[str]]:
    names = [name for name in METRIC_LABELS if name in next(iter(metrics.values()))]
    rows = [["Model", "Fold", *(METRIC_LABELS[name] for name in names), "Epoch kept"]]
    for model, validated in trained.items():
        for number, (fold, run) in enumerate(
            zip(metrics[model]["folds"], validated.learning, strict=True), 1
        ):
            cells = (wording.metric_cell(fold, name) for name in names)
            rows.append(
                [model, str(number), *cells, f"{run['best_epoch']} of {len(run['history'])}"]
            )
    return rows


def _balance_table(group: Participants, folds: Sequence[Fold]) -> list[list[str]]:
    """Each cell is the test part's mean, then that of the rest."""
    design = TASKS[group.cohort.task]
    outcome = f"Share {design.groups[1]}" if design.groups else group.cohort.target.capitalize()
    columns = {outcome: group.targets[:, 0]} | {
        "Share male" if name == "sex" else name.capitalize(): column
        for name, column in zip(design.confounders, confounders(group.cohort).T, strict=True)
        if np.isfinite(column).any()
    }
    rows = [["Fold", "Scans, test / rest", *columns, "Propensity gap"]]
    for number, fold in enumerate(folds, 1):
        parts = (fold.test, np.r_[fold.training, fold.validation])
        means = (" / ".join(_mean(column[part]) for part in parts) for column in columns.values())
        rows.append(
            [str(number), f"{len(parts[0])} / {len(parts[1])}", *means, f"{fold.imbalance:.3f}"]
        )
    usual = "A usual partition"
    return [*rows, [usual, "", *[""] * len(columns), f"{folds[0].usual_imbalance:.3f}"]]


def _mean(values: Array) -> str:
    return f"{np.nanmean(values):.2f}" if np.isfinite(values).any() else "-"
