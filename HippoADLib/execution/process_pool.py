"""Worker processes on this machine.

Each has a pipe of its own. An executor's shared queues would lose every running job when one
process dies, could not say which job killed it, and leave semaphores behind when they are killed.
"""

import gc
import logging
import os
import signal
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from multiprocessing import connection
from typing import Any

POLL_SECONDS = 0.5
# New objects between collections. Python's own 700 makes torch's import take a fifth longer.
GARBAGE_THRESHOLD = 200_000
_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    # glibc then keeps one scan's freed memory for the next, which saves its page faults.
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(200 * 2**20),
}


class ProcessPool:
    """A process starts when a job finds none idle, up to `size` of them."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._processes: dict[Any, Any] = {}  # by our end of each one's pipe

    def map(
        self, job: Callable[[Any], Any], items: Sequence[Any], waiting: Callable[[], None]
    ) -> Iterator[Any]:
        """An item whose process dies is tried once more, alone, since memory may have run short."""
        queue, retries = deque(range(len(items))), deque[int]()
        running: dict[Any, int] = {}
        answers: dict[int, Any] = {}
        for wanted in range(len(items)):
            while wanted not in answers:
                retrying = bool(retries) and not running
                if retrying:
                    running[self._send(job, items[retries[0]], running)] = retries[0]
                while queue and not retries and len(running) < self._size:
                    index = queue.popleft()
                    running[self._send(job, items[index], running)] = index
                for pipe in _answered(list(running), waiting):
                    index = running.pop(pipe)
                    lived, answer = self._receive(pipe)
                    if lived or retrying:
                        answers[index] = answer
                    else:
                        retries.append(index)
                if retrying:
                    retries.popleft()
            yield answers.pop(wanted)

    def start(self, prepare: Callable[[], object]) -> None:
        """Start one process ahead of its first job, to `prepare` for it."""
        self._start(prepare)

    def stop(self) -> None:
        for pipe in list(self._processes):
            self._end(pipe)

    def _send(self, job: Callable[[Any], Any], item: Any, busy: dict[Any, int]) -> Any:
        import cloudpickle

        pipe = next((each for each in self._processes if each not in busy), None) or self._start()
        with suppress(OSError):  # it has died, which waiting for its answer will show
            pipe.send_bytes(cloudpickle.dumps((job, item)))
        return pipe

    def _receive(self, pipe: Any) -> tuple[bool, Any]:
        try:
            answer, error = pipe.recv()
        except (EOFError, OSError):
            self._end(pipe)
            return False, None
        if error:
            raise error
        return True, answer

    def _start(self, prepare: Callable[[], object] | None = None) -> Any:
        # Unlike the standard library's, loky's processes do not run the user's script again.
        from loky.backend import get_context

        ours, theirs = connection.Pipe()
        verbose = logging.getLogger("HippoADLib").isEnabledFor(logging.DEBUG)
        process = get_context("loky").Process(
            target=_serve, args=(theirs, os.getpid(), verbose, prepare), env=_ENVIRONMENT
        )
        process.start()
        theirs.close()
        self._processes[ours] = process
        return ours

    def _end(self, pipe: Any) -> None:
        process = self._processes.pop(pipe)
        process.terminate()
        process.join()
        pipe.close()


def _answered(pipes: list[Any], waiting: Callable[[], None]) -> list[Any]:
    while not (ready := connection.wait(pipes, POLL_SECONDS)):
        waiting()
    return ready


def _serve(pipe: Any, parent: int, verbose: bool, prepare: Callable[[], object] | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends it
    gc.set_threshold(GARBAGE_THRESHOLD)
    set_up_logging(verbose)
    end_with(parent)
    if prepare:
        prepare()
    with suppress(EOFError, ConnectionError):
        while True:
            job, item = pipe.recv()
            reply: tuple[Any, Exception | None]
            try:
                reply = (job(item), None)
            except Exception as error:
                error.add_note(traceback.format_exc())
                reply = (None, error)
            pipe.send(reply)


def set_up_logging(verbose: bool) -> None:
    """Without `verbose`, nibabel's line for each fault of a damaged header is kept back too."""
    logging.disable(logging.NOTSET if verbose else logging.ERROR)
    if verbose:
        logging.basicConfig()
        logging.getLogger("HippoADLib").setLevel(logging.DEBUG)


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
