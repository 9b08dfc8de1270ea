"""What a study is to compare, as the user asks for it."""

from collections.abc import Sequence
from dataclasses import dataclass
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
    on which the box networks learn first.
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

    @property
    def covariate_names(self) -> list[str]:
        """As a model knows them, whatever the table calls them."""
        return list(dict.fromkeys(map(standard_name, self.covariates)))
