"""The segmenter's network."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from HippoADLib.networks.layers import conv_norm_relu

WIDTHS = (16, 32, 64, 96)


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
        self.up = nn.ModuleList(nn.ConvTranspose3d(a, b, 2, stride=2) for a, b in steps)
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
            x = merge(up(x) + skip)
        logits: Tensor = self.head(x)
        return logits
