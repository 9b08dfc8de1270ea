"""From the sample scan to its volumes and scores, as version 0.1.0 gave them.

The tolerances are twice the difference between processors with and without bfloat16.
"""

from pathlib import Path

import numpy as np
import pytest

from HippoADLib import resources
from HippoADLib.cli.main import main
from HippoADLib.imaging.reading import read_image
from HippoADLib.results import files
from HippoADLib.results.listing import read_rows
from HippoADLib.results.result import read_result
from HippoADLib.workflows.options import Options
from HippoADLib.workflows.predict import predict
from HippoADLib.workflows.segment import segment
from Testing.helpers import saved

MODELS = Path(__file__).parent / "model-1"
MEASUREMENTS = {"left_mm3": 4750.2, "right_mm3": 5135.9, "head_size_factor": 1.0629}
SCORES = {"mesh": 0.396, "pointcloud": 0.4923, "oasis": 0.1724, "roi": 0.4918, "volume": 0.4878}


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    models = [MODELS / f"{name}.hippoad" for name in SCORES]
    options = Options(covariates={"age": 70, "sex": 1})
    return predict(resources.SAMPLE_SCAN, tmp_path_factory.mktemp("pinned"), options, models)[0]


def test_the_first_segmenter_gives_the_volumes_that_it_did(result):
    found = {name: result.measurements[name] for name in MEASUREMENTS}
    assert found == pytest.approx(MEASUREMENTS, rel=5e-4)


def test_models_of_format_1_give_the_scores_that_they_did(result):
    for (name, score), prediction in zip(SCORES.items(), result.predictions, strict=True):
        tolerance = 0.006 if name in ("mesh", "pointcloud") else 2e-4
        assert prediction["score"] == pytest.approx(score, abs=tolerance), name


def test_each_model_of_a_run_reads_its_own_segmenters_outlines(tmp_path):
    options = Options(covariates={"age": 70, "sex": 1})
    models = [resources.DEFAULT_MODEL, MODELS / "volume.hippoad"]
    (result,) = predict(resources.SAMPLE_SCAN, tmp_path, options, models)
    assert result.segmentation["segmenter"] == 2
    assert result.measurements["left_mm3"] != pytest.approx(MEASUREMENTS["left_mm3"], rel=5e-4)
    assert result.predictions[1]["score"] == pytest.approx(SCORES["volume"], abs=2e-4)


def test_a_running_study_can_go_on_with_the_first_segmenter(tmp_path):
    assert main(["segment", "--sample", "--segmenter", "1", "--out", str(tmp_path)]) == 0
    (row,) = read_rows(tmp_path)
    assert float(row["left_mm3"]) == pytest.approx(MEASUREMENTS["left_mm3"], rel=5e-4)
    assert (row["segmenter"], row["left_horn_mm3"]) == ("1", "")


def test_a_corrected_outline_keeps_its_segmenter(tmp_path):
    (first,) = segment(resources.SAMPLE_SCAN, tmp_path, Options(segmenter=1))
    path = tmp_path / first.id / files.LABELS
    labels = read_image(path)
    labels.data[tuple(np.argwhere(labels.data == 53)[:20].T)] = 0
    saved(labels, path)
    (again,) = segment(resources.SAMPLE_SCAN, tmp_path)
    assert (again.segmentation["corrected"], again.segmentation["segmenter"]) == (True, 1)
    assert again.measurements["left_mm3"] == first.measurements["left_mm3"]


def test_the_bundled_model_gives_its_score(predicted):
    assert read_result(predicted).score == pytest.approx(0.0999, abs=2e-4)
