"""Cross-validation folds in which a person's scans stay together, balanced as in the paper."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from HippoADLib.cohort.propensity import imbalance
from HippoADLib.imaging.image import Array

PARTITIONS = 1000
PARTITIONS_AT_ONCE = 50
# Validation is one part in five of what the test fold leaves.
VALIDATION_PARTS = 5


@dataclass(frozen=True, eq=False)
class Fold:
    """Indices of scans. The epoch is chosen on `validation`; `test` is used once, to measure.

    `imbalance` is the propensity gap between the test part and the rest, and `usual_imbalance`
    the median of the worst fold's over all the partitions that were tried.
    """

    training: Array
    validation: Array
    test: Array
    imbalance: float
    usual_imbalance: float


def group_scans(*keys: Sequence[Hashable], pairs: Iterable[tuple[int, int]] = ()) -> Array:
    """A person's number for each scan. Scans that share a key or form a pair share it."""
    nodes: dict[Hashable, int] = {}
    ends = [[nodes.setdefault((k, m), len(nodes)) for m in each] for k, each in enumerate(keys)]
    joined = [link for each in ends for link in zip(ends[0], each, strict=True)]
    joined += [(ends[0][first], ends[0][second]) for first, second in pairs]
    links = (np.ones(len(joined)), tuple(np.transpose(joined)))
    graph = sparse.csr_array(links, shape=(len(nodes), len(nodes)))
    return np.asarray(connected_components(graph, directed=False)[1][ends[0]])


def split_by_person(
    people: Array, classes: Array, confounders: Array, count: int, seed: int
) -> list[Fold]:
    """Stratified, and balanced, by each person's first scan. `confounders` may hold NaN."""
    _, first, person = np.unique(people, return_index=True, return_inverse=True)
    strata, columns = classes[first], _standardised(confounders[first])
    random = np.random.default_rng(seed)
    parts, gaps, usual = _best_partition(strata, columns, count, count, random)
    folds = []
    for index in range(count):
        rest = np.flatnonzero(parts != index)
        inner = _best_partition(strata[rest], columns[rest], VALIDATION_PARTS, 1, random)[0]
        chosen = (rest[inner != 0], rest[inner == 0], np.flatnonzero(parts == index))
        training, validation, test = (np.flatnonzero(np.isin(person, each)) for each in chosen)
        folds.append(Fold(training, validation, test, float(gaps[index]), usual))
    return folds


def _standardised(confounders: Array) -> Array:
    """A missing value becomes the mean, and a column that never varies is dropped."""
    columns = [
        np.nan_to_num((column - np.nanmean(column)) / np.nanstd(column))
        for column in confounders.T
        if len(np.unique(column[np.isfinite(column)])) > 1
    ]
    return np.reshape(columns, (len(columns), len(confounders))).T


def _best_partition(
    strata: Array, confounders: Array, count: int, scored: int, random: np.random.Generator
) -> tuple[Array, Array, float]:
    """Each person's part, the gaps of the first `scored` parts, and the usual worst gap."""
    if not confounders.size:
        return _dealt(strata, count, 1, random)[0], np.zeros(scored), 0.0
    best, best_gaps, worst = np.zeros(0), np.full(1, np.inf), []
    for _ in range(PARTITIONS // PARTITIONS_AT_ONCE):
        parts = _dealt(strata, count, PARTITIONS_AT_ONCE, random)
        gaps = np.stack([imbalance(confounders, parts == part) for part in range(scored)], 1)
        worst.append(gaps.max(1))
        if worst[-1].min() < best_gaps.max():
            best, best_gaps = parts[worst[-1].argmin()], gaps[worst[-1].argmin()]
    return best, best_gaps, float(np.median(worst))


def _dealt(strata: Array, count: int, partitions: int, random: np.random.Generator) -> Array:
    """(partitions, people): each class shuffled and dealt round, so every part gets its share."""
    parts, dealt = np.empty((partitions, len(strata)), np.int16), 0
    for stratum in np.unique(strata):
        members = np.flatnonzero(strata == stratum)
        hand = np.arange(len(members)) % count
        # Each class must reach part 0 if it can, which serves for validation.
        hand = (hand + dealt) % count if len(members) >= count else hand
        parts[:, members] = random.permuted(np.tile(hand, (partitions, 1)), axis=1)
        dealt += len(members)
    return parts
