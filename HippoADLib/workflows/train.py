"""Training a diagnosis model on a cohort table."""

from pathlib import Path

import numpy as np

from HippoADLib.cohort.entry import Entry
from HippoADLib.cohort.inputs import list_scans
from HippoADLib.cohort.table import diagnosis_class
from HippoADLib.errors import HippoADError
from HippoADLib.imaging.image import Array
from HippoADLib.learning.cross_validation import cross_validate
from HippoADLib.learning.model import Card, Model
from HippoADLib.learning.trainer import Settings
from HippoADLib.representations.catalogue import REPRESENTATIONS, build_input, with_provenance
from HippoADLib.representations.recipe import Recipe
from HippoADLib.workflows.subjects import load_subject


def train(
    cohort: Path, recipe: Recipe, card: Card, settings: Settings = Settings(), aligned: bool = False
) -> Model:
    """Cross-validate by person, for a mask, texture or ROI. Rows with one `id` are one person."""
    if not REPRESENTATIONS[recipe.representation].in_box:
        raise HippoADError(
            f"no network reads a {recipe.representation}", "Choose mask, texture or roi"
        )
    entries = list_scans([cohort], aligned=aligned)
    targets = np.array([diagnosis_class(entry) for entry in entries])
    inputs: list[Array] = []
    for entry in entries:
        recipe, one_input = _input_of(entry, recipe, first=not inputs)
        inputs.append(one_input)
    people = [entry.name for entry in entries]
    return cross_validate(np.stack(inputs), targets, people, recipe, card, settings)


def _input_of(entry: Entry, recipe: Recipe, first: bool) -> tuple[Recipe, Array]:
    """The first scan sets the recipe's segmentation source, which the others must then share."""
    try:
        subject = load_subject(entry)
        recipe = with_provenance(recipe, subject) if first else recipe
        return recipe, build_input(subject, recipe)
    except HippoADError as error:
        raise type(error)(error.cause, error.remedy, error.file or entry.image) from error
