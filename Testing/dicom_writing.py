"""A tiny oblique DICOM series, whose voxels and place are known."""

import numpy as np
import pydicom
from pydicom.uid import ExplicitVRLittleEndian, MRImageStorage, generate_uid

from Testing.helpers import motion

SLICES = 6
VOXELS = np.random.default_rng(0).integers(1, 999, (4, 3, SLICES)).astype(np.int16)
AFFINE = motion((10, -20, 30), (4, 5, 6), (0.9, 1.1, 1.2))


def series(number=1, description="T1", voxels=VOXELS, **tags):
    to_lps, uid = np.diag([-1, -1, 1]) @ AFFINE[:3], generate_uid()
    slices = []
    for index in range(voxels.shape[2]):
        each = pydicom.Dataset()
        each.SOPClassUID, each.SOPInstanceUID = MRImageStorage, generate_uid()
        each.PatientName, each.PatientID, each.StudyDate = "CANARY", "CANARY-ID", "20200131"
        each.StudyInstanceUID, each.SeriesInstanceUID = "1.2.3", uid
        each.Modality, each.ImageType = "MR", ["ORIGINAL", "PRIMARY", "M"]
        each.SeriesNumber, each.SeriesDescription = number, description
        each.ImagePositionPatient = list((to_lps @ (0, 0, index, 1)).round(6))
        each.ImageOrientationPatient = list((to_lps[:, :2] / (0.9, 1.1)).T.ravel().round(8))
        each.PixelSpacing = [1.1, 0.9]
        each.set_pixel_data(voxels[..., index].T.astype("<u2"), "MONOCHROME2", 16)
        each.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
        each.update(tags)
        slices.append(each)
    return slices


def write(slices, folder, name="{}.dcm"):
    folder.mkdir(parents=True, exist_ok=True)
    for index, each in enumerate(slices):
        each.save_as(folder / name.format(index), enforce_file_format=True)
    return folder
