"""What the commands have in common."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from HippoADLib.cohort.entry import Entry
from HippoADLib.results.result import Result

if TYPE_CHECKING:
    from HippoADLib.representations.subject import Subject

AnyPath = str | PathLike[str]
# Told the name of each step, and how much of the work is done, from 0 to 1.
Progress = Callable[[str, float], None]
# What a command does after the segmentation: it writes into the folder and adds to the result.
Finish = Callable[["Subject", Entry, Path, Result, Progress], None]


def ignore(*_: object) -> None:
    """The listener that stands in where none is given."""


@dataclass(frozen=True)
class Options:
    """`jobs` is the number of processes, by default one for each core; `scheduler` is Dask's.

    `axes` and `series` serve the scans whose table gives none, and `covariates` a lone scan.
    `on_result` gets each scan's result in order, `on_note` what a person should know, and
    `on_epochs` a model's name, a fold's number and its epochs so far.
    """

    aligned: bool = False
    segmentation: Path | None = None
    save_images: bool = False
    jobs: int | None = None
    on_step: Progress = ignore
    on_result: Callable[[Result], None] = ignore
    on_note: Callable[[str], None] = ignore
    on_epochs: Callable[[str, int, list[dict[str, Any]]], None] = ignore
    axes: str = ""
    series: int | None = None
    covariates: Mapping[str, float] = field(default_factory=dict)
    device: str = "auto"
    scheduler: str = ""

    def applied_to(self, entry: Entry) -> Entry:
        """With absolute paths, since a worker need not share this process's folder."""
        return replace(
            entry,
            image=Path(entry.source),
            segmentation=entry.segmentation and entry.segmentation.absolute(),
            aligned=self.aligned or entry.aligned,
            axes=entry.axes or self.axes,
            series=self.series if entry.series is None else entry.series,
            values={**self.covariates, **entry.values},
        )

    def scan_device(self) -> str:
        """A scan takes less time than a GPU takes to start, so it gets one only on request."""
        if self.device in ("auto", "cpu"):
            return "cpu"
        from HippoADLib.learning.devices import choose_device

        return self.device if self.scheduler else choose_device(self.device)
