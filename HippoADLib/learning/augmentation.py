"""Random changes to boxes that say nothing about the disease."""

import torch
from torch import Tensor
from torch.nn import functional

MAX_TURN_RADIANS = 0.12
MAX_SHIFT_MM = (2.5, 1.0, 2.5)


def augment_boxes(boxes: Tensor) -> Tensor:
    """(batch, sides, x, y, z), each side misregistered and as another scanner would show it."""
    flat = boxes.flatten(0, 1)[:, None]
    return _other_scanner(_misregistered(flat)).view_as(boxes)


def _uniform(*shape: int) -> Tensor:
    return torch.rand(shape) * 2 - 1


def _misregistered(boxes: Tensor) -> Tensor:
    count = len(boxes)
    spin = _uniform(count, 3, 3) * MAX_TURN_RADIANS / 2
    linear = torch.linalg.matrix_exp(spin - spin.mT) * (1 + 0.04 * _uniform(count, 1, 3))
    # affine_grid measures each axis from -1 to 1, and lists the axes last to first.
    half = torch.tensor(boxes.shape[:1:-1]) / 2
    shift = _uniform(count, 3) * torch.tensor(MAX_SHIFT_MM[::-1]) / half
    matrix = torch.cat([linear * half / half[:, None], shift[..., None]], 2)
    grid = functional.affine_grid(matrix, list(boxes.shape), align_corners=False)
    return functional.grid_sample(boxes, grid, padding_mode="border", align_corners=False)


def _other_scanner(boxes: Tensor) -> Tensor:
    each = (len(boxes), 1, 1, 1, 1)
    blurred = functional.avg_pool3d(functional.pad(boxes, [1] * 6, mode="replicate"), 3, stride=1)
    boxes = boxes + (boxes - blurred) * (0.3 + 0.9 * _uniform(*each))
    boxes = boxes.clamp(0, 1) ** torch.exp(0.4 * _uniform(*each))
    boxes = boxes * (1 + 0.1 * _uniform(*each)) + 0.05 * _uniform(*each)
    return boxes + torch.randn_like(boxes) * 0.04 * torch.rand(each)
