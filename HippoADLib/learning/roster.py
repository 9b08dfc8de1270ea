"""Whom a model learned from, kept so that they can be recognised but not read."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

# 64 bits: no two of a million marks are likely to share them.
HASH_BYTES = 8


@dataclass(frozen=True)
class Roster:
    """Salted hashes of people's IDs and of their images' fingerprints, in no order."""

    salt: str = ""
    hashes: frozenset[str] = frozenset()

    @classmethod
    def of(cls, marks: Iterable[str]) -> "Roster":
        everyone = sorted(set(marks))
        empty = cls(hashlib.sha256("\n".join(everyone).encode(errors="replace")).hexdigest()[:32])
        return cls(empty.salt, frozenset(map(empty._hash, everyone)))

    def __contains__(self, mark: str) -> bool:
        return self._hash(mark) in self.hashes

    def _hash(self, mark: str) -> str:
        text = mark.encode(errors="replace")
        return hashlib.blake2b(text, digest_size=HASH_BYTES, key=self.salt.encode()).hexdigest()
