"""Keeping the people that a model was trained on out of its evaluation.

A model holds only fingerprints of images. IDs are few enough to guess, and anatomy identifies a
person, so both stay in the folder of the study that trained it.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from HippoADLib.cohort.cohort import Member
from HippoADLib.errors import RefusalError, reading
from HippoADLib.imaging.anatomy import same_people
from HippoADLib.imaging.image import Array
from HippoADLib.learning.roster import Roster
from HippoADLib.results import files
from HippoADLib.study.preparation import Preparation, PreparedScan, anatomies, people_of_scans


def ids_file(people: Iterable[str]) -> bytes:
    return json.dumps(sorted(people), indent=1).encode()


def anatomy_file(signatures: Sequence[Array]) -> bytes:
    return save({"signatures": np.array(signatures)})


@dataclass(frozen=True)
class KnownPeople:
    """`ids` and `signatures` are empty for a model that has left its study's folder."""

    roster: Roster
    ids: frozenset[str] = frozenset()
    signatures: Sequence[Array] = ()

    @classmethod
    def of(cls, model_path: Path, roster: Roster) -> "KnownPeople":
        path = model_path.with_name(files.TRAINED_ON)
        anatomy = model_path.with_name(files.TRAINED_ON_ANATOMY)
        if not path.exists():
            return cls(roster)
        with reading(path, ValueError, TypeError):
            ids = frozenset(json.loads(path.read_bytes()))
        if not anatomy.exists():
            return cls(roster, ids)
        with reading(anatomy, SafetensorError, KeyError):
            signatures = load_file(anatomy)["signatures"]
        return cls(roster, ids, list(signatures))

    def joined_by(self, scans: Sequence[PreparedScan]) -> "KnownPeople":
        return KnownPeople(
            self.roster.joined_by(scan.fingerprint for scan in scans),
            self.ids.union(scan.member.person for scan in scans),
            [*self.signatures, *anatomies(scans)],
        )

    def has_id(self, member: Member) -> bool:
        """A roster of format 1 has IDs too, some with the ending of their visit."""
        names = (member.person, member.entry.name.casefold())
        return member.person in self.ids or any(name in self.roster for name in names)

    def refuse_in(self, preparation: Preparation) -> Preparation:
        """One scan that is known gives away all the scans of its person."""
        scans = preparation.scans
        if not scans:
            return preparation
        alike = {index for index, _ in same_people(anatomies(scans), self.signatures)}
        known = {
            "anatomy": alike,
            "ID": {n for n, scan in enumerate(scans) if self.has_id(scan.member)},
            "image": {n for n, scan in enumerate(scans) if scan.fingerprint in self.roster},
        }
        people = people_of_scans(scans)
        matched = {people[index]: how for how, indices in known.items() for index in indices}
        by_id = {scan.member.person: matched.get(n) for scan, n in zip(scans, people, strict=True)}

        def check(scan: PreparedScan) -> None:
            if how := by_id[scan.member.person]:
                cause = f"the model was trained on this person: their {how} matches"
                raise RefusalError(cause, "Leave them out")

        return preparation.passing(check)
