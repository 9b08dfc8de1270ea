import locale
import os
import random
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk

from HippoADLib.cohort.inputs import list_scans
from HippoADLib.errors import RefusalError
from HippoADLib.imaging.reading import read_image, read_scan
from HippoADLib.imaging.resampling import sample


@pytest.fixture
def real(data, tmp_path):
    for name in ("philips_dicom", "siemens_enhanced_dicom"):
        with zipfile.ZipFile(data / "scans" / f"{name}.zip") as archive:
            archive.extractall(tmp_path / "real")
    return tmp_path / "real"


def write_series(folder, number, description, slices=60, study=1):
    """Tiny slices, each filled with its series' number."""
    folder.mkdir(parents=True, exist_ok=True)
    writer, before = sitk.ImageFileWriter(), locale.setlocale(locale.LC_ALL)
    writer.KeepOriginalImageUIDOn()
    for index in range(slices):
        image = sitk.GetImageFromArray(np.full((4, 4), number, np.int16))
        tags = {
            "0008|0016": "1.2.840.10008.5.1.4.1.1.4", "0008|0060": "MR", "0008|103e": description,
            "0020|000d": f"1.2.3.{study}", "0020|000e": f"1.2.3.{study}.{number}",
            "0020|0011": str(number), "0020|0032": f"0\\0\\{index}",
            "0020|0037": "1\\0\\0\\0\\1\\0",
        }  # fmt: skip
        for tag, value in tags.items():
            image.SetMetaData(tag, value)
        writer.SetFileName(folder / f"{number}-{index}.dcm")
        writer.Execute(image)
    locale.setlocale(locale.LC_ALL, before)  # which GDCM's writer resets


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
    write_series(tmp_path, 1, "t1_localizer", slices=3)
    write_series(tmp_path, 2, "MPRAGE of Mrs Canary")
    write_series(tmp_path / "more", 3, "t2_space_flair")
    write_series(tmp_path / "more", 4, "T1 post Gd")
    assert set(read_image(tmp_path).data.flat) == {2}
    write_series(tmp_path, 5, "MPRAGE repeat")
    with pytest.raises(RefusalError, match=r"2 \(60 slices of 4 by 4, T1\).*--series") as raised:
        read_image(tmp_path)
    assert "Canary" not in str(raised.value)
    assert set(read_scan(tmp_path, series=5).image.data.flat) == {5}


def test_a_folder_of_examinations_gives_a_scan_for_each(tmp_path):
    for study, person in enumerate(("p1", "p2"), 1):
        for number in (1, 2):
            write_series(tmp_path / person / f"s{number}", number, "T1", slices=2, study=study)
    assert [entry.name for entry in list_scans([tmp_path])] == ["p1", "p2"]
    assert [entry.name for entry in list_scans([tmp_path / "p1"])] == ["p1"]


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

    def with_frames(order):
        header = pydicom.dcmread(file)
        header.PixelData = header.pixel_array[order].tobytes()
        frames, header.NumberOfFrames = header.PerFrameFunctionalGroupsSequence, len(order)
        header.PerFrameFunctionalGroupsSequence = [frames[n] for n in order]
        header.save_as(tmp_path / "changed.dcm")
        return read_image(tmp_path / "changed.dcm")

    shuffled = with_frames(random.Random(0).sample(range(96), 96))
    np.testing.assert_array_equal(shuffled.data, expected.data)
    np.testing.assert_array_equal(shuffled.affine, expected.affine)
    with pytest.raises(RefusalError, match="missing"):
        with_frames([n for n in range(96) if n != 5])


def test_strays_hide_no_examination(tmp_path):
    write_series(tmp_path / "p1", 1, "T1", slices=2)
    for name in ("old.nii.gz", os.fsdecode(b"0 M\xfcller")):
        (tmp_path / "p1" / name).write_text("stray")
    assert [entry.name for entry in list_scans([tmp_path])] == ["p1_old", "p1"]
    assert read_image(tmp_path / "p1").data.shape == (4, 4, 2)
