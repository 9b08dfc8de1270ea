"""Putting whatever stopped one scan into words."""

import logging

from HippoADLib.cohort.entry import Entry
from HippoADLib.errors import HippoADError, out_of_memory
from HippoADLib.pipeline.person import person_in
from HippoADLib.results.result import Result


def failed(entry: Entry, scan_id: str, error: Exception) -> Result:
    texts, columns = (str(explained(error, entry)), entry.name), dict(entry.columns)
    return Result(scan_id, entry.source, "failed", *texts, person=person_in(entry), columns=columns)


def explained(error: Exception, entry: Entry) -> HippoADError:
    """With a file and a remedy. `--verbose` shows where the error came from."""
    logging.getLogger(__name__).debug("%s has no result", entry.image, exc_info=error)
    if isinstance(error, HippoADError):
        known = error
    elif isinstance(error, MemoryError):
        known = out_of_memory()
    elif isinstance(error, OSError):
        cause = f"the result could not be written ({error.strerror})"
        known = HippoADError(cause, "Check the output folder")
    else:
        remedy = f"Please report it, with the output of --verbose: {error!r}"
        known = HippoADError(f"unexpected {type(error).__name__}", remedy)
    return HippoADError(known.cause, known.remedy, known.file or entry.image)
