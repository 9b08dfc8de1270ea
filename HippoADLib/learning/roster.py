"""Which images a model learned from. Only someone who holds an image can test for it."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

# 64 bits: no two of a million fingerprints are likely to share them.
HASH_BYTES = 8


@dataclass(frozen=True)
class Roster:
    """Salted hashes of the fingerprints of images, in no order.

    One of format 1 also `holds_ids`, which could be guessed, so no later model inherits it.
    """

    salt: str = ""
    hashes: frozenset[str] = frozenset()
    holds_ids: bool = False

    @classmethod
    def of(cls, fingerprints: Iterable[str]) -> "Roster":
        everyone = sorted(set(fingerprints))
        empty = cls(hashlib.sha256("\n".join(everyone).encode(errors="replace")).hexdigest()[:32])
        return cls(empty.salt, frozenset(map(empty._hash, everyone)))

    def joined_by(self, fingerprints: Iterable[str]) -> "Roster":
        if self.holds_ids or not self.hashes:
            return Roster.of(fingerprints)
        return Roster(self.salt, self.hashes.union(map(self._hash, fingerprints)))

    def __contains__(self, fingerprint: str) -> bool:
        return self._hash(fingerprint) in self.hashes

    def _hash(self, fingerprint: str) -> str:
        text = fingerprint.encode(errors="replace")
        return hashlib.blake2b(text, digest_size=HASH_BYTES, key=self.salt.encode()).hexdigest()
