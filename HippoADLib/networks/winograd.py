"""A 3 x 3 x 3 convolution with 10 multiplications in place of 24 along its first axis.

This is Winograd's minimal filtering F(8, 3) (Lavin and Gray 2016). Eight slices and a kernel are
read as polynomials, and multiplied by their values at ten points.
"""

from functools import cache

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from HippoADLib.networks.fast_paths import trains_in_float32

TILE = 8
# With infinity as the tenth. These keep the rounding error near 1e-5 of the output.
POINTS = (0, 1, -1, 1 / 2, -1 / 2, 2, -2, 4 / 3, -3 / 4)
# The transforms' cost grows with the slices, and what they save with the channels.
MAX_SLICES_PER_CHANNEL = 2
# With fewer in a batch, ten calls in place of one take longer than the sums that they save.
MIN_VALUES = 165_000


class WinogradConv3d(nn.Conv3d):
    """Keeps the size, and has no bias. Where Winograd's form is no faster, it is a plain one."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, 3, padding=1, bias=False)

    def forward(self, input: Tensor) -> Tensor:
        batch, channels, depth, *plane = input.shape
        suits = depth % TILE == 0 and depth <= MAX_SLICES_PER_CHANNEL * channels
        suits &= input.numel() >= MIN_VALUES
        # Most of the gain is in the gradients.
        if not (suits and torch.is_grad_enabled() and trains_in_float32(self, input)):
            return super().forward(input)
        of_slices, of_kernel, back = _transforms(depth)
        slices = of_slices @ input.movedim(1, -1).flatten(2)
        points = slices.view(batch, TILE + 2, -1, *plane, channels).unbind(1)
        kernels = torch.einsum("pd,oidhw->poihw", of_kernel, self.weight)
        products = [
            functional.conv2d(images.flatten(0, 1).movedim(-1, 1), kernel, padding=1)
            for images, kernel in zip(points, kernels, strict=True)
        ]
        stacked = torch.cat([each.movedim(1, -1).view(batch, -1) for each in products], 1)
        output = back @ stacked.view(batch, len(of_slices), -1)
        return output.view(batch, depth, *plane, -1).movedim(-1, 1)


@cache
def _transforms(depth: int) -> tuple[Tensor, ...]:
    """Of all the slices and of a kernel to the points, and of the products back to slices."""

    def values(terms: int) -> np.ndarray:
        return np.vstack([np.vander(POINTS, terms, increasing=True), np.eye(terms)[-1]])

    tiles = np.stack([np.eye(TILE + 2, depth, start - 1) for start in range(0, depth, TILE)])
    of_slices = np.einsum("sp,tsd->ptd", np.linalg.inv(values(TILE + 2)), tiles)
    back = np.einsum("ps,tsd->dpt", values(TILE), tiles[:, 1:-1])
    matrices = of_slices.reshape(-1, depth), values(3), back.reshape(depth, -1)
    return tuple(torch.tensor(each, dtype=torch.float32) for each in matrices)
