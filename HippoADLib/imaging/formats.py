"""What a scan's file may be called and claim to hold. Nothing here needs a library."""

import math
from collections.abc import Sequence
from pathlib import Path

from HippoADLib.errors import RefusalError

NIBABEL_SUFFIXES = (".nii.gz", ".nii", ".mgz", ".mgh", ".img", ".hdr")
NRRD_SUFFIXES = (".nrrd", ".nhdr")
SUFFIXES = NIBABEL_SUFFIXES + NRRD_SUFFIXES
# A field of view of 256 mm in each direction at 0.3 mm is 620 million voxels.
MAX_VOXELS = 700_000_000
MAX_SIDE = 2048
# Read after the voxels, since a packed file's checksum is tested only at its end.
TRAILER_BYTES = 16 * 2**20

CONVERT_AGAIN = "Convert it again from the DICOM files, with dcm2niix for example"
_OPPOSITES = ("LR", "PA", "IS")


def check_shape(shape: Sequence[int], path: Path) -> None:
    """Runs on the header alone, so that a lying header allocates nothing."""
    sizes = [int(size) for size in shape]
    if len(sizes) < 3 or min(sizes[:3]) < 2:
        raise RefusalError("the image is a single slice", "Use a 3D T1-weighted scan", path)
    if (volumes := math.prod(sizes[3:])) != 1:
        raise RefusalError(
            f"the file holds {volumes} volumes, not one", "Use a 3D T1-weighted scan", path
        )
    if math.prod(sizes) > MAX_VOXELS or max(sizes) > MAX_SIDE:
        raise RefusalError(
            f"the header claims {' by '.join(map(str, sizes))} voxels; the limit is "
            f"{MAX_VOXELS:,}, and {MAX_SIDE:,} along a side",
            "Crop or resample the scan, or export it again if the header is wrong",
            path,
        )


def axis_letters(text: str) -> str:
    """Where each of the three indices runs to, such as ASL. Raises `ValueError`."""
    letters = text.upper()
    if len(letters) != 3 or any(sum(c in pair for c in letters) != 1 for pair in _OPPOSITES):
        raise ValueError("write one each of L or R, A or P, and S or I, such as RAS")
    return letters
