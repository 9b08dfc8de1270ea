"""How a caller hears of work in progress."""

from collections.abc import Callable
from typing import Any

from HippoADLib.results.result import Result

# Told the name of each step, and how much of the work is done, from 0 to 1.
Progress = Callable[[str, float], None]


class Listener:
    """This one hears nothing. Override what you want to hear."""

    def step(self, name: str, done: float) -> None:
        """`done` runs from 0 to 1."""

    def note(self, text: str) -> None:
        """Something that a person should know."""

    def result(self, result: Result) -> None:
        """Each scan's, in input order."""

    def change(self, result: Result) -> None:
        """Each person's change between visits, in input order."""

    def epochs(self, model: str, fold: int, history: list[dict[str, Any]]) -> None:
        """One fold's epochs so far."""


SILENT = Listener()
