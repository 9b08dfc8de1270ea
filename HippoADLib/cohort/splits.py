"""Cross-validation folds in which a person's scans stay together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import StratifiedKFold, train_test_split

from HippoADLib.errors import HippoADError
from HippoADLib.imaging.image import Array

VALIDATION_SHARE = 0.2
MIN_PEOPLE_PER_FOLD = 2


@dataclass(frozen=True, eq=False)
class Fold:
    """Indices of scans. The epoch is chosen on `validation`; `test` is used once, to measure."""

    training: Array
    validation: Array
    test: Array


def split_by_person(people: Sequence[str], classes: Array, count: int, seed: int) -> list[Fold]:
    """Stratified by the class of each person's first scan."""
    _, first, person = np.unique(people, return_index=True, return_inverse=True)
    strata = classes[first]
    sizes = np.unique(strata, return_counts=True)[1]
    needed = MIN_PEOPLE_PER_FOLD * max(count, 3)
    if len(sizes) < 2 or sizes.min() < needed:
        raise HippoADError(
            f"{count} folds need at least {needed} people of each diagnosis",
            "Add people to the cohort",
        )
    folds = []
    for rest, test in StratifiedKFold(count, shuffle=True, random_state=seed).split(strata, strata):
        parts = train_test_split(
            rest, test_size=VALIDATION_SHARE, stratify=strata[rest], random_state=seed
        )
        folds.append(Fold(*(np.flatnonzero(np.isin(person, part)) for part in (*parts, test))))
    return folds
