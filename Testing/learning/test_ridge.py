from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.numpy import save_file

from HippoADLib.cohort.entry import Entry
from HippoADLib.cohort.splits import split_by_person
from HippoADLib.execution.listener import SILENT
from HippoADLib.execution.threads import one_thread
from HippoADLib.imaging.template import SIDES, Box
from HippoADLib.learning import ridge
from HippoADLib.learning.cross_validation import CrossValidation
from HippoADLib.learning.fold_training import Experiment, load_state, save_state, train_fold
from HippoADLib.learning.model_file import load_model, model_bytes
from HippoADLib.learning.presets import PRESETS
from HippoADLib.learning.roster import Roster
from HippoADLib.learning.samples import Samples
from HippoADLib.networks.base import Inputs
from HippoADLib.networks.building import build_network
from HippoADLib.networks.linear_path import LinearPath
from HippoADLib.representations.recipe import Recipe
from HippoADLib.results.card import Card
from HippoADLib.study.folds import fold_jobs
from HippoADLib.study.model_specs import model_specs
from HippoADLib.study.plan import Plan

PEOPLE, SHAPE = 80, (2, 9, 6, 12)
RESNET = replace(PRESETS["compact"].architectures["resnet"], linear_path=True)
AGES = np.random.default_rng(0).uniform(20, 80, (PEOPLE, 1))
STANDARD = torch.tensor((AGES - 50) / 17).float()


def boxes():
    """One anatomy and noise, with a patch on the second side that darkens with age."""
    random = np.random.default_rng(1)
    values = random.normal(random.uniform(0.4, 1, SHAPE), 0.05, (PEOPLE, *SHAPE))
    values[:, 1, 2:6, :, 6:10] -= AGES[..., None, None] / 200
    return torch.tensor(values).float()


def jobs_in(folder, inputs, ages=AGES, **changes):
    folder.mkdir(exist_ok=True)
    files = [folder / f"{n}.input" for n in range(PEOPLE)]
    for file, box in zip(files, inputs.numpy(), strict=True):
        save_file({"input": box, "faces": np.zeros(0)}, file)
    recipe, nothing = Recipe("roi", SIDES, Box((-40, -30, -20), SHAPE[1:])), np.zeros((PEOPLE, 0))
    settings = replace(PRESETS["compact"].settings, epochs=1)
    experiment = Experiment("regression", recipe, RESNET, settings, files, nothing, ages, **changes)
    folds = split_by_person(np.arange(PEOPLE), np.arange(PEOPLE) % 2, nothing, 2, 0)
    return fold_jobs(experiment, folds, 0, folder, "cpu")


def trained(job):
    with one_thread():
        train_fold(job, lambda: None)
    return load_state(job.outcome)


@pytest.mark.parametrize("most", [1000, 25])
def test_the_ridge_estimates_new_people_whatever_their_scans_contrast(most, monkeypatch):
    monkeypatch.setattr(ridge, "MAX_SCANS", most)
    network, inputs = build_network(RESNET, Inputs(SHAPE)), boxes()
    ridge.fit_ridge(network, Samples(inputs, STANDARD[:, :0], STANDARD), np.arange(60))
    for scans in (inputs[60:], 1.3 * inputs[60:] - 0.2):
        assert (network.linear_path.estimate(scans) - STANDARD[60:]).abs().mean() < 0.3


def test_the_ridge_learns_only_what_the_covariates_leave():
    network, inputs = build_network(RESNET, Inputs(SHAPE, covariates=1)), boxes()
    network.covariates.fit(STANDARD, STANDARD, lambda a, b: (a - b).square().mean())
    ridge.fit_ridge(network, Samples(inputs, STANDARD, STANDARD), np.arange(60))
    assert network.linear_path.estimate(inputs[60:]).abs().max() < 0.05


def test_boxes_that_are_all_alike_give_the_mean():
    network, inputs = build_network(RESNET, Inputs(SHAPE)), torch.zeros(PEOPLE, *SHAPE)
    ridge.fit_ridge(network, Samples(inputs, STANDARD[:, :0], STANDARD), np.arange(PEOPLE))
    found = network.linear_path.estimate(inputs[:1])
    assert float(found) == pytest.approx(float(STANDARD.mean()), abs=1e-5)


@pytest.mark.parametrize(("truth", "share"), [(-3.0, 0.25), (0.5, 0.5), (1.0, 0.75)])
def test_the_share_moves_from_a_half_towards_the_better_estimate(truth, share):
    """The network says 0 and the path 1, for as many scans as the prior weighs."""
    path, count = LinearPath(SHAPE), ridge.PRIOR_SCANS
    path.bias.fill_(1)

    def estimates():
        return path(torch.zeros(count, *SHAPE), torch.zeros(count, 2)).mean(1).numpy()

    ridge.fit_share(path, estimates, np.full(count, truth))
    assert float(path.share) == pytest.approx(share)


def test_a_barely_trained_network_estimates_by_its_path_and_is_saved_with_it(tmp_path):
    inputs = boxes()
    jobs = jobs_in(tmp_path, inputs)
    for job in jobs:
        trained(job)
    validated = CrossValidation.of(jobs)
    assert np.abs(validated.logits - AGES[:, 0]).mean() < 0.5 * np.abs(AGES - AGES.mean()).mean()
    card = Card("age", "", "", "", "")
    model = validated.model(card, {"method": ""}, {}, Roster(), "age")
    (tmp_path / "age.hippoad").write_bytes(model_bytes(model))
    one = inputs[0].numpy()
    assert load_model(tmp_path / "age.hippoad").predict(one, {}) == model.predict(one, {})


def test_the_test_part_has_no_say_in_the_path(tmp_path):
    first, inputs, ages = jobs_in(tmp_path / "a", boxes())[0], boxes(), AGES.copy()
    inputs[first.fold.test], ages[first.fold.test] = 0, 99
    one, other = trained(first), trained(jobs_in(tmp_path / "b", inputs, ages)[0])
    torch.testing.assert_close(one["weights"], other["weights"], rtol=0, atol=0)
    assert one["calibration"] == other["calibration"]


def test_fine_tuning_takes_no_path_from_the_earlier_model(tmp_path):
    weights, outcomes = trained(jobs_in(tmp_path, boxes())[0])["weights"], []
    without = {name: each for name, each in weights.items() if "linear_path" not in name}
    for name, start in (("with", weights), ("without", without)):
        save_state(start, tmp_path / name)
        outcomes.append(trained(jobs_in(tmp_path, boxes(), initial_weights=(tmp_path / name,))[0]))
    assert outcomes[0]["logits"] == outcomes[1]["logits"]


@pytest.mark.parametrize(
    ("plan", "expected"),
    [
        (Plan("regression"), {"roi"}),
        (Plan("regression", preset="paper"), set()),
        (Plan("diagnosis"), set()),
        (Plan("prognosis"), set()),
    ],
)
def test_only_the_compact_roi_of_a_regression_has_a_path(plan, expected, tmp_path):
    specs = model_specs(plan, [Entry("someone", tmp_path / "scan.nii")], SILENT)
    assert {spec.name for spec in specs if spec.architecture.linear_path} == expected
