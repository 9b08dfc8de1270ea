"""Putting whatever stopped one scan into words."""

from HippoADLib.cohort.entry import Entry
from HippoADLib.errors import HippoADError, out_of_memory
from HippoADLib.results.result import Result

WORKER_DIED = HippoADError(
    "the process that worked on it died twice, most likely for memory",
    "Close other programs, or lower --jobs; if it happens again, check the file",
)


def failed(entry: Entry, scan_id: str, error: Exception) -> Result:
    return Result(scan_id, entry.source, "failed", explained(error, entry), entry.name)


def explained(error: Exception, entry: Entry) -> str:
    if isinstance(error, HippoADError):
        known = error
    elif isinstance(error, MemoryError):
        known = out_of_memory()
    elif isinstance(error, OSError):
        cause = f"the result could not be written ({error.strerror})"
        known = HippoADError(cause, "Check the output folder")
    else:
        known = HippoADError(
            f"unexpected {error!r}", "Please report it, with the output of --verbose"
        )
    return str(HippoADError(known.cause, known.remedy, known.file or entry.image))
