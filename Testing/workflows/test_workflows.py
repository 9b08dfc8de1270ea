import csv

import numpy as np
import pytest

from HippoADLib import resources
from HippoADLib.errors import HippoADError
from HippoADLib.imaging.reading import read_image
from HippoADLib.imaging.resampling import resample
from HippoADLib.imaging.template import load_template
from HippoADLib.results.result import read_result
from HippoADLib.surfaces.polydata import read_scalars
from HippoADLib.workflows.options import Options
from HippoADLib.workflows.predict import predict
from HippoADLib.workflows.segment import segment
from Testing.helpers import motion, page_text, saved


def test_a_result_has_its_files_and_complete_saliency(predicted, sample):
    result = read_result(predicted)
    endings = {"mesh": "vtp", "pointcloud": "vtp", "mask": "nrrd", "texture": "nrrd", "roi": "nrrd"}
    expected = {
        f"{name}_{side}.{end}" for name, end in endings.items() for side in ("left", "right")
    }
    expected |= {
        "hippocampus.nii.gz",
        "saliency.nrrd",
        "scan_to_template.tfm",
        "outline.png",
        "saliency.png",
        "saliency_2.png",
        "t1_crop.nrrd",
        "report.html",
    }
    assert {path.name for path in predicted.iterdir()} == {*expected, "result.json"}
    labels = read_image(predicted / "hippocampus.nii.gz")
    assert labels.data.shape == sample.data.shape
    np.testing.assert_allclose(labels.affine, sample.affine)
    assert (labels.data == 17).sum() == pytest.approx(result.measurements["left_mm3"], abs=2)
    assert result.score < 0.5  # a healthy young man
    sums = result.predictions[0]["saliency"]
    assert sums["total"] == pytest.approx(sums["logit_change"], rel=0.02)
    assert "For research use" in (predicted / "report.html").read_text(encoding="utf-8")


def test_the_age_model_follows_the_score_and_colours_both_whole_surfaces(predicted):
    dementia, age = read_result(predicted).predictions
    assert (dementia["model"]["name"], age["model"]["name"]) == ("oasis-roi", "ixi-age")
    assert 15 < age["score"] < 50  # he was 28
    for side in ("left", "right"):
        saliency = read_scalars(predicted / f"mesh_{side}.vtp")["Saliency_2"]
        assert np.isfinite(saliency).all() and np.ptp(saliency) > 0
    page = page_text(predicted / "report.html")
    assert "usually off by" in page and "no dementia score" in page and "Gap" not in page


def test_a_scan_that_the_age_model_cannot_read_keeps_its_score(data, labels, tmp_path):
    slab = data / "oasis_slabs/images/OAS1_0061_MR1.nii.gz"
    theirs = Options(segmentation=saved(labels, tmp_path / "aseg.nii"))
    for scan, options in ((slab, Options(aligned=True)), (resources.SAMPLE_SCAN, theirs)):
        (result,) = predict(scan, tmp_path / "out", options)
        assert [each["model"]["name"] for each in result.predictions] == ["oasis-roi"]
        assert result.status == "ok" and "No estimate from ixi-age" in result.message
    assert (
        predict(slab, tmp_path / "alone", Options(aligned=True), "ixi-age")[0].status == "refused"
    )


def test_jobs_change_no_byte_and_a_bad_scan_stops_nothing(predicted, tmp_path):
    results = predict([tmp_path / "missing.nii", resources.SAMPLE_SCAN], tmp_path, Options(jobs=2))
    rows = list(csv.DictReader((tmp_path / "results.csv").read_text().splitlines()))
    assert [(row["id"], row["status"]) for row in rows] == [
        ("missing", "failed"),
        ("colin27_t1", "ok"),
    ]
    assert (rows[0]["left_mm3"], float(rows[1]["score"])) == ("", results[1].score)
    assert (tmp_path / "colin27_t1" / "result.json").read_text() == (
        predicted / "result.json"
    ).read_text()


def test_a_smaller_head_has_smaller_volumes_and_the_same_normalised_ones(
    predicted, sample, tmp_path
):
    scan = saved(sample.moved(motion(scale=0.9)), tmp_path / "small.nii")
    (result,) = segment(scan, tmp_path, Options(save_images=True))
    found, full = result.measurements, read_result(predicted).measurements
    assert found["left_mm3"] == pytest.approx(full["left_mm3"] * 0.9**3, rel=0.01)
    assert found["left_normalised_mm3"] == pytest.approx(full["left_normalised_mm3"], rel=0.01)
    assert np.sign(found["asymmetry_percent"]) == np.sign(found["left_mm3"] - found["right_mm3"])

    template = load_template()
    registered = resample(read_image(tmp_path / "small" / "t1_template.nii.gz"), template.t1.grid)
    brain = template.brain.data > 0.5
    assert np.corrcoef(registered.data[brain], template.t1.data[brain])[0, 1] > 0.65
    assert read_image(tmp_path / "small" / "t1_conformed.nii.gz").data.shape == (256, 256, 256)


def test_a_table_that_the_user_changed_is_left_alone(tmp_path):
    for _ in range(2):
        segment(tmp_path / "missing.nii", tmp_path)
    changed = (tmp_path / "results.csv").read_text().replace("missing", "rated")
    (tmp_path / "results.csv").write_text(changed)
    with pytest.raises(HippoADError, match="would overwrite"):
        segment(resources.SAMPLE_SCAN, tmp_path)
    assert (tmp_path / "results.csv").read_text() == changed
