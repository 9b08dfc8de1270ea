import json
import zipfile

import numpy as np
import pytest
from scipy import ndimage

from HippoADLib.imaging.image import Image, scale_and_shift
from HippoADLib.imaging.resampling import resample
from HippoADLib.imaging.template import TEMPLATE_GRID
from HippoADLib.results import files
from HippoADLib.workflows.options import Options
from HippoADLib.workflows.predict import predict
from HippoADLib.workflows.segment import segment
from Testing.helpers import SAMPLE_CENTRES_MM, distances, motion, saved
from Utilities.segmenter import spoiling


def noise(image):
    return image.with_data(np.random.default_rng(0).random(image.data.shape, np.float32))


def thick_slices(image, step=4):
    slices = ndimage.uniform_filter1d(image.data.astype(np.float32), step)[:, :, ::step]
    return Image(slices, image.affine @ scale_and_shift((1, 1, step)))


def inverted(image):
    return image.with_data(np.where(image.data > 10, 255 - image.data, 0))


def without_left_hippocampus(image):
    near = distances(image.grid.points(), SAMPLE_CENTRES_MM["left"]) < 18
    return image.with_data(np.where(near, 30, image.data).astype(np.uint8))


def cut_aslant(image):
    _, y, z = np.moveaxis(image.grid.points(), -1, 0)
    return image.with_data(image.data * (y - 0.3 * z > -36))


def tail_in_noise(image):
    behind = image.grid.points()[..., 1] < -32
    return image.with_data(np.where(behind, 1 + 8 * noise(image).data, image.data))


def with_bright_veins(image):
    x, y, z = np.moveaxis(image.grid.points(), -1, 0)
    vein = (np.hypot(x, z - 5) < 3) & (y > -70) & (y < -35)
    return image.with_data(np.where(vein, 200, image.data))


CASES = {
    "contrast agent": (with_bright_veins, "after contrast agent"),
    "heavy noise": (
        lambda image: image.with_data(image.data + 150 * noise(image).data),
        "too noisy",
    ),
    "motion": (
        lambda image: image.with_data(image.data / 2 + np.roll(image.data, 5, 2) / 2),
        "unsure",
    ),
    "cut aslant": (cut_aslant, "is blank"),
    "a lost slice": (
        lambda image: image.with_data(image.data * (np.arange(217) != 98)[:, None]),
        "is blank",
    ),
    "thick slices, resampled": (
        lambda image: resample(thick_slices(image, 5), image.grid),
        "resampled from slices",
    ),
    "thick slices, repeated": (lambda image: spoiling.thick_slices(image, 0, 3, 0), "about 3 mm"),
    "saturated": (lambda image: spoiling.saturated(image, 85), "saturated"),
    "padded with noise": (tail_in_noise, "is blank"),
    "a slab": (lambda image: image.cropped(np.s_[0:181, 95:105, 0:181]), "use --aligned"),
    "noise": (noise, "registration failed"),
    "blank": (lambda image: image.with_data(0 * image.data), "blank"),
    "mask": (lambda image: image.with_data((image.data > 30).astype(np.uint8)), "a mask"),
    "thick slices": (thick_slices, "4.0 mm thick"),
    "other contrast": (inverted, "T1"),
    "wrong voxel size": (lambda image: image.moved(motion(scale=1.15)), "adult's size"),
    "cut through the hippocampi": (
        lambda image: image.cropped(np.s_[0:181, 0:217, 52:181]),
        "cover",
    ),
    "cut and padded": (lambda image: image.with_data(image.data * (np.arange(181) >= 52)), "cover"),
    "surgery": (without_left_hippocampus, "left"),
}


@pytest.mark.parametrize("case", CASES)
def test_a_refusal_names_its_cause_and_gives_no_number(sample, case, tmp_path):
    change, cause = CASES[case]
    changed = change(sample)
    (result,) = predict(
        saved(changed.with_data(changed.data.astype(np.float32)), tmp_path / "scan.nii"), tmp_path
    )
    assert result.status == "refused"
    assert cause in result.message
    stored = json.loads((tmp_path / "scan" / files.RESULT).read_text())
    assert not stored["measurements"] and not stored["predictions"]
    assert all(
        check["value"] is None for name, check in stored["checks"].items() if "volume" in name
    )
    assert [check["passed"] for check in stored["checks"].values()].count(False) == 1
    assert set(stored["files"]) <= {files.PICTURE, files.REPORT}


def test_every_unsuitable_file_is_refused(data, tmp_path):
    assert [result.status for result in segment(data / "unsuitable", tmp_path)] == ["refused"] * 6


def test_no_good_scan_is_refused(data, tmp_path):
    for path in data.glob("scans/*.zip"):
        with zipfile.ZipFile(path) as archive:
            archive.extractall(tmp_path)
    series = sorted((tmp_path / "siemens_enhanced_dicom").glob("series*"))
    scans = [
        *series,
        tmp_path / "philips_dicom",
        data / "scans" / "ixi012_2mm.nii.gz",
        data / "freesurfer",
    ]
    results = segment(scans, tmp_path / "out", Options(jobs=1))
    assert [result.message for result in results] == [""] * 6
    severe_bias, corrected = (result.measurements["left_mm3"] for result in results[:2])
    assert severe_bias == pytest.approx(corrected, rel=0.03)
    assert not any(
        b"CANARY" in p.read_bytes() for p in (tmp_path / "out").rglob("*") if p.is_file()
    )


def test_a_hippocampus_of_1200_mm3_is_measured(sample, labels, tmp_path):
    """Simulated: the head is made small, and the left hippocampus wasted from above into fluid."""
    inside = labels.data == 17
    from_floor = np.cumsum(inside, axis=2) / np.maximum(inside.sum(2, keepdims=True), 1)
    lateral = labels.grid.points()[..., 0] < -30
    kept = inside & (from_floor <= 0.6) & ~lateral
    fluid = ndimage.gaussian_filter((inside & ~kept).astype(np.float32), 0.5)
    small = (1200 / kept.sum()) ** (1 / 3)
    assert 0.75 < small < 1
    scan = sample.with_data(sample.data * (1 - fluid) + 25 * fluid).moved(motion(scale=small))
    (result,) = segment(saved(scan, tmp_path / "scan.nii"), tmp_path)
    assert result.status == "ok", result.message
    assert result.measurements["left_mm3"] == pytest.approx(1200, rel=0.25)


def test_aligned_is_believed_only_of_an_aligned_image(sample, subject, tmp_path):
    aligned = saved(
        resample(sample.moved(subject.scan.scan_to_template), TEMPLATE_GRID), tmp_path / "a.nii"
    )
    other = saved(sample.moved(motion((15, 0, 0), (0, 8, 10))), tmp_path / "b.nii")
    good, bad = segment([aligned, other], tmp_path, Options(aligned=True))
    assert good.measurements["left_mm3"] == pytest.approx(
        subject.outline("left").template_mm3, rel=0.02
    )
    assert "without --aligned" in bad.message
