"""Pretraining for a small cohort: first learn to see how wasted the hippocampus in a box is.

That needs no diagnosis, so any scans serve, the young too, as long as none is of a person in the
cohort.
"""

from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional

from HippoADLib.imaging.image import Array
from HippoADLib.learning.fold_training import Experiment
from HippoADLib.learning.samples import InputFiles, Samples
from HippoADLib.learning.trainer import Criterion, Trainer, seeded
from HippoADLib.networks.base import Inputs
from HippoADLib.networks.building import build_network

EPOCHS, RATE, BATCH = 50, 4e-3, 16
VALIDATION_EVERY = 8


def pretrain(
    experiment: Experiment, measures: Array, people: Array, seed: int
) -> dict[str, Tensor]:
    """The weights. `measures` (scans, sides, n) count equally, and less is a higher logit."""
    inputs = InputFiles(experiment.files)[torch.arange(len(measures))]
    boxes = inputs.flatten(0, 1)[:, None]
    wasting = ((measures.mean((0, 1)) - measures) / measures.std((0, 1))).mean(2)
    targets = torch.from_numpy(wasting / wasting.std()).float().view(-1, 1)
    held = torch.from_numpy(people.repeat(inputs.shape[1]) % VALIDATION_EVERY == 0)
    settings = replace(experiment.settings, epochs=EPOCHS, rate=RATE, batch=BATCH, patience=None)
    with seeded(seed):
        network = build_network(experiment.architecture, Inputs(tuple(boxes.shape[1:])))
    criterion = Criterion(
        functional.smooth_l1_loss, lambda *both: -float(functional.l1_loss(*both))
    )
    trainer = Trainer(
        network, criterion, settings, int((~held).sum()), voxel_mm=experiment.recipe.box.voxel_mm
    )
    samples = Samples(boxes, targets[:, :0], targets)
    (training,), (validation,) = torch.where(~held), torch.where(held)
    while not trainer.finished:
        trainer.run_epoch(samples, training, validation, seed)
    return trainer.best_network(samples, training).state_dict()
