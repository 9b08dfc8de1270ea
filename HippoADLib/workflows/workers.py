"""Running jobs in this process, in one for each core, or on a Dask cluster."""

import gc
import logging
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, wait
from contextlib import suppress
from typing import Any, Self, TypeVar

from HippoADLib.errors import HippoADError
from HippoADLib.workflows.options import Options, ignore

Item = TypeVar("Item")
Answer = TypeVar("Answer")

POLL_SECONDS = 0.5
CONNECT_SECONDS = 10
JOBS_IN_HAND = 500
# New objects between collections. Python's own 700 makes torch's import take a fifth longer.
GARBAGE_THRESHOLD = 200_000
_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    # A worker that goes from scans to training grows by more than loky would take for a leak.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "4e9",
}


class Workers:
    """Processes start with the first job that needs them. `most` caps their default number."""

    def __init__(self, options: Options, most: int) -> None:
        self._options, self._most = options, most
        self._executor: Any = None
        self._client: Any = None
        self._deaths: tuple[type[Exception], ...] = (BrokenExecutor,)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        if self._client:
            self._client.close()  # which cancels its jobs
        elif self._executor:
            self._executor.shutdown(kill_workers=True)
            # loky leaves its semaphores to this thread. An exit that cuts it short prints a leak.
            for thread in threading.enumerate():
                if thread.name == "QueueFeederThread":
                    thread.join(POLL_SECONDS)
        self._executor = self._client = None

    def map(
        self,
        job: Callable[[Item, Any], Answer],
        items: Sequence[Item],
        listener: Callable[..., None] = ignore,
        waiting: Callable[[], None] = ignore,
        here: bool = False,
        apart: bool = False,
    ) -> Iterator[Answer | None]:
        """The answers in order, and None for an item that kills its process even when run alone.

        In this process a job gets `listener`. Elsewhere it gets one that ignores it, and
        `waiting` is called meanwhile. `here` keeps the jobs in this process, unless on a cluster.
        `apart` keeps even a lone one out of it, unless `jobs` is 1.
        """
        lone = len(items) <= 1 and not apart
        if not self._options.scheduler and (here or lone or self._options.jobs == 1):
            yield from (job(item, listener) for item in items)
            return

        def submit(item: Item) -> Future[Answer]:
            return self._started(len(items)).submit(job, item, ignore)

        futures: list[Future[Answer] | None] = []
        for index, item in enumerate(items):
            answer = None
            for alone in (False, True):
                try:
                    if not alone:
                        futures += [None] * (len(items) - len(futures))
                        self._fill(futures, index, lambda n: submit(items[n]))
                    answer = _awaited(submit(item) if alone else futures[index], waiting)
                    break
                except self._deaths:
                    if not self._client:  # a cluster mends itself
                        self.stop()
                        futures = [
                            f if f and f.done() and not f.exception() else None for f in futures
                        ]
            futures[index] = None
            yield answer

    def _fill(self, futures: list[Any], first: int, submit: Callable[[int], Any]) -> None:
        """Keep enough jobs in hand for every worker of a large cluster, and no more."""
        for index in range(first, min(first + JOBS_IN_HAND, len(futures))):
            futures[index] = futures[index] or submit(index)

    def _started(self, wanted: int) -> Executor:
        if self._executor is None:
            self._executor = self._cluster() if self._options.scheduler else self._local(wanted)
        executor: Executor = self._executor
        return executor

    def _local(self, wanted: int) -> Any:
        import loky

        count = min(self._options.jobs or min(loky.cpu_count(), self._most), wanted)
        return loky.ProcessPoolExecutor(
            count, initializer=_start_worker, initargs=(os.getpid(),), env=_ENVIRONMENT
        )

    def _cluster(self) -> Any:
        try:
            import distributed
        except ImportError as error:
            remedy = 'Install it with: pip install "hippoad[cluster]"'
            raise HippoADError("--scheduler needs Dask", remedy) from error
        address = self._options.scheduler
        try:
            self._client = distributed.Client(
                address, timeout=CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            remedy = "Start it, and give the address that it prints"
            raise HippoADError(f"no Dask scheduler answers at {address}", remedy) from error
        self._deaths = (distributed.KilledWorker,)
        if not self._client.nthreads():
            self._options.on_note("Waiting for the cluster's first worker")
        return self._client.get_executor(pure=False)


def _awaited(future: Any, waiting: Callable[[], None]) -> Any:
    while not wait([future], POLL_SECONDS).done:
        waiting()
    return future.result()


def _start_worker(parent: int) -> None:
    logging.disable(logging.ERROR)  # nibabel logs each fault of a damaged header
    gc.set_threshold(GARBAGE_THRESHOLD)
    end_with(parent)


def end_with(parent: int) -> None:
    """After `kill -9` of another process, this one must not go on writing into its folders."""
    import psutil

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
