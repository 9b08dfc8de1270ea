"""Who takes part in a study once the scans are prepared, and which scans are of one person."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from HippoADLib.cohort.cohort import Cohort
from HippoADLib.errors import HippoADError, RefusalError
from HippoADLib.execution.listener import Listener
from HippoADLib.imaging.image import Array
from HippoADLib.study.preparation import Preparation, PreparedScan, RefusedScan, people_of_scans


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
        refused = [
            {"id": s.member.entry.name, "reason": str(s.error), "cause": s.error.cause}
            for s in self.refused
        ]
        return [*left_out_by_rule(self.cohort), *(each | {"refused": True} for each in refused)]


def left_out_by_rule(cohort: Cohort) -> list[dict[str, Any]]:
    return [
        {"id": each.id, "reason": each.reason, "cause": each.reason, "refused": False}
        for each in cohort.left_out
    ]


def participants(cohort: Cohort, preparation: Preparation, listener: Listener) -> Participants:
    preparation = _with_one_outcome(preparation)
    scans, refused = preparation.scans, preparation.refused
    if not scans:
        first = str(refused[0].error).removesuffix(".")
        raise HippoADError(f"all {len(refused)} scans were refused", f"The first: {first}")
    for each in refused:
        listener.note(f"Refused, {each.member.entry.name}: {each.error}")
    people = people_of_scans(scans)
    merged = _merged(scans, people)
    for own in merged:
        one_image = len({scan.fingerprint for scan in own}) == 1
        ids = " and ".join(dict.fromkeys(scan.member.entry.name for scan in own))
        likeness = "are the same image" if one_image else "have the same anatomy"
        listener.note(f"{ids} {likeness}, and count as one person.")
    repeated = sum(len({scan.member.person for scan in own}) - 1 for own in merged)
    counted = f"IDs with another's image or anatomy, counted as that person: {repeated}."
    notes = [counted] if merged else []
    members = [replace(s.member, person=str(n)) for s, n in zip(scans, people, strict=True)]
    return Participants(replace(cohort, members=members), scans, people, refused, notes)


def _merged(scans: Sequence[PreparedScan], people: Array) -> list[list[PreparedScan]]:
    """The scans of each person who has several IDs."""
    by_person = defaultdict(list)
    for scan, person in zip(scans, people, strict=True):
        by_person[person].append(scan)
    return [own for own in by_person.values() if len({scan.member.person for scan in own}) > 1]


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
