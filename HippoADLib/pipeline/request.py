"""What a command asks for each scan, beyond its outline and measurements."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from HippoADLib.cohort.entry import Entry
from HippoADLib.execution.keys import key_of
from HippoADLib.execution.workers import Compute
from HippoADLib.pipeline.loaded_models import ModelFile
from HippoADLib.pipeline.person import covariates_of, person_in
from HippoADLib.results import files

if TYPE_CHECKING:
    from HippoADLib.representations.recipe import Recipe


@dataclass(frozen=True)
class Scoring:
    """`any_source` lets a model read another tool's outlines. `baseline` is its saliency's.

    The models that `optional` names come last, and are passed over where they cannot read a scan.
    """

    models: tuple[ModelFile, ...]
    any_source: bool = False
    baseline: str = "mean"
    optional: Sequence[str] = ()


@dataclass(frozen=True)
class Request:
    """With a `recipe`, the representations are written."""

    norms: Path
    save_images: bool = False
    recipe: "Recipe | None" = None
    scoring: Scoring | None = None

    def keys(self, entry: Entry) -> dict[str, str]:
        """One for each part of a result that is asked for."""
        keys = {"norms": _norms_key(self.norms, self.norms.stat().st_mtime_ns)}
        if entry.describes_person:
            keys["person"] = key_of(person_in(entry), list(entry.columns.items()))
        if self.save_images:
            keys["images"] = key_of(True)
        if self.recipe:
            keys["representations"] = key_of(self.recipe)
        if scoring := self.scoring:
            needed = {name for model in scoring.models for name in model.covariates}
            covariates = {n: v for n, v in covariates_of(entry).items() if n in needed}
            digests = [model.digest for model in scoring.models]
            keys["scores"] = key_of(digests, scoring.any_source, scoring.baseline, covariates)
        return keys


@lru_cache(4)
def _norms_key(path: Path, _written: int) -> str:
    return files.digest(path)


def scan_device(compute: Compute) -> str:
    """A scan takes less time than a GPU takes to start, so it gets one only on request."""
    if compute.device in ("auto", "cpu"):
        return "cpu"
    from HippoADLib.learning.devices import choose_device

    return compute.device if compute.scheduler else choose_device(compute.device)
