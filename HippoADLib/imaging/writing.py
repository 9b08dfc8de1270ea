"""Writing images and transforms that Slicer opens in the right place."""

import gzip
import io
import re
from pathlib import Path
from typing import Any

import nibabel as nib
import nrrd
import numpy as np

from HippoADLib.imaging.image import RAS_TO_LPS, Array, Image


def write_nifti(image: Image, path: Path) -> None:
    nib.save(_nifti(image), path)


def nifti_bytes(image: Image) -> bytes:
    """A .nii.gz file's content, which is the same whenever it is made."""
    return gzip.compress(_nifti(image).to_bytes(), compresslevel=1, mtime=0)


def _nifti(image: Image) -> Any:
    """With both forms set, since readers differ on which one they take."""
    nifti = nib.Nifti1Image(image.data, image.affine)
    nifti.set_sform(image.affine, "scanner")
    nifti.set_qform(image.affine, "scanner")
    nifti.header.set_xyzt_units("mm")
    return nifti


def write_nrrd(image: Image, path: Path) -> None:
    """For grids that the registration has sheared, which Slicer misplaces when they are NIfTI."""
    to_lps = RAS_TO_LPS @ image.affine
    header = {
        "space": "left-posterior-superior",
        "space directions": to_lps[:3, :3].T,
        "space origin": to_lps[:3, 3],
        "kinds": ["domain"] * 3,
        "encoding": "raw" if _hardly_packs(image.data) else "gzip",
    }
    content = io.BytesIO()
    nrrd.write(content, image.data, header, compression_level=1)
    # Without the comments, which hold the time, one input gives one file.
    path.write_bytes(re.sub(rb"\n(#.*\n)+", b"\n", content.getvalue(), count=1))


def _hardly_packs(data: Array) -> bool:
    """Packing intensities saves a tenth of their size, and takes longer than computing them."""
    return data.dtype.kind == "f" and 2 * int(np.count_nonzero(data)) > data.size


def write_transform(scan_to_template: Array, path: Path) -> None:
    """An ITK .tfm file which, applied to the scan in Slicer, moves it onto the template.

    ITK stores the resampling direction, template to scan, in LPS.
    """
    matrix = RAS_TO_LPS @ np.linalg.inv(scan_to_template) @ RAS_TO_LPS
    numbers = " ".join(f"{n:.12g}" for n in (*matrix[:3, :3].flat, *matrix[:3, 3]))
    path.write_text(
        "#Insight Transform File V1.0\n#Transform 0\nTransform: AffineTransform_double_3_3\n"
        f"Parameters: {numbers}\nFixedParameters: 0 0 0\n",
        encoding="ascii",
    )
