"""A linear model of a box's voxels, which has a share in a network's output."""

import torch
from torch import Tensor, nn

# Of a range of 1. It keeps an empty box, and the way from it, finite and smooth.
MIN_VARIANCE = 1e-4


def standardised(boxes: Tensor) -> Tensor:
    """Each box by its own mean and spread: a linear model cannot take off a scan's contrast."""
    variance, mean = torch.var_mean(boxes, (-3, -2, -1), keepdim=True)
    return (boxes - mean) * (variance + MIN_VARIANCE).rsqrt()


class LinearPath(nn.Module):
    """Each side has a weight for each standardised voxel. `share` is 0 until it is fitted."""

    weight: Tensor
    bias: Tensor
    share: Tensor

    def __init__(self, shape: tuple[int, ...]) -> None:
        super().__init__()
        self.register_buffer("weight", torch.zeros(shape))
        self.register_buffer("bias", torch.zeros(()))
        self.register_buffer("share", torch.zeros(()))

    def estimate(self, boxes: Tensor) -> Tensor:
        """(batch, sides, x, y, z) to (batch, 1)."""
        return (standardised(boxes) * self.weight).flatten(1).sum(1, keepdim=True) + self.bias

    def forward(self, boxes: Tensor, logits: Tensor) -> Tensor:
        """The network's `logits` (batch, sides), each moved by the share towards the estimate."""
        return logits.lerp(self.estimate(boxes), self.share)
