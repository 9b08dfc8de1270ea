"""A cohort's scans as network inputs, and the scans that were refused on the way."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from HippoADLib.cohort.cohort import Member
from HippoADLib.cohort.splits import group_scans
from HippoADLib.errors import HippoADError, RefusalError
from HippoADLib.execution.workers import worker_died
from HippoADLib.imaging.anatomy import same_people
from HippoADLib.imaging.image import Array
from HippoADLib.pipeline.failures import explained
from HippoADLib.pipeline.request import scan_device
from HippoADLib.representations.inputs import check_provenance
from HippoADLib.representations.recipe import Recipe
from HippoADLib.study.input_cache import CachedInput, InputJob, build_inputs
from HippoADLib.study.workspace import Workspace


@dataclass(frozen=True)
class PreparedScan:
    """With an input for each recipe."""

    member: Member
    inputs: tuple[CachedInput, ...]

    @property
    def fingerprint(self) -> str:
        return self.inputs[0].fingerprint


def anatomies(scans: Iterable[PreparedScan]) -> list[Array]:
    return [scan.inputs[0].anatomy() for scan in scans]


def people_of_scans(scans: Sequence[PreparedScan]) -> Array:
    """A number for each scan, which it shares with those of its ID, its image or its anatomy."""
    signatures = anatomies(scans)
    ids, images = [scan.member.person for scan in scans], [scan.fingerprint for scan in scans]
    return group_scans(ids, images, pairs=same_people(signatures, signatures))


@dataclass(frozen=True)
class RefusedScan:
    member: Member
    error: HippoADError


@dataclass(frozen=True)
class Preparation:
    scans: Sequence[PreparedScan]
    refused: Sequence[RefusedScan]

    def passing(self, check: Callable[[PreparedScan], object]) -> "Preparation":
        """The scans for which `check` raises `RefusalError` join the refused."""
        scans, refused = [], list(self.refused)
        for scan in self.scans:
            try:
                check(scan)
                scans.append(scan)
            except RefusalError as error:
                refused.append(RefusedScan(scan.member, error))
        return replace(self, scans=scans, refused=refused)

    def matching(self, recipes: Sequence[Recipe], any_source: bool = False) -> "Preparation":
        """Only the scans whose outlines are of the recipes' kind."""

        def check(scan: PreparedScan) -> None:
            for recipe, found in zip(recipes, scan.inputs, strict=True):
                check_provenance(recipe, found.recipe, any_source)

        return self.passing(check)

    def of_commonest_source(self) -> "Preparation":
        counts = Counter(tuple(each.recipe for each in scan.inputs) for scan in self.scans)
        return self.matching(counts.most_common(1)[0][0]) if counts else self


def prepare(members: Sequence[Member], recipes: Sequence[Recipe], space: Workspace) -> Preparation:
    space.listener.step("Checking the cache", 0.0)
    space.cache.mkdir(parents=True, exist_ok=True)
    device = scan_device(space.compute)
    jobs = [InputJob.of(member.entry, recipes, space.cache, device) for member in members]
    left = {index: job for index, job in enumerate(jobs) if job.missing()}
    answers = space.workers.map(build_inputs, [*left.values()], isolated=len(jobs) > 1)
    errors = {}
    for done, index in enumerate(left):
        space.listener.step("Preparing the scans", done / len(left))
        answer = next(answers)
        errors[index] = [worker_died()] if answer is None else answer

    scans, refused = [], []
    for index, (member, job) in enumerate(zip(members, jobs, strict=True)):
        try:
            for error in errors.get(index, ()):
                raise error
            scans.append(PreparedScan(member, job.inputs()))
        except HippoADError as error:
            refused.append(RefusedScan(member, explained(error, member.entry)))
    return Preparation(scans, refused)
