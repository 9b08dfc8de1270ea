"""What a study is to compare, as the user asks for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from HippoADLib.cohort.cohort import Selection
from HippoADLib.cohort.columns import standard_name
from HippoADLib.cohort.entry import Entry
from HippoADLib.results.card import Card

if TYPE_CHECKING:
    from HippoADLib.imaging.template import Box, Side


@dataclass(frozen=True)
class Plan:
    """What is None or empty is the preset's. The `volume` baseline is always among the models.

    Each of `networks` and `augmentations` gives a model for each box. `card` replaces the one
    that is made up from the cohort. `pretraining` are scans of other people, with no diagnosis,
    on which the box networks learn first. `target` is the column that a regression estimates.
    `from_model` is a model to fine-tune. Each of `surfaces` gives a model for the point cloud.
    """

    task: str = "diagnosis"
    representations: Sequence[str] = ("all",)
    preset: str = "compact"
    sides: tuple["Side", ...] = ()
    covariates: Sequence[str] = ()
    networks: Sequence[str] = ()
    augmentations: Sequence[str] = ()
    epochs: int | None = None
    folds: int = 5
    seed: int = 0
    selection: Selection = Selection()
    rate: float | None = None
    box: "Box | None" = None
    card: Card | None = None
    pretraining: Sequence[Entry] = ()
    target: str = ""
    from_model: str | Path | None = None
    surfaces: Sequence[str] = ()

    @property
    def covariate_names(self) -> list[str]:
        """As a model knows them, whatever the table calls them."""
        return list(dict.fromkeys(map(standard_name, self.covariates)))
