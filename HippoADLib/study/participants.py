"""Who takes part in a study once the scans are prepared, and which scans are of one person."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from HippoADLib.cohort.cohort import Cohort
from HippoADLib.cohort.splits import group_scans
from HippoADLib.errors import HippoADError, RefusalError
from HippoADLib.execution.listener import Listener
from HippoADLib.imaging.image import Array
from HippoADLib.study.preparation import Preparation, PreparedScan, RefusedScan


@dataclass(frozen=True, eq=False)
class Participants:
    """`cohort` has a member for each of `scans`. Scans of one person share a number in `people`.

    `notes` are for the report, and name nobody.
    """

    cohort: Cohort
    scans: Sequence[PreparedScan]
    people: Array
    refused: Sequence[RefusedScan]
    notes: list[str]

    @property
    def targets(self) -> Array:
        return np.array([scan.member.target for scan in self.scans])

    def left_out(self) -> list[dict[str, Any]]:
        """As `Study` holds them."""
        by_rule = [
            {"id": each.id, "reason": each.reason, "cause": each.reason, "refused": False}
            for each in self.cohort.left_out
        ]
        refused = [
            {"id": s.member.entry.name, "reason": str(s.error), "cause": s.error.cause}
            for s in self.refused
        ]
        return [*by_rule, *(each | {"refused": True} for each in refused)]


def participants(cohort: Cohort, preparation: Preparation, listener: Listener) -> Participants:
    preparation = _with_one_outcome(preparation)
    scans, refused = preparation.scans, preparation.refused
    if not scans:
        first = str(refused[0].error).removesuffix(".")
        raise HippoADError(f"all {len(refused)} scans were refused", f"The first: {first}")
    for each in refused:
        listener.note(f"Refused, {each.member.entry.name}: {each.error}")
    copies = _copies(scans)
    for ids in copies:
        listener.note(f"{' and '.join(ids)} are the same image, and count as one person.")
    repeated = sum(len(ids) - 1 for ids in copies)
    notes = (
        [f"Copies of another row's image, counted with its person: {repeated}."] if copies else []
    )

    people = group_scans([s.member.person for s in scans], [s.fingerprint for s in scans])
    members = [replace(s.member, person=str(n)) for s, n in zip(scans, people, strict=True)]
    return Participants(replace(cohort, members=members), scans, people, refused, notes)


def _copies(scans: Sequence[PreparedScan]) -> list[list[str]]:
    ids = defaultdict(list)
    for scan in scans:
        ids[scan.fingerprint].append(scan.member.entry.name)
    return [same for same in ids.values() if len(same) > 1]


def _with_one_outcome(preparation: Preparation) -> Preparation:
    """One image cannot have two outcomes, and nothing tells which of them is wrong."""
    targets = defaultdict(set)
    for scan in preparation.scans:
        targets[scan.fingerprint].add(scan.member.target)

    def check(scan: PreparedScan) -> None:
        if len(targets[scan.fingerprint]) > 1:
            cause = "another row has the same image with another outcome"
            raise RefusalError(cause, "Correct the table")

    return preparation.passing(check)
