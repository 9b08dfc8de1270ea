"""Running jobs in this process, in one for each core, or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from HippoADLib.errors import HippoADError
from HippoADLib.execution.cluster import Cluster
from HippoADLib.execution.listener import SILENT, Listener
from HippoADLib.execution.process_pool import ProcessPool

Item = TypeVar("Item")
Answer = TypeVar("Answer")
# Gives a function's answer for one argument, wherever it runs.
Call = Callable[[Callable[[Any], Any], Any], Any]


@dataclass(frozen=True)
class Compute:
    """Where work runs. `jobs` is the number of processes, and `scheduler` is Dask's address."""

    jobs: int | None = None
    scheduler: str = ""
    device: str = "auto"


def worker_died() -> HippoADError:
    return HippoADError(
        "the process that worked on it died twice, most likely for memory",
        "Close other programs, or lower --jobs; if it happens again, check the file",
    )


@contextmanager
def second_process(prepare: Callable[[], object]) -> Iterator[Call]:
    """One that can `prepare` while this one works, and then takes calls."""
    pool = ProcessPool(1)

    def call(function: Callable[[Any], Any], argument: Any) -> Any:
        (answer,) = pool.map(function, [argument], waiting=lambda: None)
        if answer is None:
            raise worker_died()
        return answer

    try:
        pool.start(prepare)
        yield call
    finally:
        pool.stop()


class Workers:
    """Processes start with the first job that needs them. `most` caps their default number."""

    def __init__(self, compute: Compute, most: int, listener: Listener = SILENT) -> None:
        self.compute, self._most, self._listener = compute, most, listener
        self._pool: ProcessPool | Cluster | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        pool, self._pool = self._pool, None
        if pool:
            pool.stop()

    def map(
        self,
        job: Callable[[Item], Answer],
        items: Sequence[Item],
        *,
        local_job: Callable[[Item], Answer] | None = None,
        waiting: Callable[[], None] = lambda: None,
        here: bool = False,
        isolated: bool = False,
    ) -> Iterator[Answer | None]:
        """The answers in order, and None for an item that kills its process.

        Without a cluster, jobs stay in this process if `here`, or if they would run one at a time
        anyway and need not be `isolated` from a crash. `local_job` then stands in for `job`, and
        can report its progress. Otherwise `waiting` is called while they run.
        """
        serial = len(items) <= 1 or self.compute.jobs == 1
        if not self.compute.scheduler and (here or (serial and not isolated)):
            yield from map(local_job or job, items)
        elif items:
            self._pool = self._pool or self._new_pool()
            yield from self._pool.map(job, items, waiting)

    def _new_pool(self) -> ProcessPool | Cluster:
        if self.compute.scheduler:
            return Cluster(self.compute.scheduler, self._listener)
        import loky

        return ProcessPool(self.compute.jobs or min(loky.cpu_count(), self._most))
