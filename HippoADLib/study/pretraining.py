"""Pretraining a box network on the scans of people outside the cohort."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from HippoADLib.catalogue.representations import VOLUME
from HippoADLib.cohort.cohort import Member
from HippoADLib.cohort.entry import Entry
from HippoADLib.cohort.people import person_of
from HippoADLib.errors import HippoADError
from HippoADLib.execution.memory import keeping_freed_memory
from HippoADLib.execution.threads import one_thread
from HippoADLib.imaging.anatomy import same_people
from HippoADLib.learning.fold_training import Experiment, save_state
from HippoADLib.learning.pretraining import pretrain
from HippoADLib.representations.recipe import Recipe
from HippoADLib.study.folds import experiment_key
from HippoADLib.study.preparation import PreparedScan, anatomies, prepare
from HippoADLib.study.workspace import Workspace


def pretraining_scans(
    entries: Sequence[Entry], recipe: Recipe, cohort: Sequence[PreparedScan], space: Workspace
) -> Sequence[PreparedScan]:
    """Each with two inputs: the recipe's, and the measures that it is to estimate."""
    members = [Member(entry, person_of(entry.name), (), {}) for entry in entries]
    have_horns = all(entry.segmenter > 1 and not entry.segmentation for entry in entries)
    measures = replace(recipe, representation="occupancy" if have_horns else VOLUME)
    scans = prepare(members, [recipe, measures], space).scans
    people, images = {s.member.person for s in cohort}, {s.fingerprint for s in cohort}
    named = any(scan.member.person in people or scan.fingerprint in images for scan in scans)
    if not scans or named or list(same_people(anatomies(scans), anatomies(cohort))):
        raise HippoADError(
            "the scans for pretraining are unusable, or some are of people in the cohort",
            "Give good scans of other people",
        )
    return scans


def pretrained_weights(
    experiment: Experiment, scans: Sequence[PreparedScan], seed: int, space: Workspace
) -> Path:
    """Their file in the cache."""
    boxes, nothing = [scan.inputs[0].file for scan in scans], np.zeros((0, 0))
    pretraining = replace(experiment, files=boxes, covariates=nothing, targets=nothing)
    path = space.cache / f"{experiment_key(pretraining, seed)}.pretrained"
    if not path.exists():
        space.listener.step("Pretraining", 0.0)
        measures = np.array([load_file(scan.inputs[1].file)["input"] for scan in scans])
        people = np.unique([scan.member.person for scan in scans], return_inverse=True)[1]
        with keeping_freed_memory(), one_thread():
            save_state(pretrain(pretraining, measures, people, seed), path)
    return path
