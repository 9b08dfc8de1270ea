"""Fitting a network's linear path by ridge regression.

With about a hundred people, a ridge regression on the voxels is as good as a network. Their errors
differ, so their average is better than either.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from HippoADLib.imaging.image import Array
from HippoADLib.learning.samples import Samples
from HippoADLib.networks.base import Network
from HippoADLib.networks.linear_path import LinearPath, standardised

# Voxels are pooled by this much along each axis, which costs no accuracy and smooths the weights.
POOLING = 2
# Added to each pooled voxel's spread, so that a constant one is not blown up.
MIN_SPREAD = 0.05
# Tried by leave-one-out, in units of the features' total variance.
PENALTIES = np.logspace(-2, 2, 9)
# The memory grows with the square of the scans, and with more of them the network leads anyway.
MAX_SCANS = 1000
# The belief in equal shares weighs as much as so many validation scans.
PRIOR_SCANS = 60


@torch.no_grad()
def fit_ridge(network: Network, samples: Samples, indices: Array) -> None:
    """To what the covariates leave of the targets. The path's share stays as it is."""
    from sklearn.linear_model import RidgeCV

    path = network.linear_path
    assert path is not None
    chosen = torch.tensor(indices[:: math.ceil(len(indices) / MAX_SCANS)])
    targets = samples.targets[chosen]
    if network.covariates:
        targets = targets - network.covariates(samples.covariates[chosen].to(path.bias)).cpu()
    pools = [_pooling(size) for size in path.weight.shape[1:]]
    batches = samples.batches(chosen, 50, "cpu")
    pooled = torch.cat([_along_axes(standardised(boxes), pools) for boxes, _, _ in batches])
    spread = pooled.std(0, correction=0) + MIN_SPREAD
    features = pooled.div_(spread).flatten(1).double().numpy()
    ridge = RidgeCV(PENALTIES * max(features.var(0).sum(), 1)).fit(features, targets[:, 0].numpy())
    weights = torch.from_numpy(ridge.coef_).float().view_as(spread) / spread
    path.weight.copy_(_along_axes(weights, [pool.T for pool in pools]))
    path.bias.fill_(float(ridge.intercept_))


def fit_share(path: LinearPath, estimates: Callable[[], Array], truth: Array) -> None:
    """By least squares, drawn towards a half. `estimates` runs the network on unseen scans."""
    path.share.fill_(0)
    alone = estimates()
    path.share.fill_(1)
    way = estimates() - alone
    best = np.clip(way @ (truth - alone) / max(way @ way, 1e-12), 0, 1)
    path.share.fill_(float(np.average([best, 0.5], weights=[len(truth), PRIOR_SCANS])))


def _pooling(size: int) -> Tensor:
    """(pooled, size): means with triangular weights, which leave no blocks in a saliency map."""
    weights = functional.interpolate(
        torch.eye(math.ceil(size / POOLING))[None], size, mode="linear"
    )[0]
    return weights / weights.sum(1, keepdim=True)


def _along_axes(boxes: Tensor, matrices: Sequence[Tensor]) -> Tensor:
    """(..., x, y, z), with a matrix (new, old) for each of the three axes."""
    for matrix in matrices:
        boxes = boxes.movedim(-3, -1) @ matrix.T
    return boxes
