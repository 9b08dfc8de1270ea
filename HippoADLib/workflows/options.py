"""What the commands that read scans have in common."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from HippoADLib.results.result import Result

# Told the name of each step as it starts, and how much of the scan's work is done, from 0 to 1.
Progress = Callable[[str, float], None]


def ignore(*_: object) -> None:
    """The listener that stands in where none is given."""


@dataclass(frozen=True)
class Options:
    """`jobs` is the number of processes; by default one for each core, if the batch is worth it.

    `on_step` is called only while scans run in this process. `on_result` gets each result in order.
    """

    aligned: bool = False
    segmentation: Path | None = None
    save_images: bool = False
    jobs: int | None = None
    on_step: Progress = ignore
    on_result: Callable[[Result], None] = ignore
