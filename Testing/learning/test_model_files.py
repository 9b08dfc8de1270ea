import json
import pickle
from pathlib import Path

import pytest
from safetensors.torch import load_file, save, save_file

from HippoADLib.errors import UnreadableError
from HippoADLib.learning import model_file
from HippoADLib.learning.model_file import load_model, model_bytes
from HippoADLib.pipeline.loaded_models import ModelFile
from HippoADLib.results import wording
from HippoADLib.results.model_header import (
    MAX_MODEL_BYTES,
    bundled_models,
    checksum,
    read_header,
    weights_in,
)
from HippoADLib.results.result import Result
from HippoADLib.results.table import as_row

BUNDLED = bundled_models()["oasis-roi"]
NETWORK, RECIPE = (read_header(BUNDLED)[name] for name in ("network", "recipe"))


def test_a_model_is_saved_as_it_was_read(prognosis):
    path = prognosis / "mesh.hippoad"
    assert model_bytes(load_model(path)) == path.read_bytes()
    assert b"simulated-0-" not in path.read_bytes()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 3}, "newer HippoAD"),
        ({"network": NETWORK | {"widths": [4000] * 3}}, "damaged"),
        ({"network": NETWORK | {"folds": 10**9}}, "damaged"),
        ({"network": NETWORK | {"name": "os.system"}}, "damaged"),
        ({"network": NETWORK | {"band": [[0, 8], [0, 8], [0, 10**9]]}}, "damaged"),
        ({"network": NETWORK | {"band": [[0, 8]]}}, "damaged"),
        ({"recipe": RECIPE | {"point_count": 10**12}}, "damaged"),
        ({"recipe": RECIPE | {"box": {"corner_mm": [0] * 3, "shape": [9999] * 3}}}, "damaged"),
        ({"task": "other"}, "damaged"),
        ({"performance": {}}, "damaged"),
        ({"calibration": [float("nan"), 0]}, "no number"),
    ],
)
def test_wrong_metadata_is_named(change, cause, tmp_path):
    tensors, header = load_file(BUNDLED), read_header(BUNDLED) | change
    header["checksum"] = checksum(header, weights_in(save(tensors)))
    save_file(tensors, tmp_path / "a.hippoad", {"hippoad": json.dumps(header)})
    with pytest.raises(UnreadableError, match=cause):
        load_model(tmp_path / "a.hippoad")


@pytest.mark.parametrize("place", ["weights", "description"])
def test_a_changed_byte_fails_the_checksum(place, tmp_path):
    content = bytearray(model_bytes(load_model(BUNDLED)))
    if place == "weights":
        content[-200_000 : -200_000 + 2**16] = bytes(2**16)
    else:
        content = content.replace(b"150 people", b"950 people")
    (tmp_path / "a.hippoad").write_bytes(content)
    for open_model in (load_model, ModelFile.of):
        with pytest.raises(UnreadableError, match="checksum"):
            open_model(tmp_path / "a.hippoad")


def test_a_fault_of_ours_is_not_called_a_damaged_file(monkeypatch):
    monkeypatch.setattr(model_file, "build_network", lambda: None)
    with pytest.raises(TypeError):
        load_model(BUNDLED)


def test_a_pickle_is_not_run_and_a_cut_file_is_damaged(tmp_path):
    class Toucher:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    for content in (pickle.dumps(Toucher()), BUNDLED.read_bytes()[:-9], b""):
        (tmp_path / "a.hippoad").write_bytes(content)
        with pytest.raises(UnreadableError, match="damaged"):
            load_model(tmp_path / "a.hippoad")
    assert not (tmp_path / "ran").exists()


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "a.hippoad").open("wb") as file:
        file.truncate(MAX_MODEL_BYTES + 1)
    with pytest.raises(UnreadableError, match="500 MB"):
        load_model(tmp_path / "a.hippoad")


def test_the_bundled_model_is_from_real_people_and_measured():
    bundled = load_model("oasis-roi")
    assert not bundled.card.simulated
    assert bundled.performance["people"] == 150
    low, high = bundled.performance["auc_interval"]
    assert 0.5 < low < bundled.performance["auc"] < min(high, 0.87)


def test_the_age_model_is_from_real_people_and_beats_ridge_regression():
    bundled = load_model("ixi-age")
    assert not bundled.card.simulated and bundled.performance["people"] > 125
    assert bundled.performance["mae"] < 10.1 and 0 < bundled.target["trend"][0] < 1


@pytest.mark.parametrize(("task", "metric"), [("diagnosis", "auc"), ("prognosis", "c_index")])
@pytest.mark.parametrize(("lowest", "flagged"), [(0.43, True), (None, True), (0.51, False)])
def test_a_model_that_may_be_at_chance_says_so(task, metric, lowest, flagged):
    performance = {"method": "five folds", metric: 0.6, f"{metric}_interval": [lowest, 0.7]}
    model = read_header(BUNDLED) | {"task": task, "performance": performance}
    assert (wording.AT_CHANCE in wording.model_sentences(model)) == flagged
    row = as_row(Result("a", "a.nii", "ok", predictions=[{"score": 0.5, "model": model}]))
    assert row["model"] == ("oasis-roi (may be chance)" if flagged else "oasis-roi")
