"""A head start for a small cohort: first learn to see how much hippocampus a box holds.

That needs no diagnosis, so any scans serve, the young too, as long as none is of a person in the
cohort.
"""

from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional

from HippoADLib.imaging.image import Array
from HippoADLib.learning.trainer import Settings, seeded, train_network
from HippoADLib.networks.resnet import ResNet

EPOCHS, RATE = 70, 4e-3
VALIDATION_EVERY = 8


def pretrain(inputs: Array, volumes: Array, settings: Settings) -> ResNet:
    """`inputs` are (scans, sides, x, y, z), `volumes` (scans, sides). Less is a higher logit."""
    boxes = torch.from_numpy(inputs).flatten(0, 1)[:, None]
    targets = torch.from_numpy((volumes.mean() - volumes) / volumes.std()).float().flatten()
    held = torch.arange(len(boxes)) // inputs.shape[1] % VALIDATION_EVERY == 0
    training, validation = ((boxes[part], targets[part]) for part in (~held, held))
    with seeded(settings.seed):
        return train_network(
            _error, training, validation, replace(settings, epochs=EPOCHS, rate=RATE)
        )


def _error(logits: Tensor, targets: Tensor) -> Tensor:
    return functional.smooth_l1_loss(logits[:, 0], targets)
