import numpy as np
import pytest
import torch
from scipy.special import expit
from sklearn.metrics import log_loss
from sklearn.utils.class_weight import compute_sample_weight
from sksurv.datasets import load_whas500
from sksurv.linear_model import CoxPHSurvivalAnalysis

from HippoADLib.catalogue.tasks import TASKS
from HippoADLib.learning import bootstrap, survival
from HippoADLib.learning.calibration import fit_platt
from HippoADLib.learning.curves import numbers_at_risk
from HippoADLib.learning.performance import measure
from HippoADLib.learning.presets import PRESETS
from HippoADLib.learning.tasks import balanced_cross_entropy, objective_of
from HippoADLib.networks.architecture import Architecture
from HippoADLib.networks.base import Inputs, Linear


@pytest.mark.parametrize("seed", range(5))
def test_the_loss_is_scikit_learns_with_balanced_weights(seed):
    random = np.random.default_rng(seed)
    logits, targets = torch.tensor(random.normal(size=(12, 1))), random.permutation(12) <= seed
    weights = compute_sample_weight("balanced", targets)
    found = balanced_cross_entropy(logits, torch.tensor(targets).double()[:, None])
    assert found.item() == pytest.approx(log_loss(targets, logits.sigmoid(), sample_weight=weights))


def test_a_batch_of_one_class_or_with_no_event_has_a_loss():
    assert balanced_cross_entropy(torch.zeros(3, 2), torch.ones(3, 1)).item() == pytest.approx(
        np.log(2)
    )
    logits = torch.randn(3, 2, requires_grad=True)
    loss = survival.cox_loss(logits, torch.tensor([[0.0, 5], [0, 5], [0, 9]]))
    loss.backward()
    assert loss.item() == 0 and not logits.grad.any()


@pytest.fixture(scope="module")
def whas():
    """The Worcester Heart Attack Study, in whole months, so that many times are tied."""
    table, outcome = load_whas500()
    outcome["lenfol"] = np.ceil(outcome["lenfol"] / 30)
    x = table[["age", "hr", "bmi", "diasbp"]].to_numpy(float)
    targets = np.c_[outcome["fstat"], outcome["lenfol"]]
    return x, targets, CoxPHSurvivalAnalysis(ties="breslow").fit(x, outcome)


def test_a_linear_network_reaches_scikit_survivals_coefficients(whas):
    x, targets, reference = whas
    inputs, network = (
        torch.tensor(x)[:, None],
        Linear(Architecture("linear"), Inputs((1, 4))).double(),
    )
    network.adapt([inputs], [])
    optimiser = torch.optim.LBFGS(network.parameters(), max_iter=100, line_search_fn="strong_wolfe")

    def loss():
        optimiser.zero_grad()
        value = survival.cox_loss(network(inputs, None), torch.tensor(targets))
        value.backward()
        return value

    optimiser.step(loss)
    steps = network(torch.eye(5, 4).double()[:, None], None).detach()[:, 0]
    np.testing.assert_allclose(steps[:4] - steps[4], reference.coef_, rtol=1e-3)


def test_the_curve_is_scikit_survivals_and_ends_with_the_follow_up(whas):
    x, targets, reference = whas
    logits = reference.predict(x) - reference.predict(x).mean()
    hazard = survival.baseline_hazard(logits, targets)
    assert (targets[:, 1] >= len(hazard) - 1).sum() >= survival.MIN_AT_RISK
    outlook, curve = (
        survival.outlook(logits[0], hazard),
        reference.predict_survival_function(x[:1])[0],
    )
    for years in (1, 3, 5):
        assert outlook[f"risk_{years}y"] == pytest.approx(1 - curve(12 * years), abs=1e-3)
    short = survival.outlook(0, hazard[:41])
    assert short["risk_3y"] and short["risk_5y"] is None and short["dementia_free"][0] == 1


@pytest.mark.parametrize("name", TASKS)
@pytest.mark.parametrize("seed", range(3))
def test_a_resampled_metric_is_the_librarys_on_that_sample(name, seed):
    random, task = np.random.default_rng(seed), objective_of(name)
    targets = np.c_[random.integers(2, size=60), random.integers(1, 9, 60)][:, : 1 + task.relative]
    scores, weights = (
        random.random(60).round(1),
        bootstrap.draw_people(np.arange(60) // 2, seed)[:1],
    )
    assert (weights[0, ::2] == weights[0, 1::2]).all()
    drawn = np.arange(60).repeat(weights[0].astype(int))
    expected = task.metrics(scores[drawn], targets[drawn])
    for metric, (value,) in task.resampled(scores, targets, weights).items():
        assert value == pytest.approx(expected[metric])


def test_only_the_papers_preset_leaves_the_classes_unweighted():
    logits, targets = torch.full((4, 1), 2.0), torch.tensor([[1.0], [0], [0], [0]])
    right, wrong = np.log1p(np.exp([-2, 2]))
    for preset, share in (("compact", 0.5), ("paper", 0.25)):
        loss = objective_of("diagnosis", PRESETS[preset].settings.weighted_classes).loss
        assert float(loss(logits, targets)) == pytest.approx(share * right + (1 - share) * wrong)


def test_the_numbers_at_risk_count_those_still_followed():
    found = numbers_at_risk({"low": np.array([12, 30, 40]), "high": np.array([3, 11.9, 24])})
    assert found == {
        "months": [0, 12, 24, 36],
        "counts": {"low": [3, 3, 2, 1], "high": [3, 1, 1, 0]},
    }


def test_the_difference_from_the_volume_is_paired():
    targets = (np.arange(80) % 2)[:, None].astype(float)
    scores = expit(targets[:, 0] + np.random.default_rng(0).normal(size=80))
    found = measure(
        objective_of("diagnosis"), {"mesh": scores**2, "volume": scores}, targets, np.arange(80), 0
    )
    assert found["mesh"]["difference_from_volume"]["auc_interval"] == [0, 0]
    low, high = found["mesh"]["auc_interval"]
    assert low + 0.05 < found["mesh"]["auc"] < high - 0.05


def test_a_cohort_of_one_group_gets_only_the_metrics_that_it_can():
    found = measure(
        objective_of("diagnosis"), {"roi": np.array([0.2, 0.7])}, np.zeros((2, 1)), np.arange(2), 0
    )
    assert (found["roi"]["auc"], found["roi"]["specificity"]) == (None, 0.5)


def test_calibration_undoes_overconfidence():
    random = np.random.default_rng(0)
    truth = random.normal(size=3000)
    targets = (random.random(3000) < expit(truth))[:, None].astype(float)
    assert fit_platt(objective_of("diagnosis"), 4 * truth + 2, targets, 1) == pytest.approx(
        (0.25, -0.5), abs=0.07
    )
