"""Opening MINC, PAR/REC and AFNI files with nibabel, and MetaImage files with SimpleITK."""

import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
from nibabel import brikhead, minc1, parrec

from HippoADLib.errors import UnreadableError, reading
from HippoADLib.imaging.archives import check_unpacked_size
from HippoADLib.imaging.image import RAS_TO_LPS, Array
from HippoADLib.imaging.scan_files import pair_of, text_header
from HippoADLib.imaging.volume import UNPACKING_DAMAGE, Volume, not_grey, unpacked, whole_slices

# Beside their own errors, these parsers let out whatever a header's bad field causes.
_DAMAGE = (
    nib.filebasedimages.ImageFileError,
    nib.spatialimages.HeaderDataError,
    nib.spatialimages.ImageDataError,
    minc1.MincError,
    parrec.PARRECError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    *UNPACKING_DAMAGE,
)


@contextmanager
def open_with_nibabel(path: Path) -> Iterator[Volume]:
    pair = pair_of(path)
    if path.name.lower().endswith(".mnc.gz"):  # which is unpacked whole to find its header
        check_unpacked_size(path)
    # The warnings are of versions that it reads all the same, and may quote the header.
    with warnings.catch_warnings(action="ignore"), ExitStack() as files:
        if pair:
            is_par = pair[0].suffix.lower() == ".par"
            kind: Any = parrec.PARRECImage if is_par else brikhead.AFNIImage
            voxels = files.enter_context(unpacked(pair[1]))
            names = kind.make_file_map({"header": str(pair[0]), "image": voxels})
            with reading(path, *_DAMAGE):
                image = kind.from_file_map(names, mmap=False)
        else:
            with reading(path, *_DAMAGE):
                image = nib.load(path)

        def read() -> Array:
            with reading(path, *_DAMAGE):
                return np.asarray(image.dataobj, np.float32)

        shape = tuple(int(size) for size in image.shape)
        yield Volume(shape, np.asarray(image.affine, float), whole_slices(read, shape, path))


@contextmanager
def open_metaimage(path: Path) -> Iterator[Volume]:
    """Where the header has no direction or spacing, ITK takes 1, so its fields are looked at."""
    import SimpleITK as sitk

    if re.search("[\ud800-\udfff]", str(path)):  # on which SimpleITK ends the process
        raise UnreadableError("its name is not UTF-8", "Rename it", path)
    reader = sitk.ImageFileReader()
    reader.SetImageIO("MetaImageIO")
    reader.SetFileName(str(path))
    with reading(path, RuntimeError):
        reader.ReadImageInformation()
    if reader.GetNumberOfComponents() != 1:
        raise not_grey(path)

    def read() -> Array:
        with reading(path, RuntimeError):
            image = reader.Execute()
        return np.asarray(sitk.GetArrayFromImage(image).T)

    fields = set(re.findall(r"^(\w+) *=", text_header(path), re.MULTILINE))
    shape, axes = tuple(reader.GetSize()), reader.GetDimension()
    spaced = fields & {"ElementSpacing", "ElementSize"}
    spacing_mm = np.array(reader.GetSpacing()[:3]) if spaced else np.zeros(3)
    affine = None
    if axes >= 3 and fields & {"TransformMatrix", "Orientation", "Rotation"}:
        to_lps = np.eye(4)
        to_lps[:3, :3] = np.reshape(reader.GetDirection(), (axes, axes))[:3, :3] * spacing_mm
        to_lps[:3, 3] = reader.GetOrigin()[:3]
        affine = RAS_TO_LPS @ to_lps
    yield Volume(shape, affine, whole_slices(read, shape, path), spacing_mm)
