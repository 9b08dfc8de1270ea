"""The keys of a scan's content and of how it is read and outlined."""

from HippoADLib.cohort.content_keys import content_key, scan_key
from HippoADLib.cohort.entry import Entry
from HippoADLib.execution.keys import code_key, key_of
from HippoADLib.segmentation.tool_files import files_of_segmentation


def subject_keys(entry: Entry, device: str) -> dict[str, str]:
    """Of all that a `Subject` depends on. Empty if the scan cannot be read."""
    scan = scan_key(entry.image)
    if not scan:
        return {}
    # An outline's name says which tool drew it.
    outline = entry.segmentation and (
        content_key(files_of_segmentation, entry.segmentation),
        entry.segmentation.name,
        entry.segmentation_source,
    )
    return {
        "scan": scan,
        "code": code_key(),
        "reading": key_of(entry.image.suffix, entry.aligned, entry.axes, entry.series, device),
        "outline": key_of(outline, entry.segmenter),
    }
