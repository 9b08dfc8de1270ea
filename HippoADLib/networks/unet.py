"""The segmenter's network."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from HippoADLib.networks.layers import conv_norm_relu

WIDTHS = (16, 32, 64, 96)


class UpAndAdd(nn.ConvTranspose3d):
    """A transposed convolution to twice the size, plus the skip connection.

    Its kernels do not overlap, so it is a matrix product, which stays channels-last.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, 2, stride=2)

    def forward(self, x: Tensor, skip: Tensor) -> Tensor:  # type: ignore[override]
        (batch, _, i, j, k), bias = x.shape, self.get_parameter("bias").repeat(8)
        kernels = self.weight.permute(2, 3, 4, 1, 0).flatten(0, 3)
        cubes = functional.linear(x.movedim(1, -1), kernels, bias).view(batch, i, j, k, 2, 2, -1)
        total = skip.movedim(1, -1).reshape(batch, i, 2, j, 2, k, -1) + cubes.movedim(
            (4, 5), (2, 4)
        )
        return total.reshape(batch, 2 * i, 2 * j, 2 * k, -1).movedim(-1, 1)


class UNet(nn.Module):
    """(batch, inputs, x, y, z) to logits (batch, outputs, x, y, z); sizes are multiples of 8.

    Skip connections are added, not joined, which halves the work at full resolution.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            nn.Sequential(conv_norm_relu(a, b, stride=2 if level else 1), conv_norm_relu(b, b))
            for level, (a, b) in enumerate(pairwise((inputs, *WIDTHS)))
        )
        steps = list(pairwise(reversed(WIDTHS)))
        self.up = nn.ModuleList(UpAndAdd(a, b) for a, b in steps)
        self.merge = nn.ModuleList(conv_norm_relu(b, b) for _, b in steps)
        self.head = nn.Conv3d(WIDTHS[0], outputs, 1)
        # The layout in which a CPU's convolutions are fastest.
        self.to(memory_format=torch.channels_last_3d)  # type: ignore[call-overload]

    def forward(self, x: Tensor) -> Tensor:
        x, skips = x.contiguous(memory_format=torch.channels_last_3d), []
        for block in self.down:
            x = block(x)
            skips.append(x)
        for up, merge, skip in zip(self.up, self.merge, reversed(skips[:-1]), strict=True):
            x = merge(up(x, skip))
        # As a convolution, the head would first copy its input into the other layout.
        logits = functional.linear(x.movedim(1, -1), self.head.weight.flatten(1), self.head.bias)
        return logits.movedim(-1, 1)
