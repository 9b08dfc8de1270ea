"""`hippoad evaluate`: a finished model on an outside cohort."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from HippoADLib.cohort.cohort import Selection, read_cohort
from HippoADLib.errors import HippoADError
from HippoADLib.learning.model import Model
from HippoADLib.learning.model_file import describe
from HippoADLib.learning.performance import measure
from HippoADLib.learning.tasks import objective_of
from HippoADLib.results import files, wording
from HippoADLib.results.study import Study
from HippoADLib.workflows import study_files
from HippoADLib.workflows.cards import is_simulated
from HippoADLib.workflows.check import tell_about
from HippoADLib.workflows.loaded_models import ModelFile
from HippoADLib.workflows.options import AnyPath, Options
from HippoADLib.workflows.output_folder import claimed
from HippoADLib.workflows.ready import MAX_DEFAULT_JOBS, Ready
from HippoADLib.workflows.scoring import Person, in_shares, prepare_for
from HippoADLib.workflows.workers import Workers

# About as long as a process takes to start.
SHARE = 200
_SEEN = "The model was trained on this person: their {} matches. Leave them out."


def evaluate(
    model: str | Path,
    cohort: AnyPath,
    out: AnyPath,
    selection: Selection = Selection(),
    options: Options = Options(),
    cache: AnyPath | None = None,
    any_source: bool = False,
) -> Study:
    """People whom the model was trained on are refused, by their ID or by their image."""
    file = ModelFile.of(model)
    loaded = file.load()
    task = objective_of(loaded.task)
    listed = read_cohort(Path(cohort), loaded.task, list(loaded.covariates), selection)
    tell_about(listed, options)
    task.require()
    if all(member.person in loaded.roster for member in listed.members):
        raise HippoADError(
            "the model was trained on everyone in this table",
            "Name an outside cohort; if these are other people with the same IDs, rename them",
            listed.path,
        )
    with (
        claimed(out, study_files.NAMES, options) as folder,
        Workers(options, MAX_DEFAULT_JOBS) as workers,
    ):
        store = Path(cache or folder / files.CACHE).absolute()
        found = prepare_for(loaded, listed, store, workers, options, any_source)
        pairs = list(zip(listed.members, found, strict=True))
        # One known image gives away all the scans of its person.
        known = {
            m.person
            for m, own in pairs
            if isinstance(own, list) and own[0].fingerprint in loaded.roster
        }
        for index, member in enumerate(listed.members):
            if member.person in known or member.person in loaded.roster:
                found[index] = _SEEN.format("image" if member.person in known else "ID")
        ready = Ready.of(listed, found, options)
        shares = in_shares("Scoring", _predictions, file, ready, SHARE, workers, options)
        name = loaded.recipe.representation
        readings = {name: [each for share in shares for each in share]}
        scores = {name: np.array([each["score"] for each in readings[name]])}

        metrics = measure(task, scores, ready.targets, ready.people, seed=0)
        sentences = [
            *wording.model_sentences(describe(loaded)),
            *[wording.SIMULATED_COHORT] * is_simulated(listed),
            f"Evaluated on {ready.cohort.sentence} The ranges are 95% bootstrap intervals.",
        ]
        title = f"{loaded.card.name} on an outside cohort"
        study = study_files.scored_study(title, sentences, ready, scores, readings, metrics)
        return study_files.publish(
            folder, study, study_files.tables(ready, scores, readings), options
        )


def _predictions(model: Model, people: Iterator[Person]) -> list[dict[str, Any]]:
    return [model.predict(arrays["input"], values) for arrays, values in people]
