"""Observing VTK objects for a while."""

from collections.abc import Callable
from typing import Any

# Slicer's own observers have priorities from -10 to 10.
FIRST, LAST = 1000.0, -1000.0


class Observers:
    def __init__(self) -> None:
        self._tags: list[tuple[Any, int]] = []

    def add(
        self, subject: Any, event: int, action: Callable[[], None], priority: float = 0.0
    ) -> None:
        self._tags.append((subject, subject.AddObserver(event, lambda *_: action(), priority)))

    def remove(self) -> None:
        for subject, tag in self._tags:
            subject.RemoveObserver(tag)
        self._tags = []
