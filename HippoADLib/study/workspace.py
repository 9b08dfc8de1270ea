"""Where a study's work is done: its folder, its cache, and its workers."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from HippoADLib.execution.listener import Listener
from HippoADLib.execution.output_folder import claimed
from HippoADLib.execution.workers import Compute, Workers
from HippoADLib.results import files

# Each takes up to 0.8 GB, and a study is to stay under 4.
MAX_DEFAULT_JOBS = 4


@dataclass(frozen=True)
class Workspace:
    folder: Path
    cache: Path
    workers: Workers
    listener: Listener

    @property
    def compute(self) -> Compute:
        return self.workers.compute


@contextmanager
def open_workspace(
    out: str | PathLike[str],
    names: Iterable[str],
    cache: str | PathLike[str] | None,
    compute: Compute,
    listener: Listener,
) -> Iterator[Workspace]:
    """`names` are the files that the study will write. The cache is in `out` by default."""
    with (
        claimed(Path(out), names, listener) as folder,
        Workers(compute, MAX_DEFAULT_JOBS, listener) as workers,
    ):
        yield Workspace(folder, Path(cache or folder / files.CACHE).absolute(), workers, listener)
