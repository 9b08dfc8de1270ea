"""What a scan's file may be called and claim to hold. Nothing here needs a library."""

import math
from collections.abc import Sequence
from pathlib import Path

from HippoADLib.errors import RefusalError

NIFTI_SUFFIXES = (".nii.gz", ".nii.bz2", ".nii", ".img.gz", ".hdr.gz", ".img", ".hdr")
MGH_SUFFIXES = (".mgz", ".mgh.gz", ".mgh")
# MINC, Philips's PAR/REC, and AFNI.
OTHER_NIBABEL_SUFFIXES = (".mnc.gz", ".mnc", ".par", ".rec", ".head", ".brik.gz", ".brik")
NRRD_SUFFIXES = (".nrrd", ".nhdr")
METAIMAGE_SUFFIXES = (".mha", ".mhd")
SUFFIXES = (
    NIFTI_SUFFIXES + MGH_SUFFIXES + OTHER_NIBABEL_SUFFIXES + NRRD_SUFFIXES + METAIMAGE_SUFFIXES
)
ZIP_SUFFIX = ".zip"
# In the formats of two files, the header's suffixes and the voxels'.
PAIRS = (
    ((".hdr", ".hdr.gz"), (".img", ".img.gz")),
    ((".par",), (".rec",)),
    ((".head",), (".brik", ".brik.gz")),
)
# A field of view of 256 mm in each direction at 0.3 mm is 620 million voxels.
MAX_VOXELS = 700_000_000
MAX_SIDE = 2048
# Read after the voxels, since a packed file's checksum is tested only at its end.
TRAILER_BYTES = 16 * 2**20

CONVERT_AGAIN = "Convert it again from the DICOM files, with dcm2niix for example"
_OPPOSITES = ("LR", "PA", "IS")


def split_suffix(name: str) -> tuple[str, str]:
    """A file's name without its format's suffix, and that suffix in lower case, or ""."""
    suffix = next((each for each in (*SUFFIXES, ZIP_SUFFIX) if name.lower().endswith(each)), "")
    return name[: len(name) - len(suffix)], suffix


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
