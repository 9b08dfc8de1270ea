"""`hippoad update`."""

from pathlib import Path

from HippoADLib.errors import HippoADError
from HippoADLib.execution.listener import SILENT, Listener
from HippoADLib.pipeline.asked import asked_entry, asked_request
from HippoADLib.pipeline.batch import run_batch
from HippoADLib.results import files
from HippoADLib.results.result import Result, read_result
from HippoADLib.workflows.inputs import compute_of
from HippoADLib.workflows.options import AnyPath, Options


def update(folder: AnyPath, options: Options = Options(), *, listener: Listener = SILENT) -> Result:
    """Measure and score one result again, as its batch did, from its corrected outline.

    That is `options.segmentation`, or else the folder's own label map.
    """
    place = Path(folder).resolve()
    earlier = read_result(place)
    if earlier.status != "ok" or earlier.id != place.name:
        raise HippoADError(
            "this folder was renamed, or its scan refused", "Run the batch again", place
        )
    if not earlier.asked:
        cause = "this result is from an earlier HippoAD, which kept no record of its options"
        raise HippoADError(cause, "Run the batch again first", place)
    entry = asked_entry(earlier, (options.segmentation or place / files.LABELS).absolute())
    if not entry.image.exists():  # or the result would be set aside as one that has failed
        raise HippoADError("the result's scan is not there", "Put it back", entry.image)
    (result,) = run_batch(
        [entry],
        place.parent,
        asked_request(earlier, options.networks),
        compute_of(options),
        listener,
    )
    return result
