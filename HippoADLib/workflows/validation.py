"""What each option may be. The command line and the Python API both go through these rules.

A rule takes a value as Python gives it or as it was typed, and returns it in its standard form.
"""

import copy
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields
from numbers import Integral
from pathlib import Path
from typing import Any, TypeVar

from HippoADLib.catalogue import choices
from HippoADLib.catalogue.representations import NETWORK_LABELS, is_own_network
from HippoADLib.catalogue.segmenters import NEWEST_SEGMENTER
from HippoADLib.cohort import numerals, values
from HippoADLib.cohort.columns import standard_name
from HippoADLib.errors import UsageError
from HippoADLib.imaging.formats import axis_letters

Rule = Callable[[Any], Any]
Record = TypeVar("Record")
MAX_SUBJECTS, MAX_EFFECT = 20_000, 2.0


def checked(name: str, value: Any) -> Any:
    """The option's value in its standard form. Raises `UsageError`."""
    try:
        return RULES[name](value)
    except ValueError as error:
        advice = str(error)
        raise UsageError(f'{name} cannot be "{value}"', advice[0].upper() + advice[1:]) from error


def validated(record: Record) -> Record:
    """A copy of a dataclass, with each field checked by the rule of its name."""
    copied = copy.copy(record)
    standardise(copied)
    return copied


def standardise(record: Any, **other_rules: str) -> None:
    """For a frozen dataclass that is being made. `other_rules` name a rule for a field.

    Where a field is empty by default, None stands for that default.
    """
    for field in fields(record):
        value, rule = getattr(record, field.name), other_rules.get(field.name, field.name)
        if field.default in (None, "", ()) and value in (None, field.default):
            object.__setattr__(record, field.name, field.default)
        elif rule in RULES:
            object.__setattr__(record, field.name, checked(rule, value))


def _one_of(known: Sequence[str]) -> Rule:
    def rule(value: object) -> str:
        if (word := str(value).strip().lower()) not in known:
            raise ValueError(f"choose among {', '.join(known)}")
        return word

    return rule


def _names(value: str | Iterable[str]) -> tuple[str, ...]:
    listed = value.split(",") if isinstance(value, str) else value
    return tuple(name.strip() for name in listed if name.strip())


def _some_of(known: Sequence[str]) -> Rule:
    return lambda value: tuple(map(_one_of(known), _names(value)))


def _networks(value: str | Iterable[str]) -> tuple[str, ...]:
    bundled = _one_of((*NETWORK_LABELS, "package.module:Class"))
    return tuple(name if is_own_network(name) else bundled(name) for name in _names(value))


def _whole(low: int, high: int = 2**31) -> Rule:
    def rule(value: Any) -> int:
        whole = isinstance(value, Integral) or str(value).strip().isdecimal()
        if not (whole and low <= int(value) <= high):
            raise ValueError(f"write a whole number from {low} to {high:,}")
        return int(value)

    return rule


def _number(low: float, high: float) -> Rule:
    def rule(value: Any) -> float:
        number = numerals.number(value) if isinstance(value, str) else float(value)
        if not (math.isfinite(number) and low <= number <= high):
            raise ValueError(f"write a number from {low:g} to {high:g}")
        return number

    return rule


def _sides(value: Any) -> tuple[str, ...]:
    named = _some_of(choices.SIDES)(value)
    return tuple(side for side in ("left", "right") if side in named or "both" in named)


def _covariate_values(given: str | Mapping[str, Any]) -> dict[str, float | str]:
    if isinstance(given, str):
        pairs = [pair.partition("=") for pair in _names(given)]
        if not all(value for _, _, value in pairs):
            raise ValueError("write it as age=74.5,sex=F")
        given = {name: value.strip() for name, _, value in pairs}
    cells = {standard_name(name): value for name, value in given.items()}
    return {name: _covariate(name, value) for name, value in cells.items()}


def _covariate(name: str, value: Any) -> float | str:
    if name == "sex":
        return float(value) if value in (0, 1) else values.sex(str(value))
    if name == "age":
        return values.age(str(value))
    if isinstance(value, str) and any(map(str.isalpha, value)):
        return value  # a category, which the model checks
    return float(_number(-math.inf, math.inf)(value))


RULES: dict[str, Rule] = {
    "augmentations": _some_of(choices.AUGMENTATIONS),
    "axes": axis_letters,
    "baseline": _one_of(choices.SALIENCY_BASELINES),
    "covariate_values": _covariate_values,
    "covariates": _names,
    "device": _one_of(choices.DEVICES),
    "effect": _number(0, MAX_EFFECT),
    "epochs": _whole(1),
    "folds": _whole(2, choices.MAX_FOLDS),
    "groups": _names,
    "images": Path,
    "interval": _number(0, choices.MAX_INTERVAL_YEARS),
    "jobs": _whole(1),
    "mci": _one_of(choices.MCI),
    "networks": _networks,
    "norms": Path,
    "outline_columns": _names,
    "permutations": _whole(100, choices.MAX_PERMUTATIONS),
    "point_count": _whole(1, choices.MAX_POINTS),
    "preset": _one_of(choices.PRESETS),
    "rate": _number(1e-9, 1),
    "representation": _one_of(choices.REPRESENTATIONS),
    "representations": _some_of((*choices.REPRESENTATIONS, "all")),
    "reviews": Path,
    "scaling": _one_of(choices.SCALINGS),
    "seed": _whole(0),
    "segmentation": Path,
    "segmenter": _whole(1, NEWEST_SEGMENTER),
    "selection": validated,
    "series": _whole(0),
    "sides": _sides,
    "subjects": _whole(1, MAX_SUBJECTS),
    "surface": _one_of(choices.SURFACES),
    "surfaces": _some_of(choices.SURFACES),
    "task": _one_of(choices.TASKS),
}
