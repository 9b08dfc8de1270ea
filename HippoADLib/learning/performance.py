"""Metrics of held-out scores, with bootstrap intervals and paired differences."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from HippoADLib.catalogue.representations import VOLUME
from HippoADLib.imaging.image import Array
from HippoADLib.learning import bootstrap
from HippoADLib.learning.tasks import Objective


def measure(
    task: Objective,
    scores: Mapping[str, Array],
    targets: Array,
    people: Array,
    seed: int,
    folds: Sequence[Array] = (),
) -> dict[str, dict[str, Any]]:
    """For each model's scores of the same scans. All are measured on the same draws of people."""
    weights = bootstrap.draw_people(people, seed)
    pooled = {name: task.metrics(own, targets) for name, own in scores.items()}
    draws = {name: task.resampled(own, targets, weights) for name, own in scores.items()}
    found: dict[str, dict[str, Any]] = {}
    for name, own in scores.items():
        found[name] = {"people": len(set(people)), **pooled[name], **_intervals(draws[name])}
        if VOLUME in scores and name != VOLUME:
            gains = {metric: draws[name][metric] - draws[VOLUME][metric] for metric in draws[name]}
            means = {metric: pooled[name][metric] - pooled[VOLUME][metric] for metric in gains}
            found[name]["difference_from_volume"] = means | _intervals(gains)
        if folds:
            found[name]["folds"] = [task.metrics(own[test], targets[test]) for test in folds]
    return {name: _rounded(values) for name, values in found.items()}


def _intervals(draws: Mapping[str, Array]) -> dict[str, Any]:
    return {f"{metric}_interval": bootstrap.interval(values) for metric, values in draws.items()}


def _rounded(value: Any) -> Any:
    """With None for NaN, which JSON does not have."""
    if isinstance(value, dict):
        return {name: _rounded(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_rounded(each) for each in value]
    return None if math.isnan(value) else round(value, 4)
