"""Having an output folder to oneself for the length of a run."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from HippoADLib.errors import HippoADError, writing
from HippoADLib.execution.listener import Listener
from HippoADLib.results import files
from HippoADLib.results.folder import tidy
from HippoADLib.results.summaries import check_summaries


@contextmanager
def claimed(out: Path, summaries: Iterable[str], listener: Listener) -> Iterator[Path]:
    """Waits for any other run there. `summaries` are the files that this one will write.

    The system drops the lock when a process dies, so a killed run blocks nothing.
    """
    folder = out.absolute()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        cause = f"the folder cannot be made ({error.strerror})"
        raise HippoADError(cause, "Choose another", folder) from error
    lock = filelock.FileLock(folder / files.LOCK)
    try:
        with writing(folder):
            try:
                lock.acquire(blocking=False)
            except filelock.Timeout:
                listener.note(f"Waiting for another run to finish in {folder}")
                lock.acquire()
            # It marks an output folder for good, since Windows deletes a lock on its release.
            (folder / files.LEDGER).touch()
            tidy(folder)
            check_summaries(folder, summaries)
            yield folder
    finally:
        lock.release()
