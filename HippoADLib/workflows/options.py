"""The options that the commands have in common."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from HippoADLib.workflows.validation import standardise

AnyPath = str | PathLike[str]


@dataclass(frozen=True)
class Options:
    """Each is the command line's option of that name. A wrong value raises `UsageError`.

    `jobs` is the number of processes, by default one for each core; `scheduler` is Dask's. `axes`
    and `series` serve the scans whose table gives none. `segmentation`, `corrected` and
    `covariates` serve a lone scan. `segmenter` is by default the models', or else the newest.
    `networks` are the classes of your own that a model may import.
    """

    aligned: bool = False
    segmentation: Path | None = None
    save_images: bool = False
    jobs: int | None = None
    axes: str = ""
    series: int | None = None
    covariates: Mapping[str, Any] = field(default_factory=dict)
    device: str = "auto"
    scheduler: str = ""
    corrected: bool = False
    segmenter: int | None = None
    norms: Path | None = None
    networks: Sequence[str] = ()

    def __post_init__(self) -> None:
        standardise(self, covariates="covariate_values")
