"""What `train` and `evaluate` have found, as a study's tables, plots and files."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from HippoADLib.catalogue.tasks import TASKS
from HippoADLib.cohort.splits import Fold
from HippoADLib.imaging.image import Array
from HippoADLib.learning.tasks import objective_of
from HippoADLib.pipeline.loaded_models import ModelFile
from HippoADLib.reports.pages import render
from HippoADLib.reports.plots import plot_svg, svg_address
from HippoADLib.representations.narrowing import partial_box_sentence
from HippoADLib.results import files, wording
from HippoADLib.results.card import labelled_name
from HippoADLib.results.study import Study
from HippoADLib.results.summaries import set_aside, write_summaries
from HippoADLib.results.table import csv_bytes, risks_in
from HippoADLib.study import cohort_table
from HippoADLib.study.participants import Participants
from HippoADLib.study.workspace import Workspace

NAMES = (files.METRICS, files.STUDY, files.REPORT, files.PREDICTIONS, files.LEFT_OUT)
FIGURES = "figure-*.svg"
Predictions = Mapping[str, list[dict[str, Any]]]


def model_sentences(file: ModelFile) -> list[str]:
    """Its card, and that its box is narrowed if the card does not say so."""
    box, header = partial_box_sentence(file.load().recipe), file.header
    return [*wording.model_sentences(header), *([] if box in header["limits"] else [box])]


def scored_study(
    title: str,
    sentences: list[str],
    group: Participants,
    scores: Mapping[str, Array],
    predictions: Predictions,
    metrics: dict[str, dict[str, Any]],
) -> Study:
    task = objective_of(group.cohort.task)
    plots: dict[tuple[str, str], dict[str, Any]] = {}
    for name, own in scores.items():
        for kind, plot in task.curves(own, group.targets, predictions[name]).items():
            if "" in plot["lines"]:  # one line for each model, which can share a plot
                shared = plots.setdefault((kind, ""), {**plot, "lines": {}, "diagonal": True})
                shared["lines"][name] = plot["lines"][""]
            else:
                plots[kind, name] = {**plot, "title": f"{name}: {plot['title']}"}
    return Study(
        title,
        [*sentences, *group.notes],
        {
            "Comparison" if len(metrics) > 1 else "Performance": wording.metrics_table(metrics),
            cohort_table.TITLE: cohort_table.cohort_table(group.cohort),
        },
        sorted(plots.values(), key=lambda plot: plot["title"].startswith("Calibration")),
        metrics,
        group.left_out(),
    )


def tables(
    group: Participants,
    scores: Mapping[str, Array],
    predictions: Predictions,
    headers: Mapping[str, Mapping[str, Any]],
    folds: Sequence[Fold] = (),
) -> dict[str, bytes]:
    """predictions.csv and, with folds, splits.csv. `headers` describe the models."""
    members, columns = group.cohort.members, TASKS[group.cohort.task].columns
    tested = {index: {"fold": n} for n, fold in enumerate(folds, 1) for index in fold.test.tolist()}
    rows = [
        {"id": member.entry.name, "representation": name, **tested.get(index, {})}
        | {"score": round(float(own[index]), 6), **risks_in(predictions[name][index])}
        | {column: f"{value:.10g}" for column, value in zip(columns, member.target, strict=True)}
        | {"model": labelled_name(headers[name]) if name in headers else name}
        for name, own in scores.items()
        for index, member in enumerate(members)
    ]
    if not folds:
        return {files.PREDICTIONS: csv_bytes(rows)}
    splits: list[dict[str, object]] = [
        {"id": member.entry.name, "person": person + 1, **tested[index]}
        for index, (member, person) in enumerate(zip(members, group.people.tolist(), strict=True))
    ]
    for number, fold in enumerate(folds, 1):
        for part in ("training", "validation", "test"):
            for index in getattr(fold, part):
                splits[index][f"fold_{number}"] = part
    return {files.PREDICTIONS: csv_bytes(rows), files.SPLITS: csv_bytes(splits)}


def publish(
    study: Study,
    contents: dict[str, bytes],
    space: Workspace,
    also: Sequence[str] = (),
    pictures: Sequence[str] = (),
) -> Study:
    """The metrics come last. `also` are patterns of more files that belong to an earlier run."""
    left_out = [{name: each[name] for name in ("id", "reason")} for each in study.left_out]
    plots = [*study.plots, *study.learning]
    figures = {_figure_name(n, plot): plot_svg(plot) for n, plot in enumerate(plots, 1)}
    drawn = {
        plot["title"]: svg_address(svg) for plot, svg in zip(plots, figures.values(), strict=True)
    }
    contents = (
        contents
        | figures
        | {
            files.LEFT_OUT: csv_bytes(left_out, ("id", "reason")),
            files.REPORT: render("study.html", study=study, pictures=pictures, drawn=drawn),
            files.STUDY: study.to_bytes(),
        }
    )
    if study.metrics:
        contents[files.METRICS] = json.dumps(study.metrics, indent=1).encode()
    if earlier := set_aside(
        space.folder, contents, (*NAMES, files.SPLITS, FIGURES, *contents, *also)
    ):
        space.listener.note(f"What was in the folder before is now in {earlier}")
    write_summaries(space.folder, contents)
    return study


def _figure_name(number: int, plot: Mapping[str, Any]) -> str:
    words = re.findall("[a-z0-9]+", plot["title"].lower())
    return FIGURES.replace("*", "-".join([str(number), *words]))
