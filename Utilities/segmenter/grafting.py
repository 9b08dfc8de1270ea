"""Giving a subcortical label map, which has no cortex or white matter, those of a whole head."""

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor
from torch.nn import functional

from HippoADLib.imaging.image import Array
from Utilities.segmenter.tissues import HARVARD_OXFORD_LABELS, Tissue

SHARED = list(HARVARD_OXFORD_LABELS)
GRAFTED = [Tissue.VENTRICLE, Tissue.HIPPOCAMPUS, Tissue.AMYGDALA]


def graft(donor: Array, host: Array) -> Array:
    """The donor's hippocampus, amygdala and ventricle in the host, which is bent to fit."""
    around = _warped(torch.from_numpy(host), _match(donor, host)).numpy()
    around[GRAFTED] = 0
    # What the host's own structures leave free goes to the tissue nearest by.
    free = around.sum(0) < 0.3
    nearest = ndimage.distance_transform_edt(free, return_distances=False, return_indices=True)
    around = around[(slice(None), *nearest)]
    around *= (1 - donor[GRAFTED].sum(0)) / around.sum(0)
    around[GRAFTED] = donor[GRAFTED]
    return np.asarray(around)


def _match(donor: Array, host: Array) -> Tensor:
    """Coarse displacements (1, 3, ...) that carry the host's structures to the donor's."""
    weights = torch.tensor([3.0 if t == Tissue.HIPPOCAMPUS else 1.0 for t in SHARED]).view(
        -1, 1, 1, 1
    )
    fixed, moving = (
        functional.avg_pool3d(torch.from_numpy(shares[SHARED]), 4, 2, 1) * weights
        for shares in (donor, host)
    )
    shifts = torch.zeros(1, 3, 11, 13, 12, requires_grad=True)
    optimiser = torch.optim.Adam([shifts], lr=0.01)
    for _ in range(40):
        roughness = sum(shifts.diff(dim=axis).square().mean() for axis in (2, 3, 4))
        loss = (_warped(moving, shifts) - fixed).square().mean() + 0.6 * roughness
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    return shifts.detach()


def _warped(channels: Tensor, shifts: Tensor) -> Tensor:
    size = list(channels.shape[1:])
    still = functional.affine_grid(torch.eye(3, 4)[None], [1, 1, *size], align_corners=True)
    dense = functional.interpolate(shifts, size, mode="trilinear", align_corners=True)
    grid = still + dense.movedim(1, -1)
    return functional.grid_sample(channels[None], grid, padding_mode="border", align_corners=True)[
        0
    ]
