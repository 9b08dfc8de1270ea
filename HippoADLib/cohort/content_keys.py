"""Knowing a scan or a segmentation by what its files hold, wherever they lie."""

from collections.abc import Callable, Sequence
from pathlib import Path

from HippoADLib.errors import UnreadableError
from HippoADLib.execution.keys import key_of
from HippoADLib.imaging.scan_files import files_of_scan
from HippoADLib.results import files

# More than the largest scan holds, so the input will be refused, and at once.
MAX_HASHED_BYTES = 8 * 2**30


def scan_key(path: Path) -> str:
    return content_key(files_of_scan, path)


def content_key(list_files: Callable[[Path], Sequence[Path]], path: Path) -> str:
    """A lone file's is its SHA-256. Empty if it cannot be read."""
    try:
        found = list_files(path)
        if not found or sum(file.stat().st_size for file in found) > MAX_HASHED_BYTES:
            return ""
        if found == [path]:
            return files.digest(path)
        return key_of([(file.name, files.digest(file)) for file in found])
    except (OSError, UnreadableError):
        return ""
