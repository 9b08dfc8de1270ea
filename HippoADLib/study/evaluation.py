"""A finished model's performance on an outside cohort."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from HippoADLib.learning.model import Model
from HippoADLib.learning.performance import measure
from HippoADLib.learning.tasks import objective_of
from HippoADLib.pipeline.loaded_models import ModelFile
from HippoADLib.results import wording
from HippoADLib.results.study import Study
from HippoADLib.study import reporting
from HippoADLib.study.cards import is_simulated
from HippoADLib.study.methods import INTERVALS, methods, preparation_sentences
from HippoADLib.study.participants import Participants
from HippoADLib.study.scoring import Example, in_chunks
from HippoADLib.study.workspace import Workspace

# Scoring this many takes about as long as a process takes to start.
CHUNK_SCANS = 200


def evaluate_model(file: ModelFile, group: Participants, space: Workspace) -> Study:
    model = file.load()
    chunks = in_chunks("Scoring", _predictions, file, group, CHUNK_SCANS, space)
    name = model.recipe.representation
    predictions = {name: [each for chunk in chunks for each in chunk]}
    scores = {name: np.array([each["score"] for each in predictions[name]])}
    metrics = measure(objective_of(model.task), scores, group.targets, group.people, seed=0)

    sentences = reporting.model_sentences(file)
    if is_simulated(group.cohort):
        sentences.append(wording.SIMULATED_COHORT)
    sentences.append(
        f"Evaluated on {group.cohort.sentence} The ranges are 95% bootstrap intervals."
    )
    title = f"{model.card.name} on an outside cohort"
    study = reporting.scored_study(title, sentences, group, scores, predictions, metrics)
    applied = f"The model {model.card.name} was applied unchanged: {model.card.description}"
    study = replace(study, methods=methods([*preparation_sentences(group), applied, INTERVALS]))
    return reporting.publish(
        study, reporting.tables(group, scores, predictions, {name: file.header}), space
    )


def _predictions(model: Model, examples: Iterator[Example]) -> list[dict[str, Any]]:
    return [model.predict(arrays["input"], values) for arrays, values in examples]
