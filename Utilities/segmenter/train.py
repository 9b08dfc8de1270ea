"""Train one stage of segmenter 2. The same command resumes from its checkpoint.

Usage: python -m Utilities.segmenter.train WORK first|second|third

The first stage starts from segmenter 1, and each other from the one before. Each learns from
synthetic images and from real ones that its starting network has labelled (see `pseudo_labels`).
"""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from HippoADLib.imaging.template import Box
from HippoADLib.networks.fast_paths import fast_precision, fold_batch_norms
from HippoADLib.networks.unet import UNet
from HippoADLib.segmentation.inference import load_network
from HippoADLib.segmentation.segmenter import BOX
from Utilities.segmenter.cases import is_held_out, load_cases
from Utilities.segmenter.examples import Output, Pair, real_pair, synthetic_pair

PAIRS_PER_STEP = 2
# Most pairs use a patch, to spend the time on the hippocampus. The rest use the whole box, so that
# the network does not learn its position from the distance to the edge.
PATCH = Box(corner_mm=(-44, -50, -38), shape=(40, 56, 48)).grid("left")
SLAB = Box(corner_mm=(-48, -42, -38), shape=(48, 32, 48)).grid("left")
WHOLE = BOX.grid("left")
WHOLE_SHARE = 0.15
OUTPUT_WEIGHTS = torch.tensor([1.0, 0.35, 0.0, 0.4])
ERROR_WEIGHT, VOLUME_WEIGHT, AGREEMENT_WEIGHT = 2.0, 4.0, 160.0
# Beyond this difference in volume, a pair pulls no harder: some faults cannot be seen through.
AGREEMENT_REACH = 0.01
SYNTHETIC = ("heads", "grafts")


@dataclass(frozen=True)
class Stage:
    """`rate` is the size of a step against that of the layer's weights.

    If `levelled`, the labels keep the mean volume that the starting network gives young adults.
    """

    steps: int
    rate: float
    mixture: dict[str, float]
    start: str | None = None
    levelled: bool = False


STAGES = {
    "first": Stage(
        1500,
        0.008,
        {"heads": 0.22, "grafts": 0.12, "decathlon": 0.35, "freesurfer": 0.06, "slabs": 0.25},
    ),
    "second": Stage(
        3000,
        0.008,
        {
            "heads": 0.18,
            "grafts": 0.1,
            "decathlon": 0.27,
            "freesurfer": 0.06,
            "slabs": 0.21,
            "ixi": 0.18,
        },
        start="first",
    ),
    "third": Stage(
        2200,
        0.006,
        {
            "heads": 0.14,
            "grafts": 0.08,
            "decathlon": 0.27,
            "freesurfer": 0.05,
            "slabs": 0.26,
            "ixi": 0.2,
        },
        start="second",
        levelled=True,
    ),
}


def trained_network(work: Path, stage: str) -> UNet:
    """The running average of a stage's weights."""
    network = UNet(2, len(Output))
    fold_batch_norms(network.eval())
    network.load_state_dict(torch.load(work / f"{stage}.pt")["average"])
    return network


def starting_network(work: Path, stage: str) -> UNet:
    """Batch norms are folded away: a volume must not depend on what else is in the batch."""
    if start := STAGES[stage].start:
        network = trained_network(work, start)
        # The error is learned anew, since the labels are new.
        network.head.weight[Output.ERROR] = 0
        network.get_parameter("head.bias")[Output.ERROR] = -1
        return network
    network = load_network(version=1)
    old, network.head = network.head, nn.Conv3d(network.head.in_channels, len(Output), 1)
    for name, blank in (("weight", 0.0), ("bias", -4.5)):
        values = network.head.get_parameter(name).requires_grad_(False).fill_(blank)
        values[[Output.HIPPOCAMPUS, Output.DECATHLON]] = old.get_parameter(name)
    return network


def outline_loss(logits: Tensor, pair: Pair) -> Tensor:
    """Cross-entropy plus a Dice loss that is least where the soft prediction equals the target."""
    axes, (_, targets, weights) = (0, 2, 3, 4), pair
    entropy = functional.binary_cross_entropy_with_logits(
        logits, targets, weights, reduction="none"
    )
    predicted, wanted = logits.sigmoid() * weights, targets * weights
    dice = (predicted - wanted).square().sum(axes) / ((predicted**2 + wanted**2).sum(axes) + 100)
    return ((5 * entropy.sum(axes) / weights[:, 0].numel() + dice) * OUTPUT_WEIGHTS).sum()


def error_loss(logits: Tensor, pair: Pair) -> Tensor:
    """The error output learns by how much the hippocampus output misses, voxel by voxel."""
    share, weights = logits[:, Output.HIPPOCAMPUS].detach().sigmoid(), pair.weights[:, Output.ERROR]
    missed = (share - pair.targets[:, Output.HIPPOCAMPUS]).abs()
    expected = 4 * share * (1 - share) * logits[:, Output.ERROR].sigmoid()
    return ((expected - missed).square() * weights).sum() / ((share * weights).sum() + 1000)


def volume_loss(logits: Tensor, pair: Pair) -> Tensor:
    """Both pictures must give the label's volume, and above all miss it by the same share.

    The two differ a little in size, so a network that shrinks real change gains nothing.
    """
    predicted, wanted = (
        (share * pair.weights[:, Output.HIPPOCAMPUS]).sum((1, 2, 3))
        for share in (logits[:, Output.HIPPOCAMPUS].sigmoid(), pair.targets[:, Output.HIPPOCAMPUS])
    )
    errors = (predicted - wanted) / (wanted + 500)
    agreement = functional.huber_loss(errors[1], errors[0], delta=AGREEMENT_REACH)
    return VOLUME_WEIGHT * errors.square().mean() + AGREEMENT_WEIGHT * agreement


def labelled_outputs(stage: str, kind: str) -> list[Output]:
    """Of a real case, in the order of its channels. Segmenter 1 outlines no ventricle."""
    outputs = [Output.HIPPOCAMPUS]
    if STAGES[stage].start:
        outputs.append(Output.VENTRICLE)
    if kind == "decathlon":
        outputs.append(Output.DECATHLON)
    return outputs


def pair_source(work: Path, name: str) -> Callable[[Generator], Pair]:
    mixture = STAGES[name].mixture
    cases = {
        kind: [
            case
            for case in load_cases(work, kind if kind in SYNTHETIC else f"{name}_{kind}")
            if not is_held_out(case.name)
        ]
        for kind in mixture
    }

    def draw(random: Generator) -> Pair:
        kind = random.choice(list(mixture), p=list(mixture.values()))
        case, other = (cases[k][random.integers(len(cases[k]))] for k in (kind, "freesurfer"))
        patch = SLAB if kind == "slabs" else PATCH
        if random.random() < WHOLE_SHARE:
            patch = WHOLE
        if kind in SYNTHETIC:
            return synthetic_pair(case, patch, random)
        return real_pair(case, labelled_outputs(name, kind), other, patch, random)

    return draw


def _optimiser(network: UNet) -> torch.optim.Optimizer:
    """Each layer's steps are in proportion to its weights, whose size the folding has changed."""
    groups = [
        {"params": list(layer.parameters()), "size": float(layer.weight.detach().std())}
        for layer in network.modules()
        if isinstance(layer, nn.Conv3d | nn.ConvTranspose3d)
    ]
    return torch.optim.Adam(groups, betas=(0.9, 0.99), fused=True)


def train(work: Path, name: str) -> None:
    stage, checkpoint = STAGES[name], work / f"{name}.pt"
    network = starting_network(work, name).requires_grad_(True)
    optimiser = _optimiser(network)
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.99))
    parts: dict[str, Any] = {"network": network, "optimiser": optimiser, "average": average.module}
    first = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        for key, part in parts.items():
            part.load_state_dict(saved[key])
        first = saved["step"]

    draw, losses, started = pair_source(work, name), [], time.process_time()
    for step in range(first + 1, stage.steps + 1):
        random = np.random.default_rng([list(STAGES).index(name), step])
        schedule = min(step / 60, 1, 2 * (1.01 - step / stage.steps))
        for group in optimiser.param_groups:
            group["lr"] = stage.rate * schedule * group["size"]
        optimiser.zero_grad()
        for pair in (draw(random) for _ in range(PAIRS_PER_STEP)):
            with fast_precision("cpu"):
                logits = network(pair.inputs).float().contiguous()
            terms = [loss(logits, pair) for loss in (outline_loss, volume_loss, error_loss)]
            (terms[0] + terms[1] + ERROR_WEIGHT * terms[2]).backward()
            losses.append([term.item() for term in terms])
        nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimiser.step()
        average.update_parameters(network)
        if step % 50 == 0:
            state = {key: part.state_dict() for key, part in parts.items()}
            torch.save({**state, "step": step}, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
            recent = np.mean(losses[-50 * PAIRS_PER_STEP :], 0).round(4)
            print(step, recent, f"{time.process_time() - started:.0f} s", flush=True)


if __name__ == "__main__":
    train(Path(sys.argv[1]), sys.argv[2])
