"""Check `hippoad compare` against nilearn, count its false alarms, and time it.

Usage: python -m Utilities.measure.comparison DATA/ixi/cohort.csv CACHE
It needs nilearn, which HippoAD itself does not.
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from nilearn.mass_univariate import permuted_ols

from HippoADLib.cohort.cohort import Selection
from HippoADLib.cohort.contrasts import Contrast
from HippoADLib.execution.listener import SILENT
from HippoADLib.execution.threads import one_thread
from HippoADLib.execution.workers import Compute
from HippoADLib.statistics.permutation import Design
from HippoADLib.study import comparison
from HippoADLib.study.comparison_report import publish_comparison
from HippoADLib.study.participants import Participants, participants
from HippoADLib.study.workspace import Workspace, open_workspace
from HippoADLib.workflows.inputs import cohort_of
from HippoADLib.workflows.options import Options

NULL_DRAWS, NULL_PERMUTATIONS = 400, 199
PERMUTATIONS, TIMED_PEOPLE = 5000, 200


def main(table: Path, cache: Path) -> None:
    cohort = cohort_of(table, "regression", ["sex"], Selection(target="age"), Options(), SILENT)
    with (
        tempfile.TemporaryDirectory() as out,
        open_workspace(out, (), cache, Compute(jobs=1), SILENT) as space,
        one_thread(),
    ):
        group = participants(cohort, comparison.prepared_shapes(cohort, space), SILENT)
        observed = comparison.observed_shapes(group)
        maps, age = observed.maps.reshape(len(group.scans), -1), group.targets[:, 0]
        others = np.c_[[m.entry.values["sex"] for m in group.cohort.members], observed.head_sizes]
        print(f"{len(age)} people")
        _false_alarms(maps, age, others)
        _time(group, space)
        _against_nilearn(maps, age, others)


def _false_alarms(maps: np.ndarray, age: np.ndarray, others: np.ndarray) -> None:
    """The groups are drawn by chance, but differ in age, which does act on the surface."""
    random, least = np.random.default_rng(0), []
    for seed in range(NULL_DRAWS):
        older = age + random.normal(0, 2 * age.std(), len(age)) > age.mean()
        design = Design.of(older.astype(float), np.c_[age, others])
        least.append(design.test(maps, NULL_PERMUTATIONS, seed).corrected_p.min())
    print(f"Null draws with p <= 0.05: {np.sum(np.array(least) <= 0.05)} of {NULL_DRAWS}")


def _time(group: Participants, space: Workspace) -> None:
    chosen = [number % len(group.scans) for number in range(TIMED_PEOPLE)]
    cohort = replace(group.cohort, members=[group.cohort.members[n] for n in chosen])
    group = replace(group, cohort=cohort, scans=[group.scans[n] for n in chosen])
    question = comparison.Question(Contrast("age", "age", ()), ["sex"], PERMUTATIONS, 0)
    started = time.process_time()
    found = comparison.compared(question, cohort, comparison.observed_shapes(group))
    publish_comparison(found, [], [], space)
    print(
        f"{TIMED_PEOPLE} scans, from the cache to the report: {time.process_time() - started:.1f} s"
    )


def _against_nilearn(maps: np.ndarray, age: np.ndarray, others: np.ndarray) -> None:
    ours = Design.of(age, others).test(maps, PERMUTATIONS, 0)
    standardised = (others - others.mean(0)) / others.std(0)
    theirs = permuted_ols(
        age[:, None], maps, standardised, n_perm=PERMUTATIONS // 5, random_state=0
    )
    p = 10 ** -theirs["logp_max_t"][0]
    print(f"Largest difference from nilearn in t: {np.abs(ours.t - theirs['t'][0]).max():.2g}")
    print(f"and in the corrected p: {np.abs(ours.corrected_p - p).max():.3f}")
    print(f"Vertices with p < 0.05: {(ours.corrected_p < 0.05).sum()}, nilearn {(p < 0.05).sum()}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
