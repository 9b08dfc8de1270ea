"""Whether saliency finds a simulated cohort's planted region, and loses it with random weights.

Usage: python -m Utilities.measure.saliency COHORT CACHE MODEL...
"""

import copy
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from HippoADLib.catalogue.representations import REPRESENTATIONS
from HippoADLib.cohort.cohort import read_cohort
from HippoADLib.cohort.simulation import PLANTED_MM, PLANTED_SIGMA_MM
from HippoADLib.execution.listener import SILENT
from HippoADLib.execution.workers import Compute, Workers
from HippoADLib.learning.model import Model
from HippoADLib.learning.model_file import load_model
from HippoADLib.learning.saliency import attribute
from HippoADLib.learning.saliency_maps import as_map, peak_mm
from HippoADLib.learning.trainer import seeded
from HippoADLib.study.preparation import prepare
from HippoADLib.study.workspace import Workspace

RADIUS_MM = 1.5 * PLANTED_SIGMA_MM
PATIENTS = 20


@dataclass(frozen=True)
class Finding:
    """Of the patients' mean map. `share` is the region's `logits` over all the map's sizes."""

    peak_off_mm: float
    height: float
    logits: float
    share: float


def saliency_in_region(
    path: Path, cohort: Path, cache: Path, draws: int, baseline: str = "mean"
) -> list[Finding]:
    """Of the model as it is, and then with its weights drawn anew so many times."""
    model, members = load_model(path), read_cohort(cohort, "diagnosis").members
    patients = [member for member in members if member.target[0]][:PATIENTS]
    with Workers(Compute(), most=2) as workers:
        prepared = prepare(patients, [model.recipe], Workspace(cache, cache, workers, SILENT))
    people = [load_file(scan.inputs[0].file) for scan in prepared.scans]
    models = [model, *(_randomised(model, seed) for seed in range(draws))]
    return [_finding(each, people, baseline) for each in models]


def _randomised(model: Model, seed: int) -> Model:
    ensemble = copy.deepcopy(model.ensemble)
    with seeded(seed):
        for layer in ensemble.modules():
            if hasattr(layer, "reset_parameters") and not hasattr(layer, "running_mean"):
                layer.reset_parameters()  # type: ignore[operator]
    return replace(model, ensemble=ensemble)


def _finding(model: Model, people: list[dict[str, Any]], baseline: str) -> Finding:
    maps: list[Any] = [
        as_map(model.recipe, attribute(model, each["input"], {}, baseline).values, each["vertices"])
        for each in people
    ]
    mean = replace(maps[0], values=np.mean([each.values for each in maps], axis=0))
    inside = np.linalg.norm(mean.places() - PLANTED_MM, axis=1) < RADIUS_MM
    logits = float(mean.values.sum(0).ravel()[inside].sum())
    off_mm = float(np.linalg.norm(peak_mm(mean) - PLANTED_MM))
    height, share = np.abs(mean.shown()).max(), logits / np.abs(mean.values).sum()
    return Finding(*np.round([off_mm, height, logits, share], 3).tolist())


def main(cohort: Path, cache: Path, paths: list[Path]) -> None:
    for path in paths:
        print(
            path.name,
            "trained, then random:",
            *saliency_in_region(path, cohort, cache, 10),
            sep="\n",
        )
        if REPRESENTATIONS[load_model(path).recipe.representation].is_image:
            print("from a black box:", *saliency_in_region(path, cohort, cache, 0, "black"))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), list(map(Path, sys.argv[3:])))
