"""Pretraining a box network on the scans of people outside the cohort."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from HippoADLib.catalogue.representations import VOLUME
from HippoADLib.cohort.people import person_of
from HippoADLib.errors import HippoADError
from HippoADLib.learning.devices import keep_freed_memory
from HippoADLib.learning.fold_training import Lesson, save_state
from HippoADLib.learning.pretraining import pretrain
from HippoADLib.workflows.folds import lesson_key
from HippoADLib.workflows.options import Options
from HippoADLib.workflows.plan import Plan
from HippoADLib.workflows.prepared import prepare
from HippoADLib.workflows.ready import Ready
from HippoADLib.workflows.threads import one_thread
from HippoADLib.workflows.workers import Workers


def with_head_start(
    lesson: Lesson, plan: Plan, ready: Ready, cache: Path, workers: Workers, options: Options
) -> tuple[Lesson, set[str]]:
    """The lesson with its starting weights, and the marks of the people whom they have seen."""
    recipes = [lesson.recipe, replace(lesson.recipe, representation=VOLUME)]
    found = prepare(plan.pretraining, recipes, cache, workers, options)
    others = [
        (e, own) for e, own in zip(plan.pretraining, found, strict=True) if isinstance(own, list)
    ]
    marks = {mark for entry, own in others for mark in (person_of(entry.name), own[0].fingerprint)}
    if not others or marks & ready.marks:
        raise HippoADError(
            "the scans for pretraining are unusable, or some are of people in the cohort",
            "Give good scans of other people",
        )
    boxes, nothing = [own[0].file for _, own in others], np.zeros((0, 0))
    first = replace(lesson, files=boxes, covariates=nothing, targets=nothing)
    start = cache / f"{lesson_key(first, plan.seed)}.start"
    if not start.exists():
        options.on_step("Pretraining", 0.0)
        volumes = np.array([load_file(own[1].file)["input"][:, 0] for _, own in others])
        people = np.unique([person_of(entry.name) for entry, _ in others], return_inverse=True)[1]
        keep_freed_memory()
        with one_thread():
            save_state(pretrain(first, volumes, people, plan.seed), start)
    return replace(lesson, start=start), marks
