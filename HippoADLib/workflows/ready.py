"""A cohort once its scans are prepared: who is left, and who is really who."""

from collections import Counter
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
    """`inputs` are by scan and recipe. Scans with one ID or image share a number in `people`."""

    cohort: Cohort
    inputs: Sequence[list[Prepared]]
    people: Array
    targets: Array
    notes: list[str]

    @classmethod
    def of(cls, cohort: Cohort, found: Sequence[list[Prepared] | str], options: Options) -> "Ready":
        """`found` has, for each member, the inputs or the reason why there are none."""
        pairs = list(zip(cohort.members, found, strict=True))
        refused = [LeftOut(m.entry.name, why, True) for m, why in pairs if isinstance(why, str)]
        kept = [(member, own) for member, own in pairs if not isinstance(own, str)]
        if not kept:
            first = refused[0].reason.removesuffix(".")
            raise HippoADError(f"all {len(refused)} scans were refused", f"The first: {first}")
        for each in refused:
            options.on_note(f"Refused, {each.id}: {each.reason}")

        images = [own[0].fingerprint for _, own in kept]
        people = group_scans([member.person for member, _ in kept], images)
        copies = {image for image, count in Counter(images).items() if count > 1}
        same = [
            [m.entry.name for m, own in kept if own[0].fingerprint == c] for c in sorted(copies)
        ]
        notes = [
            f"{' and '.join(ids)} are the same image, and count as one person." for ids in same
        ]
        for note in notes:
            options.on_note(note)
        members = [member for member, _ in kept]
        return cls(
            replace(cohort, members=members, left_out=[*cohort.left_out, *refused]),
            [own for _, own in kept],
            people,
            np.array([member.target for member in members]),
            notes,
        )

    def marks(self) -> set[str]:
        """What a model's roster hashes."""
        people = {member.person for member in self.cohort.members}
        return people | {own[0].fingerprint for own in self.inputs}
