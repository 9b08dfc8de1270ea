"""The keys of a scan's content and of how it is read and outlined."""

from collections.abc import Callable, Sequence
from pathlib import Path

from HippoADLib.cohort.entry import Entry
from HippoADLib.errors import UnreadableError
from HippoADLib.execution.keys import code_key, key_of
from HippoADLib.imaging.scan_files import files_of_scan
from HippoADLib.results import files
from HippoADLib.segmentation.tool_files import files_of_segmentation

# More than the largest scan holds, so the input will be refused, and at once.
MAX_HASHED_BYTES = 8 * 2**30


def subject_keys(entry: Entry, device: str) -> dict[str, str]:
    """Of all that a `Subject` depends on. Empty if the scan cannot be read."""
    scan = scan_key(entry.image)
    if not scan:
        return {}
    # An outline's name says which tool drew it.
    outline = entry.segmentation and (
        _content_key(files_of_segmentation, entry.segmentation),
        entry.segmentation.name,
        entry.segmentation_source,
    )
    return {
        "scan": scan,
        "code": code_key(),
        "reading": key_of(entry.image.suffix, entry.aligned, entry.axes, entry.series, device),
        "outline": key_of(outline, entry.segmenter),
    }


def scan_key(path: Path) -> str:
    return _content_key(files_of_scan, path)


def _content_key(list_files: Callable[[Path], Sequence[Path]], path: Path) -> str:
    """A lone file's is its SHA-256."""
    try:
        found = list_files(path)
        if not found or sum(file.stat().st_size for file in found) > MAX_HASHED_BYTES:
            return ""
        if found == [path]:
            return files.digest(path)
        return key_of([(file.name, files.digest(file)) for file in found])
    except (OSError, UnreadableError):
        return ""
