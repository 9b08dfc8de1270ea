"""What `train` and `evaluate` have found, as a study's tables, plots and files."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from HippoADLib.catalogue.tasks import METRIC_LABELS, TASKS
from HippoADLib.cohort.splits import Fold
from HippoADLib.imaging.image import Array
from HippoADLib.learning.cross_validation import CrossValidation
from HippoADLib.learning.model import Model
from HippoADLib.learning.tasks import objective_of
from HippoADLib.reports.pages import render
from HippoADLib.results import files, wording
from HippoADLib.results.model_header import SUFFIX
from HippoADLib.results.study import Study
from HippoADLib.results.summaries import set_aside, write_summaries
from HippoADLib.results.table import csv_bytes, risks_in
from HippoADLib.workflows.options import Options
from HippoADLib.workflows.ready import Ready

NAMES = (files.METRICS, files.STUDY, files.REPORT, files.PREDICTIONS, files.LEFT_OUT)
Readings = Mapping[str, list[dict[str, Any]]]


def scored_study(
    title: str,
    sentences: list[str],
    ready: Ready,
    scores: Mapping[str, Array],
    readings: Readings,
    metrics: dict[str, dict[str, Any]],
) -> Study:
    task = objective_of(ready.cohort.task)
    plots: dict[tuple[str, str], dict[str, Any]] = {}
    for name, own in scores.items():
        for kind, plot in task.curves(own, ready.targets, readings[name]).items():
            if "" in plot["lines"]:  # one line for each model, which can share a plot
                shared = plots.setdefault((kind, ""), {**plot, "lines": {}, "diagonal": True})
                shared["lines"][name] = plot["lines"][""]
            else:
                plots[kind, name] = {**plot, "title": f"{name}: {plot['title']}"}
    return Study(
        title,
        [*sentences, *ready.notes],
        {"Comparison" if len(metrics) > 1 else "Performance": wording.metrics_table(metrics)},
        sorted(plots.values(), key=lambda plot: plot["title"].startswith("Calibration")),
        metrics,
        [asdict(each) for each in ready.cohort.left_out],
    )


def training_study(
    ready: Ready,
    models: Mapping[str, Model],
    trained: Mapping[str, CrossValidation],
    metrics: dict[str, dict[str, Any]],
    folds: Sequence[Fold],
    confounders: Array,
) -> Study:
    cohort, simulated = ready.cohort, next(iter(models.values())).card.simulated
    sentences = [
        *[wording.SIMULATED] * simulated,
        f"{cohort.sentence} Each was scored by the one of {len(folds)} folds that never saw them. "
        "The ranges are 95% bootstrap intervals.",
    ]
    scores = {name: each.scores for name, each in trained.items()}
    readings = {name: each.readings for name, each in trained.items()}
    study = scored_study(
        f"{cohort.task.capitalize()} study", sentences, ready, scores, readings, metrics
    )
    study.models = [name + SUFFIX for name in models]
    study.tables["Each fold"] = _fold_table(metrics, trained)
    study.tables["Balance of the splits"] = _balance_table(ready, folds, confounders)
    study.tables["Models"] = [
        ["Model", ""],
        *([n, m.card.description] for n, m in models.items()),
    ]
    study.learning = [
        wording.learning_plot(name, {n: run["history"] for n, run in enumerate(each.learning, 1)})
        for name, each in trained.items()
    ]
    return study


def tables(
    ready: Ready, scores: Mapping[str, Array], readings: Readings, folds: Sequence[Fold] = ()
) -> dict[str, bytes]:
    """predictions.csv and, with folds, splits.csv."""
    members, columns = ready.cohort.members, TASKS[ready.cohort.task].columns
    tested = {index: {"fold": n} for n, fold in enumerate(folds, 1) for index in fold.test.tolist()}
    rows = [
        {"id": member.entry.name, "representation": name, **tested.get(index, {})}
        | {"score": round(float(own[index]), 6), **risks_in(readings[name][index])}
        | {column: f"{value:g}" for column, value in zip(columns, member.target, strict=True)}
        for name, own in scores.items()
        for index, member in enumerate(members)
    ]
    if not folds:
        return {files.PREDICTIONS: csv_bytes(rows)}
    splits: list[dict[str, object]] = [
        {"id": member.entry.name, "person": person + 1, **tested[index]}
        for index, (member, person) in enumerate(zip(members, ready.people.tolist(), strict=True))
    ]
    for number, fold in enumerate(folds, 1):
        for part in ("training", "validation", "test"):
            for index in getattr(fold, part):
                splits[index][f"fold_{number}"] = part
    return {files.PREDICTIONS: csv_bytes(rows), files.SPLITS: csv_bytes(splits)}


def publish(
    out: Path,
    study: Study,
    contents: dict[str, bytes],
    options: Options,
    also: Sequence[str] = (),
    pictures: Sequence[str] = (),
) -> Study:
    """The metrics come last. `also` are patterns of more files that belong to an earlier run."""
    left_out = [{name: each[name] for name in ("id", "reason")} for each in study.left_out]
    contents = contents | {
        files.LEFT_OUT: csv_bytes(left_out, ("id", "reason")),
        files.REPORT: render("study.html", study=study, pictures=pictures),
        files.STUDY: study.to_bytes(),
    }
    if study.metrics:
        contents[files.METRICS] = json.dumps(study.metrics, indent=1).encode()
    if earlier := set_aside(out, contents, (*NAMES, files.SPLITS, *contents, *also)):
        options.on_note(f"What was in the folder before is now in {earlier}")
    write_summaries(out, contents)
    return study


def _fold_table(
    metrics: dict[str, dict[str, Any]], trained: Mapping[str, CrossValidation]
) -> list[list[str]]:
    names = [name for name in METRIC_LABELS if name in next(iter(metrics.values()))]
    rows = [["Model", "Fold", *(METRIC_LABELS[name] for name in names), "Epoch kept"]]
    for model, measured in metrics.items():
        for number, (fold, run) in enumerate(
            zip(measured["folds"], trained[model].learning, strict=True), 1
        ):
            cells = (wording.metric_cell(fold, name) for name in names)
            rows.append(
                [model, str(number), *cells, f"{run['best_epoch']} of {len(run['history'])}"]
            )
    return rows


def _balance_table(ready: Ready, folds: Sequence[Fold], confounders: Array) -> list[list[str]]:
    """Each cell is the test part's mean, then that of the rest."""
    design = TASKS[ready.cohort.task]
    columns = {f"Share {design.groups[1]}": ready.targets[:, 0]} | {
        "Share male" if name == "sex" else name.capitalize(): column
        for name, column in zip(design.confounders, confounders.T, strict=True)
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
