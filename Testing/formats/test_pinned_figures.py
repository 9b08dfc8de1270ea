"""From the sample scan to its volumes and scores, as version 0.1.0 gave them.

The tolerances are twice the difference between processors with and without bfloat16.
"""

from pathlib import Path

import pytest

from HippoADLib import resources
from HippoADLib.results.result import read_result
from HippoADLib.workflows.options import Options
from HippoADLib.workflows.predict import predict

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


def test_the_bundled_model_gives_its_score(predicted):
    assert read_result(predicted).score == pytest.approx(0.1394, abs=2e-4)
