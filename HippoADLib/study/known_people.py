"""Keeping the people that a model was trained on out of its evaluation.

A model holds only fingerprints of images. IDs are few enough to guess, so they stay in the folder
of the study that trained it.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from HippoADLib.errors import RefusalError, reading
from HippoADLib.learning.roster import Roster
from HippoADLib.results import files
from HippoADLib.study.preparation import Preparation, PreparedScan


def ids_file(scans: Iterable[PreparedScan]) -> bytes:
    return json.dumps(sorted({scan.member.person for scan in scans}), indent=1).encode()


@dataclass(frozen=True)
class KnownPeople:
    """`ids` are empty for a model that has left its study's folder."""

    roster: Roster
    ids: frozenset[str]

    @classmethod
    def of(cls, model_path: Path, roster: Roster) -> "KnownPeople":
        path = model_path.with_name(files.TRAINED_ON)
        if not path.exists():
            return cls(roster, frozenset())
        with reading(path, ValueError, TypeError):
            return cls(roster, frozenset(json.loads(path.read_bytes())))

    def has_id(self, person: str) -> bool:
        """A roster of format 1 has IDs too."""
        return person in self.ids or person in self.roster

    def refuse_in(self, preparation: Preparation) -> Preparation:
        """One known image gives away all the scans of its person."""
        by_image = {s.member.person for s in preparation.scans if s.fingerprint in self.roster}

        def check(scan: PreparedScan) -> None:
            person = scan.member.person
            if person in by_image or self.has_id(person):
                matched = "image" if person in by_image else "ID"
                cause = f"the model was trained on this person: their {matched} matches"
                raise RefusalError(cause, "Leave them out")

        return preparation.passing(check)
