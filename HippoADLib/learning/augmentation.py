"""Random changes to boxes, (batch, sides, x, y, z), that say nothing about the disease."""

import math
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from HippoADLib.representations.boxes import ROBUST_PERCENTILES

PAPER_TURN_DEGREES, PAPER_SHIFT_MM = 45, 6.0
MILD_TURN_DEGREES, MILD_SHIFT_MM, MILD_STRETCH = 7, 2.5, 0.04
# A thin slab is not shifted out of itself.
MAX_SHIFT_SHARE = 1 / 8
# Voxels of 2.5 mm blur about this much. The noise is against the box's range.
HARSH_BLUR_MM, HARSH_NOISE = 1.3, 0.14


def paper(boxes: Tensor, voxel_mm: float) -> Tensor:
    """Each side turned about any axis, and shifted any way."""
    flat = boxes.flatten(0, 1)[:, None]
    count = len(flat)
    axes = functional.normalize(torch.randn(count, 1, 3), dim=2)
    spin = torch.linalg.cross(axes, torch.eye(3)[None]) * _uniform(count, 1, 1)
    turn = torch.linalg.matrix_exp(spin * math.radians(PAPER_TURN_DEGREES))
    way = functional.normalize(torch.randn(count, 3), dim=1) * torch.rand(count, 1) ** (1 / 3)
    return _moved(flat, turn, way * PAPER_SHIFT_MM / voxel_mm, "zeros").view_as(boxes)


def mild(boxes: Tensor, voxel_mm: float) -> Tensor:
    """As if misregistered, and as another scanner would show them."""
    return _other_scanner(_misregistered(boxes, voxel_mm))


def harsh(boxes: Tensor, voxel_mm: float) -> Tensor:
    """As if misregistered, and as the poorest scans that pass the checks would show them."""
    return _poor_scan(_misregistered(boxes, voxel_mm), voxel_mm)


AUGMENTATIONS: dict[str, Callable[[Tensor, float], Tensor]] = {
    "none": lambda inputs, voxel_mm: inputs,
    "mild": mild,
    "harsh": harsh,
    "paper": paper,
}


def _uniform(*shape: int) -> Tensor:
    return torch.rand(shape) * 2 - 1


def _misregistered(boxes: Tensor, voxel_mm: float) -> Tensor:
    """A batch moves within one of the three planes: ten times as fast as moving in space."""
    across = int(torch.randint(3, ())) + 2
    slices = boxes.movedim(across, 2).flatten(0, 1)
    count = len(slices)
    spin = _uniform(count, 1, 1) * torch.tensor([[0, -1], [1, 0]]) * math.radians(MILD_TURN_DEGREES)
    turn = torch.linalg.matrix_exp(spin) * (1 + MILD_STRETCH * _uniform(count, 1, 2))
    moved = _moved(slices, turn, _uniform(count, 2) * MILD_SHIFT_MM / voxel_mm, "border")
    return torch.unflatten(moved, 0, boxes.shape[:2]).movedim(2, across).contiguous()


def _moved(images: Tensor, linear: Tensor, voxels: Tensor, padding: str) -> Tensor:
    """(count, channels, ...) in two or three dimensions, each by its own matrix and shift."""
    # A grid measures each axis from -1 to 1, and lists the axes last to first.
    half = torch.tensor(images.shape[:1:-1]) / 2
    shift = (voxels / half).clamp(-2 * MAX_SHIFT_SHARE, 2 * MAX_SHIFT_SHARE)
    matrix = torch.cat([linear * half / half[:, None], shift[..., None]], 2).to(images.device)
    grid = functional.affine_grid(matrix, list(images.shape), align_corners=False)
    return functional.grid_sample(images, grid, "bilinear", padding, align_corners=False)


def _other_scanner(boxes: Tensor) -> Tensor:
    sharpen, gamma, gain, offset, noise = _uniform(5, *boxes.shape[:2], 1, 1, 1).to(boxes.device)
    blurred = functional.pad(boxes, [1] * 6, mode="replicate")
    for axis in (2, 3, 4):
        first, second, third = (blurred.narrow(axis, i, boxes.shape[axis]) for i in range(3))
        blurred = (first + second).add_(third)
    boxes = boxes.lerp(blurred.div_(27), -0.3 - 0.9 * sharpen).clamp_(1e-6, 1)
    boxes.log_().mul_(torch.exp(0.4 * gamma)).exp_().mul_(1 + 0.1 * gain).add_(0.05 * offset)
    return boxes.addcmul_(torch.randn_like(boxes[0, 0]), 0.04 * noise)


def _poor_scan(boxes: Tensor, voxel_mm: float) -> Tensor:
    """Noise before the blur is as coarse as ghosts are. The end is scaled as any ROI is."""
    flat = boxes.flatten(0, 1)
    gamma, before, after, ceiling, blur = torch.rand(5, len(flat), 1, 1, 1).to(boxes.device)
    flat = flat.clamp(min=1e-6).log_().mul_(torch.exp(0.9 * gamma - 0.45)).exp_()
    flat.addcmul_(torch.randn_like(flat), HARSH_NOISE * before**2)
    for size in flat.shape[1:]:
        uneven = 1 + 0.3 * _uniform(len(flat), 1, 1).to(boxes.device)
        sigma = (HARSH_BLUR_MM / voxel_mm * blur[..., 0] * uneven).clamp(min=0.1)
        places = torch.arange(size, device=boxes.device)
        weights = (-((places - places[:, None]) / sigma).square() / 2).softmax(1)
        flat = torch.einsum("nabc,nad->nbcd", flat, weights)  # the next axis is now the first
    flat = flat.addcmul(torch.randn_like(flat), HARSH_NOISE * after**3).minimum(0.8 + ceiling)
    shares = torch.tensor(ROBUST_PERCENTILES, device=boxes.device) / 100
    low, high = flat.flatten(1)[:, ::7].quantile(shares, 1)[..., None, None, None]
    return torch.clamp((flat - low) / (high - low).clamp(min=1e-6), 0, 1).reshape(boxes.shape)
