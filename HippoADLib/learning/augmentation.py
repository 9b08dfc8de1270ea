"""Random changes to boxes, (batch, sides, x, y, z), that say nothing about the disease."""

import math
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

PAPER_TURN_DEGREES, PAPER_SHIFT_MM = 45, 6.0
MILD_TURN_DEGREES, MILD_SHIFT_MM, MILD_STRETCH = 7, 2.5, 0.04
# A thin slab is not shifted out of itself.
MAX_SHIFT_SHARE = 1 / 8


def paper(boxes: Tensor, voxel_mm: float) -> Tensor:
    return _moved(boxes, PAPER_TURN_DEGREES, PAPER_SHIFT_MM / voxel_mm, 0.0, "zeros")


def mild(boxes: Tensor, voxel_mm: float) -> Tensor:
    """As another scanner would show them, and the first half of the batch as if misregistered."""
    boxes, half = _other_scanner(boxes), (len(boxes) + 1) // 2
    limits = (MILD_TURN_DEGREES, MILD_SHIFT_MM / voxel_mm, MILD_STRETCH)
    boxes[:half] = _moved(boxes[:half], *limits, "border")
    return boxes


AUGMENTATIONS: dict[str, Callable[[Tensor, float], Tensor]] = {
    "none": lambda inputs, voxel_mm: inputs,
    "mild": mild,
    "paper": paper,
}


def _uniform(*shape: int) -> Tensor:
    return torch.rand(shape) * 2 - 1


def _moved(boxes: Tensor, degrees: float, voxels: float, stretch: float, padding: str) -> Tensor:
    """Each side turned about any axis, and shifted, by up to so much."""
    flat = boxes.flatten(0, 1)[:, None]
    count = len(flat)
    axes = functional.normalize(torch.randn(count, 1, 3), dim=2)
    spin = torch.linalg.cross(axes, torch.eye(3)[None]) * _uniform(count, 1, 1)
    linear = torch.linalg.matrix_exp(spin * math.radians(degrees))
    linear = linear * (1 + stretch * _uniform(count, 1, 3))
    # A grid measures each axis from -1 to 1, and lists the axes last to first.
    half = torch.tensor(flat.shape[:1:-1]) / 2
    way = functional.normalize(torch.randn(count, 3), dim=1) * torch.rand(count, 1) ** (1 / 3)
    shift = way * (voxels / half).clamp(max=2 * MAX_SHIFT_SHARE)
    matrix = torch.cat([linear * half / half[:, None], shift[..., None]], 2).to(boxes.device)
    # As `affine_grid`, at a quarter of its cost.
    x, y, z = ((torch.arange(n, device=boxes.device) * 2 + 1) / n - 1 for n in flat.shape[2:])
    along_z, along_y, along_x, origin = matrix[:, None, None, None].unbind(-1)
    grid = x[:, None, None, None] * along_x + (
        y[:, None, None] * along_y + z[:, None] * along_z + origin
    )
    return functional.grid_sample(flat, grid, "bilinear", padding, False).view_as(boxes)


def _other_scanner(boxes: Tensor) -> Tensor:
    sharpen, gamma, gain, offset, noise = _uniform(5, *boxes.shape[:2], 1, 1, 1).to(boxes.device)
    blurred = functional.pad(boxes, [1] * 6, mode="replicate")
    for axis in (2, 3, 4):
        first, second, third = (blurred.narrow(axis, i, boxes.shape[axis]) for i in range(3))
        blurred = (first + second).add_(third)
    boxes = boxes.lerp(blurred.div_(27), -0.3 - 0.9 * sharpen).clamp_(1e-6, 1)
    boxes.log_().mul_(torch.exp(0.4 * gamma)).exp_().mul_(1 + 0.1 * gain).add_(0.05 * offset)
    return boxes.addcmul_(torch.randn_like(boxes[0, 0]), 0.04 * noise)
