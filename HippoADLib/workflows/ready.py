"""A cohort once its scans are prepared: who is left, and who is really who."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from HippoADLib.cohort.cohort import Cohort, LeftOut
from HippoADLib.cohort.splits import group_scans
from HippoADLib.errors import HippoADError
from HippoADLib.imaging.image import Array
from HippoADLib.workflows.options import Options
from HippoADLib.workflows.prepared import Prepared

# Each takes up to 0.8 GB, and a study is to stay under 4.
MAX_DEFAULT_JOBS = 4


@dataclass(frozen=True, eq=False)
class Ready:
    """`inputs` are by scan and recipe. Scans with one ID or image share a number in `people`.

    `marks` are their IDs and images, which a model's roster hashes.
    """

    cohort: Cohort
    inputs: Sequence[list[Prepared]]
    people: Array
    targets: Array
    notes: list[str]
    marks: frozenset[str]

    @classmethod
    def of(cls, cohort: Cohort, found: Sequence[list[Prepared] | str], options: Options) -> "Ready":
        """`found` has, for each member, the inputs or the reason why there are none."""
        pairs = list(zip(cohort.members, _consistent(cohort, found), strict=True))
        refused = [LeftOut(m.entry.name, why, True) for m, why in pairs if isinstance(why, str)]
        kept = [(member, own) for member, own in pairs if not isinstance(own, str)]
        if not kept:
            first = refused[0].reason.removesuffix(".")
            raise HippoADError(f"all {len(refused)} scans were refused", f"The first: {first}")

        named, images = [m.person for m, _ in kept], [own[0].fingerprint for _, own in kept]
        copies: dict[str, list[str]] = {}
        for image, (member, _) in zip(images, kept, strict=True):
            copies.setdefault(image, []).append(member.entry.name)
        notes = [
            f"{' and '.join(ids)} are the same image, and count as one person."
            for ids in copies.values()
            if ids[1:]
        ]
        for note in (*(f"Refused, {each.id}: {each.reason}" for each in refused), *notes):
            options.on_note(note)
        people = group_scans(named, images)
        members = [replace(m, person=str(n)) for (m, _), n in zip(kept, people, strict=True)]
        return cls(
            replace(cohort, members=members, left_out=[*cohort.left_out, *refused]),
            [own for _, own in kept],
            people,
            np.array([member.target for member in members]),
            notes,
            frozenset([*named, *images]),
        )


def _consistent(
    cohort: Cohort, found: Sequence[list[Prepared] | str]
) -> list[list[Prepared] | str]:
    """One image cannot have two outcomes, and nothing tells which of them is wrong."""
    targets: dict[str, set[tuple[float, ...]]] = {}
    for member, own in zip(cohort.members, found, strict=True):
        if not isinstance(own, str):
            targets.setdefault(own[0].fingerprint, set()).add(member.target)
    clash = "Another row has the same image with another outcome. Correct the table."
    return [
        own if isinstance(own, str) or len(targets[own[0].fingerprint]) == 1 else clash
        for own in found
    ]
