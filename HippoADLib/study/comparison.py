"""Testing a contrast at each vertex of both surfaces, and on the volumes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from HippoADLib.catalogue import measurements
from HippoADLib.cohort.cohort import Cohort, LeftOut, covariate_domains
from HippoADLib.cohort.contrasts import Contrast
from HippoADLib.cohort.variables import encoded_all
from HippoADLib.errors import HippoADError
from HippoADLib.imaging.image import Array
from HippoADLib.statistics.displacement import displacements_mm, mean_shapes
from HippoADLib.statistics.permutation import Design, Tests
from HippoADLib.study.morphometry import MORPHOMETRY, morphometry
from HippoADLib.study.participants import Participants
from HippoADLib.study.preparation import Preparation, prepare
from HippoADLib.study.workspace import Workspace

MIN_GROUP = 3


@dataclass(frozen=True)
class Question:
    contrast: Contrast
    covariates: Sequence[str]
    permutations: int
    seed: int


@dataclass(frozen=True, eq=False)
class Observations:
    """`maps` (people, sides, vertices) lie on the mean `shapes`, of which the right is mirrored.

    `volumes` are (people,) by their label. `head_sizes` are (people, 1), or (people, 0) if unknown.
    """

    maps: Array
    shapes: Array
    volumes: dict[str, Array]
    head_sizes: Array
    map_unit: str = "mm"
    volume_unit: str = "mm³"


@dataclass(frozen=True, eq=False)
class Comparison:
    """`surface` has both sides' vertices, the left first."""

    question: Question
    cohort: Cohort
    observed: Observations
    surface: Tests
    volumes: Tests


def prepared_shapes(cohort: Cohort, space: Workspace) -> Preparation:
    recipe = replace(MORPHOMETRY, segmenter=cohort.members[0].entry.segmenter)
    return prepare(cohort.members, [recipe], space).of_commonest_source()


def one_scan_each(group: Participants) -> Participants:
    """The first in the table, since the test takes its rows to be independent."""
    first = np.sort(np.unique(group.people, return_index=True)[1])
    members = [group.cohort.members[index] for index in first]
    reason = "a further scan of the same person"
    further = [
        LeftOut(member.entry.name, reason)
        for index, member in enumerate(group.cohort.members)
        if index not in first
    ]
    cohort = replace(group.cohort, members=members, left_out=[*group.cohort.left_out, *further])
    scans = [group.scans[index] for index in first]
    return replace(group, cohort=cohort, scans=scans, people=group.people[first])


def observed_shapes(group: Participants) -> Observations:
    """Images that came aligned have lost their head size."""
    found = morphometry(group.scans)
    factors = np.nan_to_num(found.measurements["head_size_factor"], nan=1)
    volumes = {
        column.label: values
        for column in measurements.columns()
        if column.name.endswith("_mm3")
        and "normalised" not in column.name
        and np.isfinite(values := found.measurements[column.name]).all()
    }
    means = mean_shapes(found.shapes)
    maps = displacements_mm(found.shapes, means, factors)
    sizes = 1 / factors[:, None]
    return Observations(maps, means, volumes, sizes if np.ptp(sizes) else sizes[:, :0])


def design_for(question: Question, cohort: Cohort, head_sizes: Array | None = None) -> Design:
    variable = np.array([member.target[0] for member in cohort.members])
    for number, label in enumerate(question.contrast.labels):
        if (count := int((variable == number).sum())) < MIN_GROUP:
            cause = f"each group needs at least {MIN_GROUP} people, and {label} has {count}"
            raise HippoADError(cause, "Add people to the cohort", cohort.path)
    domains = covariate_domains(cohort.members, question.covariates)
    covariates = np.array([encoded_all(member.entry.values, domains) for member in cohort.members])
    return Design.of(variable, covariates if head_sizes is None else np.c_[covariates, head_sizes])


def compared(question: Question, cohort: Cohort, observed: Observations) -> Comparison:
    design = design_for(question, cohort, observed.head_sizes)
    surface, volumes = (
        design.test(values, question.permutations, question.seed)
        for values in (
            observed.maps.reshape(len(observed.maps), -1),
            np.stack(list(observed.volumes.values()), 1),
        )
    )
    return Comparison(question, cohort, observed, surface, volumes)
