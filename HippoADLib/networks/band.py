"""The slanting band of a box in which hippocampi lie. A mask or a texture is empty elsewhere."""

import torch
from torch import Tensor

# The voxels from a first up to but not including a last, in x, in y, and in y + z.
Band = tuple[tuple[int, int], ...]


def lies_in(band: Band, box: tuple[int, ...]) -> bool:
    x, y, z = box
    limits = zip(band, (x, y, y + z), strict=True)
    return all(0 <= first < last <= size for (first, last), size in limits)


def cut_out(band: Band, boxes: Tensor) -> Tensor:
    """(..., x, y, z) to (..., y, x, y + z). An empty corner fills what lies outside the box.

    The slope is a whole voxel, so that a shifted shape still looks the same to a convolution.
    The longest axis comes first, where Winograd's form saves the most.
    """
    x, y, slanted = (torch.arange(*each, device=boxes.device) for each in band)
    y, x, slanted = torch.meshgrid(y, x, slanted, indexing="ij")
    z, (length, height) = slanted - y, boxes.shape[-2:]
    voxels = torch.where((z >= 0) & (z < height), (x * length + y) * height + z, 0)
    return torch.unflatten(boxes.flatten(-3).index_select(-1, voxels.flatten()), -1, voxels.shape)
