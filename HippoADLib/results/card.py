"""What is shown wherever a model's output is."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from HippoADLib.catalogue.tasks import TASKS


@dataclass(frozen=True)
class Card:
    name: str
    description: str
    population: str
    credit: str = ""
    limits: str = ""
    simulated: bool = False


def interval(measured: Mapping[str, Any], metric: str) -> tuple[float | None, float | None]:
    low, high = measured.get(f"{metric}_interval", (None, None))
    return low, high


def beats_chance(model: Mapping[str, Any]) -> bool:
    metric, by_chance = TASKS[model["task"]].chance
    lowest, _ = interval(model["performance"], metric)
    return lowest is not None and lowest > by_chance


def labelled_name(model: Mapping[str, Any]) -> str:
    """For where a score stands without its card, as in a table."""
    return f"{model['name']}{caveat(model['simulated'], not beats_chance(model))}"


def caveat(simulated: bool, at_chance: bool) -> str:
    """What follows a model's name."""
    return (" (simulated data)" if simulated else "") + (" (may be chance)" if at_chance else "")
