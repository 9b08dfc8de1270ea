import gzip
import zipfile

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk

from HippoADLib.errors import RefusalError, UnreadableError
from HippoADLib.imaging.image import Image, transform_points
from HippoADLib.imaging.reading import read_image
from HippoADLib.imaging.writing import write_nrrd, write_transform
from Testing.helpers import motion, saved

SMALL = Image(
    np.random.default_rng(0).random((5, 6, 7), np.float32),
    motion((10, -20, 30), (4, 5, 6), (-1, 1.5, 2)),
)


def assert_same(image, expected=SMALL):
    np.testing.assert_array_equal(image.data, expected.data)
    np.testing.assert_allclose(image.affine, expected.affine, atol=1e-4)


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz", "a.mgz", "a.img", "Müller 測定.NII"])
def test_what_nibabel_wrote_is_read_in_place(name, tmp_path):
    nib.save(nib.Nifti1Image(SMALL.data, SMALL.affine), tmp_path / name)
    assert_same(read_image(tmp_path / name))


def test_nrrd_agrees_with_itk_in_both_directions(tmp_path):
    sitk.WriteImage(sitk.ReadImage(saved(SMALL, tmp_path / "a.nii")), tmp_path / "itk.nrrd")
    assert_same(read_image(tmp_path / "itk.nrrd"))
    write_nrrd(SMALL, tmp_path / "own.nrrd")
    sitk.WriteImage(sitk.ReadImage(tmp_path / "own.nrrd"), tmp_path / "b.nii")
    assert_same(read_image(tmp_path / "b.nii"))


def test_itk_reads_the_transform_as_template_to_scan_in_lps(tmp_path):
    write_transform(SMALL.affine, tmp_path / "a.tfm")
    in_template = transform_points(SMALL.affine, (1, 2, 3)) * (-1, -1, 1)
    found = sitk.ReadTransform(tmp_path / "a.tfm").TransformPoint(in_template)
    np.testing.assert_allclose(found, (-1, -2, 3))


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz", "a.mgz", "a.nrrd", "a.txt"])
@pytest.mark.parametrize("content", [b"", b"not an image" * 99, gzip.compress(b"short")])
def test_a_damaged_file_is_named(name, content, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UnreadableError, match=name):
        read_image(tmp_path / name)


@pytest.mark.parametrize(
    ("sform", "qform", "cause"),
    [(None, None, "no orientation"), (np.eye(4), np.diag([-1, 1, 1, 1]), "which side is left")],
)
def test_an_unknown_left_is_refused(sform, qform, cause, tmp_path):
    image = nib.Nifti1Image(SMALL.data, None)
    image.set_sform(sform, int(sform is not None))
    image.set_qform(qform, int(qform is not None))
    nib.save(image, tmp_path / "a.nii")
    with pytest.raises(RefusalError, match=cause):
        read_image(tmp_path / "a.nii")


def test_a_lying_header_is_refused_unread(tmp_path):
    header = nib.Nifti1Image(SMALL.data, SMALL.affine).header
    header.set_data_shape((20000, 20000, 20000))
    (tmp_path / "a.nii").write_bytes(header.binaryblock + bytes(1000))
    with pytest.raises(RefusalError, match="the limit is"):
        read_image(tmp_path / "a.nii")


def test_dicom_is_read_whole_or_refused(data, tmp_path):
    for name in ("philips_dicom", "siemens_enhanced_dicom"):
        with zipfile.ZipFile(data / "scans" / f"{name}.zip") as archive:
            archive.extractall(tmp_path)
    assert read_image(tmp_path / "philips_dicom").data.shape == (256, 256, 170)
    assert read_image(tmp_path / "siemens_enhanced_dicom" / "series5").data.shape == (128, 128, 96)
    with pytest.raises(RefusalError, match="2 DICOM series"):
        read_image(tmp_path / "siemens_enhanced_dicom")
    sorted((tmp_path / "philips_dicom").glob("*.dcm"))[80].unlink()
    with pytest.raises(RefusalError, match="missing"):
        read_image(tmp_path / "philips_dicom")
