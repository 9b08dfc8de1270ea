from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from safetensors.numpy import save_file

from HippoADLib.catalogue.tasks import TASKS
from HippoADLib.cohort.splits import split_by_person
from HippoADLib.errors import HippoADError
from HippoADLib.execution.listener import SILENT
from HippoADLib.execution.threads import one_thread
from HippoADLib.execution.workers import Compute, Workers
from HippoADLib.imaging.template import Box
from HippoADLib.learning import augmentation, devices, fold_training, samples
from HippoADLib.learning.cross_validation import CrossValidation
from HippoADLib.learning.fold_training import Experiment, load_state, train_fold
from HippoADLib.learning.presets import PRESETS
from HippoADLib.learning.tasks import objective_of
from HippoADLib.learning.trainer import VALIDATED_NORM_SCANS
from HippoADLib.representations.recipe import Recipe
from HippoADLib.study import folds

PEOPLE = 60


def jobs_in(folder, effect, preset="compact", task="diagnosis", covariate=False, **settings):
    """Boxes of noise, with a dark patch in every second person, who also progresses sooner."""
    random, sick = np.random.default_rng(0), np.arange(PEOPLE) % 2
    boxes = random.normal(0.7, 0.05, (PEOPLE, 1, 12, 8, 12)).astype(np.float32)
    boxes[sick == 1, :, 3:8, :, 4:9] -= effect
    folder.mkdir(exist_ok=True)
    files = [folder / f"{n}.input" for n in range(PEOPLE)]
    for file, box in zip(files, boxes, strict=True):
        save_file({"input": box, "faces": np.zeros(0)}, file)
    months = random.uniform(1, 30, PEOPLE) + 30 * (1 - sick)
    experiment = Experiment(
        task,
        Recipe("roi", ("left",), Box((-40, -30, -20), boxes.shape[2:])),
        PRESETS["compact"].architectures["resnet"],
        replace(PRESETS[preset].settings, **{"epochs": 8, "batch": 8, **settings}),
        files,
        (70 + 10 * sick + random.normal(size=PEOPLE))[:, None][:, : int(covariate)],
        np.c_[np.arange(PEOPLE) % 5 > 0, months] if task == "prognosis" else sick[:, None] * 1.0,
    )
    parts = split_by_person(
        np.arange(PEOPLE), experiment.targets[:, 0], np.zeros((PEOPLE, 0)), 2, 0
    )
    return folds.fold_jobs(experiment, parts, 0, folder, "cpu")


def trained(jobs, after_epoch=lambda: None):
    with one_thread():
        for job in jobs:
            train_fold(job, after_epoch)
    return [load_state(job.outcome) for job in jobs]


def headline(jobs):
    trained(jobs)
    name = jobs[0].experiment.task
    return objective_of(name).metrics(
        CrossValidation.of(jobs).held_out.scores, jobs[0].experiment.targets
    )[TASKS[name].headline]


@pytest.mark.parametrize(("task", "good"), [("diagnosis", 0.95), ("prognosis", 0.68)])
def test_a_planted_lesion_is_learned_and_noise_is_not(task, good, tmp_path):
    assert headline(jobs_in(tmp_path / "planted", 0.5, task=task)) > good
    assert 0.33 < headline(jobs_in(tmp_path / "noise", 0, task=task)) < 0.67


def test_a_covariate_alone_can_carry_a_model(tmp_path):
    assert headline(jobs_in(tmp_path, 0, covariate=True)) > 0.9


def test_the_papers_rules_keep_the_epoch_with_the_best_validation_bacc(tmp_path):
    (outcome,) = trained(jobs_in(tmp_path, 0.5, "paper")[:1])
    scores = [epoch["validation_metric"] for epoch in outcome["history"]]
    assert len(scores) == 8 and scores[outcome["best_epoch"] - 1] == max(scores)


def test_the_kept_network_has_the_batch_norms_of_its_whole_training_part(tmp_path):
    job = jobs_in(tmp_path, 0.5, epochs=2, batch=30)[0]
    (outcome,) = trained([job])
    network = job.experiment.new_network()
    network.load_state_dict(outcome["weights"])
    convolution, norm = network.layers[0]
    features = convolution(samples.open_inputs(job.experiment.files)[job.fold.training])
    assert len(features) > VALIDATED_NORM_SCANS
    torch.testing.assert_close(norm.running_mean, features.mean((0, 2, 3, 4)))


def test_each_models_first_fold_comes_first_and_then_the_slowest(tmp_path, monkeypatch):
    jobs, order = {}, []
    for name, network in (("mesh", "spiralnet"), ("roi", "resnet"), ("texture", "resnet")):
        architecture = PRESETS["compact"].architecture(network, Recipe(name), "diagnosis")
        own = jobs_in(tmp_path, 0)
        experiment = replace(own[0].experiment, recipe=Recipe(name), architecture=architecture)
        jobs[name] = [replace(job, experiment=experiment) for job in own]
    monkeypatch.setattr(
        folds, "train_fold", lambda job, _: order.append(job.experiment.recipe.representation)
    )
    compute = Compute(jobs=1, device="cpu")
    space = SimpleNamespace(compute=compute, listener=SILENT, workers=Workers(compute, 1))
    folds.train_folds(jobs, [], space)
    assert order == ["mesh", "roi", "texture", "texture", "roi", "mesh"]


def test_an_interrupted_fold_read_from_disk_ends_with_the_same_weights(tmp_path, monkeypatch):
    (expected,) = trained(jobs_in(tmp_path / "whole", 0.1)[:1])
    monkeypatch.setattr(fold_training, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(samples, "IN_MEMORY_BYTES", 0)
    jobs, epochs = jobs_in(tmp_path / "stopped", 0.1)[:1], []

    def stop_after_three():
        epochs.append(1)
        if len(epochs) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        trained(jobs, stop_after_three)
    (found,) = trained(jobs, stop_after_three)
    assert len(epochs) == 8 and found["logits"] == expected["logits"]


def test_the_test_part_has_no_say_in_a_fold(tmp_path):
    first, second = (jobs_in(tmp_path / name, 0.1, task="prognosis")[0] for name in "ab")
    second.experiment.targets[second.fold.test, 1] += 7
    for index in second.fold.test:
        blank = {"input": np.zeros((1, 12, 8, 12), np.float32), "faces": np.zeros(0)}
        save_file(blank, second.experiment.files[index])
    one, other = trained([first, second])
    assert (one["calibration"], one["history"]) == (other["calibration"], other["history"])


def test_the_papers_augmentation_turns_by_45_degrees_and_shifts_by_6_mm_at_most():
    torch.manual_seed(0)
    rod = torch.zeros(100, 1, 32, 36, 40)
    rod[..., 10:22, 17:19, 19:21] = 1
    places = np.argwhere(np.ones(rod.shape[2:])) - (np.array(rod.shape[2:]) - 1) / 2
    shifts, turns = [], []
    for weights in augmentation.paper(rod, voxel_mm=1.5).flatten(1).numpy():
        assert weights.sum() == pytest.approx(48, rel=0.1)
        shifts.append(1.5 * np.linalg.norm(np.average(places, 0, weights)))
        axis = np.linalg.eigh(np.cov(places.T, aweights=weights))[1][:, -1]
        turns.append(np.degrees(np.arccos(abs(axis[0]))))
    assert 5 < max(shifts) < 6.1 and 35 < max(turns) < 46


def test_a_gpu_that_runs_out_of_memory_gets_a_remedy():
    with pytest.raises(HippoADError, match="--device cpu"), devices.explaining_memory():
        raise torch.cuda.OutOfMemoryError
