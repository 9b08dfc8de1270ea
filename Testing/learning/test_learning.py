import json
import pickle

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from sklearn.metrics import log_loss
from sklearn.utils.class_weight import compute_sample_weight

from HippoADLib.errors import UnreadableError
from HippoADLib.imaging.template import Box
from HippoADLib.learning.cross_validation import cross_validate
from HippoADLib.learning.model import Card
from HippoADLib.learning.model_file import bundled_models, describe, load_model, save_model
from HippoADLib.learning.saliency import explain
from HippoADLib.learning.tasks import balanced_cross_entropy
from HippoADLib.learning.trainer import Settings
from HippoADLib.networks.resnet import Architecture
from HippoADLib.representations.recipe import Recipe
from HippoADLib.results.wording import model_sentences

RECIPE = Recipe("roi", box=Box((-40, -30, -20), (16, 4, 16)))
CARD = Card("planted", "a test.", "simulated boxes.", simulated=True)
LESION = np.s_[3:8, :, 9:14]


def simulated(effect):
    """Noise, with a dark patch on the left side of every second person."""
    targets = np.arange(48) % 2
    boxes = (
        np.random.default_rng(0).normal(0.7, 0.05, (48, 2, *RECIPE.box.shape)).astype(np.float32)
    )
    boxes[(targets == 1, 0, *LESION)] -= effect
    return boxes, targets


def trained(effect):
    settings = Settings(Architecture((4, 8, 8)), epochs=25, batch=6, rate=5e-3, folds=2)
    return cross_validate(*simulated(effect), [str(n) for n in range(48)], RECIPE, CARD, settings)


@pytest.fixture(scope="module")
def model():
    return trained(effect=0.5)


@pytest.mark.parametrize("seed", range(5))
def test_the_loss_is_scikit_learns_with_balanced_weights(seed):
    random = np.random.default_rng(seed)
    logits, targets = torch.tensor(random.normal(size=(12, 1))), random.permutation(12) <= seed
    expected = log_loss(
        targets, logits.sigmoid(), sample_weight=compute_sample_weight("balanced", targets)
    )
    assert balanced_cross_entropy(logits, torch.tensor(targets).double()).item() == pytest.approx(
        expected
    )


def test_a_batch_of_one_class_has_a_loss():
    assert balanced_cross_entropy(torch.zeros(3, 2), torch.ones(3)).item() == pytest.approx(
        np.log(2)
    )


def test_a_planted_lesion_is_learned_and_noise_is_not(model):
    assert model.performance["auc"] > 0.95
    assert 0.3 < trained(effect=0).performance["auc"] < 0.7


def test_saliency_is_complete_and_peaks_in_the_lesion(model):
    saliency = explain(model, simulated(0.5)[0][1])
    assert saliency.logit_change > 0
    assert saliency.total == pytest.approx(saliency.logit_change, rel=0.02)
    left, right = (saliency.sides[side].data for side in ("left", "right"))
    assert left[LESION].max() == left.max() > 3 * np.abs(right).max()
    inside, outside = saliency.at("left", np.array([[-35, -28, -9], [35, -28, -9]]))
    assert inside > 0 and np.isnan(outside)


def test_a_saved_model_is_the_same_model(model, tmp_path):
    save_model(model, tmp_path / "a.hippoad")
    loaded, box = load_model(tmp_path / "a.hippoad"), simulated(0.5)[0][1]
    assert loaded.score(box) == model.score(box)
    assert loaded.recipe == RECIPE
    assert "SIMULATED" in model_sentences(describe(loaded))[0]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 2}, "newer HippoAD"),
        ({"network": {"widths": [9999] * 3, "activation": "relu", "folds": 5}}, "damaged"),
        ({"task": "other"}, "damaged"),
    ],
)
def test_wrong_metadata_is_named(change, cause, tmp_path):
    path = bundled_models()["oasis-roi"]
    with safe_open(path, "pt") as file:
        stored = json.loads(file.metadata()["hippoad"])
    save_file(load_file(path), tmp_path / "a.hippoad", {"hippoad": json.dumps(stored | change)})
    with pytest.raises(UnreadableError, match=cause):
        load_model(tmp_path / "a.hippoad")


def test_a_pickle_is_no_model(tmp_path):
    (tmp_path / "a.hippoad").write_bytes(pickle.dumps({"weights": 1}))
    with pytest.raises(UnreadableError, match="damaged"):
        load_model(tmp_path / "a.hippoad")


def test_the_bundled_model_is_from_real_people_and_measured():
    bundled = load_model("oasis-roi")
    assert not bundled.card.simulated
    assert bundled.performance["people"] == 150
    low, high = bundled.performance["auc_interval"]
    assert 0.5 < low < bundled.performance["auc"] < min(high, 0.87)
