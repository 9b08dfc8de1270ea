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
    lowest, _ = interval(model["performance"], TASKS[model["task"]].headline)
    return lowest is not None and lowest > 0.5


def labelled_name(model: Mapping[str, Any]) -> str:
    """For where a score stands without its card, as in a table."""
    simulated = " (simulated data)" if model["simulated"] else ""
    unproven = "" if beats_chance(model) else " (may be chance)"
    return f"{model['name']}{simulated}{unproven}"
