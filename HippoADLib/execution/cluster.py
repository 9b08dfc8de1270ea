"""Workers of a Dask cluster that shares this file system."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from itertools import islice
from typing import Any

from HippoADLib.errors import HippoADError
from HippoADLib.execution.listener import Listener
from HippoADLib.execution.process_pool import POLL_SECONDS

CONNECT_SECONDS = 10
# Enough for every worker of a large cluster, and no more.
JOBS_IN_HAND = 500


class Cluster:
    def __init__(self, address: str, listener: Listener) -> None:
        try:
            import distributed
        except ImportError as error:
            remedy = 'Install it with: pip install "hippoad[cluster]"'
            raise HippoADError("--scheduler needs Dask", remedy) from error
        try:
            self._client = distributed.Client(
                address, timeout=CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            remedy = "Start it, and give the address that it prints"
            raise HippoADError(f"no Dask scheduler answers at {address}", remedy) from error
        self._address, self._killed = address, distributed.KilledWorker
        if not self._client.nthreads():
            listener.note("Waiting for the cluster's first worker")

    def map(
        self, job: Callable[[Any], Any], items: Sequence[Any], waiting: Callable[[], None]
    ) -> Iterator[Any]:
        """Dask itself gives a job to other workers before it blames the job for their deaths."""
        submitted = (self._submit(job, item) for item in items)
        futures = deque(islice(submitted, JOBS_IN_HAND))
        while futures:
            yield self._awaited(futures.popleft(), waiting)
            futures.extend(islice(submitted, 1))

    def stop(self) -> None:
        self._client.close()  # which cancels its jobs

    def _submit(self, job: Callable[[Any], Any], item: Any) -> Any:
        self._require_connection()
        return self._client.submit(job, item, pure=False)

    def _awaited(self, future: Any, waiting: Callable[[], None]) -> Any:
        while True:
            self._require_connection()
            try:
                return future.result(POLL_SECONDS)
            except TimeoutError:
                waiting()
            except self._killed:
                return None
            except CancelledError as error:
                raise self._lost() from error
            except (OSError, RuntimeError):  # from the job, unless the connection has just gone
                self._require_connection()
                raise

    def _require_connection(self) -> None:
        if self._client.status != "running":
            raise self._lost()

    def _lost(self) -> HippoADError:
        return HippoADError(
            f"the Dask cluster at {self._address} closed during the run",
            "Start it and run the same command again: what was finished is kept",
        )
