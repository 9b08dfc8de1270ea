"""What format 1 stored must open in every later version. Never write these files anew."""

import json
import shutil
from pathlib import Path

import pytest

from HippoADLib import resources
from HippoADLib.learning.model_file import load_model, model_bytes
from HippoADLib.results import wording
from HippoADLib.results.folder import changed_files
from HippoADLib.results.model_header import read_header
from HippoADLib.results.result import read_result
from HippoADLib.results.study import read_study
from HippoADLib.results.table import as_row
from HippoADLib.workflows.segment import segment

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
    assert result.files and not changed_files(HERE / "result-1", result)
    stored = json.loads((HERE / "result-1" / "result.json").read_text())
    assert stored["measurements"].items() <= as_row(result).items()
    assert result.predictions == stored["predictions"]
    assert dict(wording.figure_rows(result))["Left hippocampus"].endswith(" mm³")
    assert read_study(HERE / "study-1").simulated


def test_the_migration_fills_in_what_the_first_model_files_lack(tmp_path):
    header = read_header(HERE / "model-1" / "oasis.hippoad")
    assert header["fold_calibrations"] == [[1.0, 0.0]] * 5
    assert (header["covariates"], header["network"]["halved_above"]) == ({}, 0)
    model = load_model(HERE / "model-1" / "oasis.hippoad")
    (tmp_path / "again.hippoad").write_bytes(model_bytes(model))
    again = load_model(tmp_path / "again.hippoad")
    assert again.predict(model.baseline * 0.95, {}) == model.predict(model.baseline * 0.95, {})


def test_a_run_into_a_folder_of_format_1_sets_its_result_aside_whole(tmp_path):
    earlier = read_result(HERE / "result-1")
    shutil.copytree(HERE / "result-1", tmp_path / earlier.id)
    stored = json.loads((HERE / "result-1" / "result.json").read_text())
    stored["input"] = str(resources.SAMPLE_SCAN)
    (tmp_path / earlier.id / "result.json").write_text(json.dumps(stored))
    assert segment(resources.SAMPLE_SCAN, tmp_path)[0].id == earlier.id
    kept = tmp_path / "earlier-1" / earlier.id
    assert read_result(kept).score == earlier.score and not changed_files(kept, earlier)


def test_a_later_model_inherits_no_hashes_of_ids():
    roster = load_model(HERE / "model-1" / "mesh.hippoad").roster
    assert len(roster.hashes) == 40 and len(roster.joined_by(["an image"]).hashes) == 1
