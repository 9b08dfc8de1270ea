"""What format 1 stored must open in every later version. Never write these files anew."""

import json
from pathlib import Path

import pytest

from HippoADLib.learning.model_file import load_model
from HippoADLib.results import wording
from HippoADLib.results.folder import whole_result
from HippoADLib.results.result import read_result
from HippoADLib.results.study import read_study

HERE = Path(__file__).parent
PREDICTIONS = json.loads((HERE / "model-1" / "predictions.json").read_text())


@pytest.mark.parametrize("name", PREDICTIONS)
def test_a_model_predicts_what_it_did(name):
    model = load_model(HERE / "model-1" / name)
    found = model.predict(model.baseline * 0.95, {"age": 70, "sex": 1})
    assert {key: found[key] for key in PREDICTIONS[name]} == pytest.approx(
        PREDICTIONS[name], abs=2e-4
    )


def test_a_result_and_a_study_are_read_whole():
    result = read_result(HERE / "result-1")
    assert whole_result(HERE / "result-1", result.key) == result
    assert len(wording.figure_rows(result)) > 9
    assert read_study(HERE / "study-1").simulated
