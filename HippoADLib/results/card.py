"""What is shown wherever a model's output is."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Card:
    name: str
    description: str
    population: str
    credit: str = ""
    limits: str = ""
    simulated: bool = False
