"""Train one stage of the segmenter. The same command resumes from its checkpoint.

Usage: python -m Utilities.segmenter.train WORK teacher|student

The teacher learns from synthetic images and the Decathlon. The student starts from the teacher
and adds real images that the teacher has labelled (see `pseudo_labels`).
"""

import math
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from HippoADLib.imaging.image import Grid
from HippoADLib.imaging.template import Box
from HippoADLib.networks.unet import UNet
from HippoADLib.segmentation.segmenter import BOX
from Utilities.segmenter.cases import load_cases
from Utilities.segmenter.examples import Example, Output, real_example, synthetic_example

BATCH = 4
# Most steps use a patch, to spend the time on the hippocampus. The rest use the whole box, so that
# the network does not learn its position from the distance to the edge.
PATCH = Box(corner_mm=(-44, -50, -38), shape=(40, 56, 48)).grid("left")
WHOLE = BOX.grid("left")
OUTPUT_WEIGHTS = torch.tensor([1.0, 0.25, 0.25, 0.7])
REAL_OUTPUTS = {
    "decathlon": [Output.DECATHLON],
    "labelled_decathlon": [Output.HIPPOCAMPUS, Output.DECATHLON],
    "labelled_freesurfer": [Output.HIPPOCAMPUS],
    "labelled_slabs": [Output.HIPPOCAMPUS],
}


@dataclass(frozen=True)
class Stage:
    steps: int
    rate: float
    mixture: dict[str, float]
    start: str | None = None
    volume_weight: float = 0.0


STAGES = {
    "teacher": Stage(4500, 4e-3, {"heads": 0.33, "grafts": 0.37, "decathlon": 0.3}),
    "student": Stage(
        3600,
        2e-3,
        {
            "heads": 0.2,
            "grafts": 0.15,
            "labelled_decathlon": 0.42,
            "labelled_freesurfer": 0.05,
            "labelled_slabs": 0.18,
        },
        start="teacher",
        volume_weight=15.0,
    ),
}


def load_network(work: Path, stage: str) -> UNet:
    network = UNet(2, len(Output))
    network.load_state_dict(torch.load(work / f"{stage}.pt")["network"])
    return network


def loss_of(logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    """Cross-entropy plus a Dice loss that is least where the soft prediction equals the target."""
    axes = (0, 2, 3, 4)
    entropy = functional.binary_cross_entropy_with_logits(
        logits, targets, weights, reduction="none"
    )
    predicted, wanted = logits.sigmoid() * weights, targets * weights
    dice = (predicted - wanted).square().sum(axes) / ((predicted**2 + wanted**2).sum(axes) + 100)
    return ((5 * entropy.sum(axes) / (weights.sum(axes) + 1) + dice) * OUTPUT_WEIGHTS).sum()


def volume_error(logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    """Squared and relative. Without it, a blurred image gets a few percent more soft volume."""
    predicted, wanted = (
        (share * weights)[:, Output.HIPPOCAMPUS].sum((1, 2, 3))
        for share in (logits.sigmoid(), targets)
    )
    return ((predicted - wanted) / (wanted + 500)).square().mean()


def example_source(work: Path, stage: Stage) -> Callable[[Grid, Generator], Example]:
    cases = {kind: load_cases(work, kind) for kind in (*stage.mixture, "freesurfer")}

    def draw(patch: Grid, random: Generator) -> Example:
        kind = random.choice(list(stage.mixture), p=list(stage.mixture.values()))
        case, other = (cases[k][random.integers(len(cases[k]))] for k in (kind, "freesurfer"))
        if kind in REAL_OUTPUTS:
            return real_example(case, REAL_OUTPUTS[kind], other, patch, random)
        return synthetic_example(case, patch, random)

    return draw


def train(work: Path, name: str) -> None:
    stage, checkpoint = STAGES[name], work / f"{name}.pt"
    torch.manual_seed(0)
    network = load_network(work, stage.start) if stage.start else UNet(2, len(Output))
    if not stage.start:
        torch.nn.init.constant_(network.get_parameter("head.bias"), -3)
    optimiser = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=0.05)
    first = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        first = saved["step"]

    draw, losses, started = example_source(work, stage), [], time.time()
    for step in range(first + 1, stage.steps + 1):
        random = np.random.default_rng([list(STAGES).index(name), step])
        patch = WHOLE if step % 5 == 0 else PATCH
        inputs, targets, weights = (
            torch.stack(part).contiguous(memory_format=torch.channels_last_3d)
            for part in zip(*(draw(patch, random) for _ in range(BATCH)), strict=True)
        )
        decay = (1 + math.cos(math.pi * step / stage.steps)) / 2
        optimiser.param_groups[0]["lr"] = stage.rate * min(step / 100, 1) * decay
        with torch.autocast("cpu", torch.bfloat16):
            logits = network(inputs)
        judged = (logits.float(), targets, weights)
        loss = loss_of(*judged) + stage.volume_weight * volume_error(*judged)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimiser.step()
        losses.append(loss.item())
        if step % 100 == 0:
            state = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
            torch.save({**state, "step": step}, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
            print(
                f"{step} loss {np.mean(losses[-100:]):.4f} {time.time() - started:.0f} s",
                flush=True,
            )


if __name__ == "__main__":
    train(Path(sys.argv[1]), sys.argv[2])
