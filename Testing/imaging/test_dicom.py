import gzip
import locale
import os
import random
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk

from HippoADLib.cohort.inputs import list_scans
from HippoADLib.errors import HippoADError, RefusalError
from HippoADLib.imaging import archives, dicom_series
from HippoADLib.imaging.image import Image
from HippoADLib.imaging.reading import read_image, read_scan
from HippoADLib.imaging.resampling import sample
from HippoADLib.imaging.scan_files import files_of_scan
from Testing.dicom_writing import AFFINE, SLICES, VOXELS, series, write
from Testing.helpers import saved


@pytest.fixture(autouse=True)
def few_slices(monkeypatch):
    monkeypatch.setattr(dicom_series, "MIN_SLICES", SLICES)


@pytest.fixture
def real(data, tmp_path):
    for name in ("philips_dicom", "siemens_enhanced_dicom"):
        with zipfile.ZipFile(data / "scans" / f"{name}.zip") as archive:
            archive.extractall(tmp_path / "real")
    return tmp_path / "real"


def assert_is_the_t1(path):
    image = read_image(path)
    np.testing.assert_allclose(image.data, VOXELS, atol=1e-3)
    np.testing.assert_allclose(image.affine, AFFINE, atol=1e-4)


def other(number, description, **tags):
    return series(number, description, VOXELS + 1, **tags)


def test_a_series_lies_where_itk_puts_it(tmp_path):
    write(series(), tmp_path)
    assert_is_the_t1(tmp_path)
    itk = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(tmp_path)))
    np.testing.assert_array_equal(sitk.GetArrayFromImage(itk).T, VOXELS)
    corner = np.multiply(itk.TransformIndexToPhysicalPoint((3, 2, 5)), (-1, -1, 1))
    np.testing.assert_allclose(corner, AFFINE[:3] @ (3, 2, 5, 1), atol=1e-4)


def with_own_uids(slices):
    for each in slices:
        each.SeriesInstanceUID = each.StudyInstanceUID = each.SOPInstanceUID
    return slices


def with_own_slopes(slices):
    for factor, each in enumerate(slices, 1):
        each.PixelData = (each.pixel_array * factor + 7).astype("<u2").tobytes()
        each.RescaleSlope, each.RescaleIntercept = f"{1 / factor:.9f}", f"{-7 / factor:.9f}"
    return slices


def as_ge(slices, component):
    for each in slices:
        each.private_block(0x43, "GEMS_PARM_01", create=True).add_new(0x2F, "SS", component)
    return slices


EXPORTS = {
    "echoes": lambda: [*other(1, "T1", EchoTime=5), *series(EchoTime=2)],
    "echo series": lambda: [*other(1, "T1", EchoTime=5), *series(2, EchoTime=2)],
    "GE's phase": lambda: [*as_ge(other(1, "T1"), 1), *as_ge(series(), 0)],
    "phase": lambda: [*other(1, "T1", ImageType=["ORIGINAL", "PRIMARY", "P"]), *series()],
    "localiser": lambda: [other(1, "T1", ImageOrientationPatient=[1, 0, 0, 0, 1, 0])[0], *series()],
    "twice": lambda: [*series(), *series()[2:]],
    "uids": lambda: with_own_uids(series()),
    "slopes": lambda: with_own_slopes(series()),
    "pre gad": lambda: [*series(5, "t1 pre gad"), *other(9, "t1", ContrastBolusAgent="Dotarem")],
    "agent in all": lambda: [
        *series(5, "T1 PRE", ContrastBolusAgent="GAD"),
        *other(9, "T1", ContrastBolusAgent="GAD"),
    ],
    "no agent": lambda: series(5, "T1 w/o contrast", ContrastBolusAgent="NONE"),
    "+C": lambda: [*series(5, "BRAVO"), *other(9, "BRAVO+C"), *other(10, "T1_postgad")],
    "mp2rage": lambda: [
        *other(2, "mp2rage_INV1"),
        *other(3, "mp2rage_INV2"),
        *series(4, "mp2rage_UNI_Images", ImageType=["DERIVED", "PRIMARY", "M", "UNI"]),
        *other(5, "mp2rage_T1_Images", ImageType=["DERIVED", "PRIMARY", "T1 MAP"]),
    ],
    "distortion": lambda: [*other(2, "MPRAGE_ND"), *series(3, "MPRAGE")],
    "reformat": lambda: [*series(), *other(2, "T1", ImageType=["DERIVED", "SECONDARY", "MPR"])],
}


@pytest.mark.parametrize("export", EXPORTS)
def test_the_t1_is_found_in_what_scanners_export(export, tmp_path):
    assert_is_the_t1(write(EXPORTS[export](), tmp_path))


def test_any_packing_and_any_name_serve(tmp_path):
    folder = write([*series(), *other(2, "FLAIR")], tmp_path / "p" / "DICOM", ".MR.{}.dcm.x")
    (tmp_path / "p" / "DICOMDIR").write_bytes(bytes(500))
    assert_is_the_t1(tmp_path / "p" / "DICOMDIR")
    assert_is_the_t1(folder / ".MR.3.dcm.x")
    assert len(files_of_scan(folder / ".MR.3.dcm.x")) == SLICES
    for file in folder.iterdir():
        file.write_bytes(gzip.compress(file.read_bytes()))
    assert_is_the_t1(folder)
    assert_is_the_t1(Path(shutil.make_archive(tmp_path / "download", "zip", tmp_path / "p")))


@pytest.mark.parametrize("syntax", ["JPEG", "JPEG2000"])
def test_compressed_slices_are_decoded_from_a_copy_without_names(syntax, tmp_path, monkeypatch):
    voxels, before = np.kron(VOXELS, np.ones((16, 16, 1), int)), locale.setlocale(locale.LC_ALL)
    for file in write(series(voxels=voxels), tmp_path).iterdir():
        writer = sitk.ImageFileWriter()
        writer.KeepOriginalImageUIDOn()
        writer.SetImageIO("GDCMImageIO")
        writer.SetCompressor(syntax)
        writer.Execute(sitk.ReadImage(file), str(file), True, -1)
        locale.setlocale(locale.LC_ALL, before)  # which GDCM's writer resets
        assert pydicom.dcmread(file).file_meta.TransferSyntaxUID.is_compressed
    copies, read = [], sitk.ReadImage
    monkeypatch.setattr(
        sitk, "ReadImage", lambda f, **how: copies.append(Path(f).read_bytes()) or read(f, **how)
    )
    np.testing.assert_array_equal(read_image(tmp_path).data, voxels)
    assert copies and not any(b"CANARY" in copy for copy in copies)


@pytest.mark.parametrize(
    ("slices", "cause"),
    [
        (lambda: series(9, "T1", ContrastBolusAgent="GADOVIST"), "after contrast agent"),
        (lambda: series(9, "mp2rage_INV2"), "UNI"),
        (lambda: series(ImageOrientationPatient=None), "orientation"),
        (lambda: series(PixelSpacing=None), "size of the voxels"),
        (lambda: series(ImagePositionPatient=None), "position"),
        (lambda: [*series(), *other(1, "T1")], "several volumes"),
        (lambda: [*series(), *other(1, "T1", PatientID="2")], "more than one examination"),
        (lambda: series(PixelData=b"00"), "damaged"),
        (lambda: series(Rows=2000, Columns=2000), "damaged"),
    ],
)
def test_what_would_be_a_guess_is_refused(slices, cause, tmp_path):
    with pytest.raises(HippoADError, match=cause):
        read_image(write(slices(), tmp_path))


def test_the_header_gives_the_series_age_sex_and_date(tmp_path):
    facts = read_scan(write(series(7, PatientAge="074Y", PatientSex="F"), tmp_path / "a")).dicom
    assert (facts.series, facts.age, facts.sex, str(facts.date)) == (7, 74, "F", "2020-01-31")
    assert "2020" not in repr(facts)
    for tags, age in (({"PatientBirthDate": "19500601"}, 69), ({"PatientAge": "000Y"}, None)):
        assert read_scan(write(series(**tags), tmp_path / "b")).dicom.age == age


def test_a_zip_has_limits_and_writes_nowhere_else(tmp_path, monkeypatch):
    scan = saved(Image(VOXELS, AFFINE), tmp_path / "t1.nii").read_bytes()
    (tmp_path / "a" / "b" / "temporary").mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "a" / "b" / "temporary"))
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("../../out.nii", scan)
        archive.writestr("../../out.nii/../../x", bytes(2**20))
    assert_is_the_t1(tmp_path / "a.zip")
    assert [path.name for path in (tmp_path / "a").rglob("*")] == ["b", "temporary"]
    monkeypatch.setattr(archives, "SMALL_BYTES", 2**19)
    with pytest.raises(RefusalError, match="unpacks to more than"):
        read_image(tmp_path / "a.zip")


def test_order_and_stray_files_change_nothing_and_a_missing_slice_is_refused(real):
    folder = real / "philips_dicom"
    expected, files = read_image(folder), sorted(folder.glob("*.dcm"))
    assert expected.data.shape == (256, 256, 170)
    names = random.Random(0).sample(range(999), len(files))
    files = [file.rename(folder / f"IM{name}") for file, name in zip(files, names, strict=True)]
    (folder / "notes.txt").write_text("stray")
    (folder / "DICOMDIR").write_bytes(bytes(500))
    found = read_image(folder)
    np.testing.assert_array_equal(found.data, expected.data)
    np.testing.assert_array_equal(found.affine, expected.affine)
    files[80].unlink()
    with pytest.raises(RefusalError, match="missing"):
        read_image(folder)


def test_the_one_t1_is_taken_and_two_are_listed_without_their_descriptions(tmp_path):
    write([*other(1, "t1_localizer")[:3], *series(2, "MPRAGE of Mrs Canary")], tmp_path)
    write([*other(3, "t2_space_flair"), *other(4, "T1 post Gd")], tmp_path / "more")
    assert_is_the_t1(tmp_path)
    write(other(5, "MPRAGE repeat"), tmp_path / "again")
    with pytest.raises(RefusalError, match=r"2 \(6 slices of 4 by 3, T1\).*--series") as raised:
        read_image(tmp_path)
    assert "Canary" not in str(raised.value)
    np.testing.assert_array_equal(read_scan(tmp_path, series=4).image.data, VOXELS + 1)


def test_a_folder_of_examinations_gives_a_scan_for_each(tmp_path):
    for study, person in enumerate(("p1", "p2"), 1):
        for number in (1, 2):
            slices = series(number, StudyInstanceUID=f"1.2.{study}")
            write(slices, tmp_path / person / f"s{number}", ".{}.gz")
    assert [entry.name for entry in list_scans([tmp_path])] == ["p1", "p2"]
    assert [entry.name for entry in list_scans([tmp_path / "p1"])] == ["p1"]


def test_people_whose_slices_share_a_folder_get_a_scan_each(tmp_path):
    write([*other(1, "FLAIR"), *series(2), *other(2, "T1", PatientID="2")], tmp_path)
    scans = [read_image(entry.image).data for entry in list_scans([tmp_path])]
    assert sorted(int((scan - VOXELS).max()) for scan in scans) == [0, 1]


def test_no_output_or_log_names_the_patient(real, tmp_path):
    shutil.copytree(real / "siemens_enhanced_dicom" / "series6", tmp_path / "enhanced")
    scans = [*real.iterdir(), tmp_path / "enhanced"]
    words = ["segment", *scans, "--out", tmp_path / "out", "--verbose", "--jobs", "1"]
    run = subprocess.run([sys.executable, "-m", "HippoADLib", *words], capture_output=True)
    assert b"2 of 3 done" in run.stdout and b"2 DICOM series" in run.stderr
    written = [path.read_bytes() for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert not any(b"CANARY" in content for content in (run.stdout, run.stderr, *written))


def test_enhanced_frames_are_placed_by_their_own_positions(real, tmp_path):
    (file,) = (real / "siemens_enhanced_dicom" / "series6").iterdir()
    expected, itk = read_image(file), sitk.ReadImage(file)
    for index in ((0, 0, 0), (5, 60, 90)):
        point = np.multiply(itk.TransformIndexToPhysicalPoint(index), (-1, -1, 1))
        assert sample(expected, point[None], order=0) == itk[index]
        assert expected.grid.contains(point)

    def with_frames(order, name="changed.dcm", slope=1):
        header = pydicom.dcmread(file)
        header.PixelData = (header.pixel_array[order] * slope).tobytes()
        for frame in header.PerFrameFunctionalGroupsSequence:
            frame.PixelValueTransformationSequence[0].RescaleSlope = 1 / slope
        frames, header.NumberOfFrames = header.PerFrameFunctionalGroupsSequence, len(order)
        header.PerFrameFunctionalGroupsSequence = [frames[n] for n in order]
        header.save_as(tmp_path / name)
        return read_image(tmp_path / name)

    shuffled = with_frames(random.Random(0).sample(range(96), 96))
    np.testing.assert_array_equal(shuffled.data, expected.data)
    np.testing.assert_array_equal(shuffled.affine, expected.affine)
    with pytest.raises(RefusalError, match="missing"):
        with_frames([n for n in range(96) if n != 5])
    with_frames(range(40))
    np.testing.assert_array_equal(with_frames(range(40, 96), "rest.dcm", 2).data, expected.data)


def test_strays_hide_no_examination(tmp_path):
    write(series(), tmp_path / "p1")
    for name in ("old.nii.gz", os.fsdecode(b"0 M\xfcller")):
        (tmp_path / "p1" / name).write_text("stray")
    assert [entry.name for entry in list_scans([tmp_path])] == ["p1_old", "p1"]
    assert_is_the_t1(tmp_path / "p1")


def test_what_comes_to_lie_among_the_slices_is_no_part_of_the_scan(tmp_path):
    slices = files_of_scan(write(series(), tmp_path))
    (tmp_path / ".DS_Store").write_bytes(bytes(200))
    (tmp_path / "results").mkdir()
    saved(Image(VOXELS, AFFINE), tmp_path / "results" / "hippocampus.nii.gz")
    assert files_of_scan(tmp_path) == slices and len(slices) == SLICES


def test_the_deflated_syntax_is_read_within_the_limit(tmp_path, monkeypatch):
    slices = series(EncapsulatedDocument=bytes(100_000))
    for each in slices:
        each.file_meta.TransferSyntaxUID = pydicom.uid.DeflatedExplicitVRLittleEndian
    assert_is_the_t1(write(slices, tmp_path))
    monkeypatch.setattr(archives, "SMALL_BYTES", 1000)
    with pytest.raises(RefusalError, match="unpacks to more than"):
        read_image(tmp_path)
