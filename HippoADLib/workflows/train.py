"""Training a diagnosis model on a cohort table."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from HippoADLib.cohort.entry import Entry
from HippoADLib.cohort.inputs import list_scans
from HippoADLib.cohort.table import diagnosis_class
from HippoADLib.errors import HippoADError, about
from HippoADLib.imaging.image import Array
from HippoADLib.learning.cross_validation import cross_validate
from HippoADLib.learning.model import Card, Model
from HippoADLib.learning.pretraining import pretrain
from HippoADLib.learning.trainer import Settings
from HippoADLib.networks.resnet import ResNet
from HippoADLib.representations.boxes import hippocampus_mm3
from HippoADLib.representations.catalogue import REPRESENTATIONS, build_input, with_provenance
from HippoADLib.representations.recipe import Recipe
from HippoADLib.representations.subject import Subject
from HippoADLib.workflows.subjects import load_subject


def train(
    cohort: Path,
    recipe: Recipe,
    card: Card,
    settings: Settings = Settings(),
    aligned: bool = False,
    others: Sequence[Entry] = (),
) -> Model:
    """Cross-validate by person, for a mask, texture or ROI. Rows with one `id` are one person.

    `others` are scans of people outside the cohort, on which the network is pretrained.
    """
    if not REPRESENTATIONS[recipe.representation].in_box:
        raise HippoADError(
            f"no network reads a {recipe.representation}", "Choose mask, texture or roi"
        )
    entries = list_scans([cohort], aligned=aligned)
    people = [entry.name for entry in entries]
    targets = np.array([diagnosis_class(entry) for entry in entries])
    if both := set(people) & {entry.name for entry in others}:
        raise HippoADError(
            f"{min(both)} is in the cohort and among the others", "Leave them out of the others"
        )

    recipe = with_provenance(recipe, load_subject(entries[0]))
    inputs = np.stack([one_input for _, one_input in _loaded(entries, recipe)])
    start = _pretrained(others, recipe, settings) if others else None
    return cross_validate(inputs, targets, people, recipe, card, settings, start)


def _pretrained(entries: Sequence[Entry], recipe: Recipe, settings: Settings) -> ResNet:
    inputs, volumes = [], []
    for subject, one_input in _loaded(entries, recipe):
        inputs.append(one_input)
        volumes.append([hippocampus_mm3(subject, side, recipe) for side in recipe.sides])
    return pretrain(np.stack(inputs), np.array(volumes), settings)


def _loaded(entries: Sequence[Entry], recipe: Recipe) -> Iterator[tuple[Subject, Array]]:
    for entry in entries:
        subject = load_subject(entry)
        with about(entry.image):
            yield subject, build_input(subject, recipe)
