"""PointNet++ (Qi et al. 2017), on dense batches of clouds of one size."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from HippoADLib.networks.architecture import Architecture
from HippoADLib.networks.base import Inputs, Network
from HippoADLib.networks.layers import activation
from HippoADLib.networks.point_groups import group_points


def shared_mlp(widths: tuple[int, ...], nonlinearity: str, dropout: float = 0.0) -> nn.Sequential:
    layers = nn.Sequential()
    for before, after in pairwise(widths):
        layers.extend(
            [nn.Linear(before, after, bias=False), nn.BatchNorm1d(after), activation(nonlinearity)]
        )
        if dropout:
            layers.append(nn.Dropout(dropout))
    return layers


def take(values: Tensor, indices: Tensor) -> Tensor:
    """`values` (clouds, n, c) at `indices` (clouds or 1, ...), giving (clouds, ..., c)."""
    count, size, width = values.shape
    starts = torch.arange(count, device=values.device).view(-1, *[1] * (indices.ndim - 1)) * size
    rows = indices + starts
    return values.reshape(-1, width).index_select(0, rows.flatten()).view(*rows.shape, width)


class SetAbstraction(nn.Module):
    """The maximum over each ball of an MLP of its points' features and offsets."""

    def __init__(self, features: int, widths: tuple[int, ...], nonlinearity: str) -> None:
        super().__init__()
        self.mlp = shared_mlp((features + 3, *widths), nonlinearity)

    def forward(
        self, points: Tensor, features: Tensor, centroids: Tensor, neighbours: Tensor
    ) -> tuple[Tensor, Tensor]:
        first, rest, centres = self.mlp[0], self.mlp[1:], take(points, centroids)
        # The first layer is linear, so it runs once for each point, not for each ball it is in.
        # Small offsets are then differences of large numbers, which needs full precision.
        with torch.autocast(points.device.type, enabled=False):
            each = first(torch.cat([features.float(), points], -1))
            at_centres = centres @ first.get_parameter("weight")[:, -3:].T
            balls = take(each, neighbours).sub_(at_centres[:, :, None])
        outputs = rest(balls.flatten(0, 2)).view(*balls.shape[:3], -1)
        return centres, outputs.max(2).values


class PointNet(Network):
    """`widths` are three for each level's MLP, and three for the global one."""

    tolerates_rounding = True

    def __init__(self, architecture: Architecture, inputs: Inputs) -> None:
        super().__init__(architecture, inputs)
        widths, nonlinearity, self.groups = (
            architecture.widths,
            architecture.activation,
            architecture.groups,
        )
        self.placed = architecture.placed
        before = (3 if self.placed else 0, *widths[2::3])
        self.levels = nn.ModuleList(
            SetAbstraction(before[level], widths[3 * level : 3 * level + 3], nonlinearity)
            for level in range(len(self.groups))
        )
        self.whole = shared_mlp((widths[-4] + 3, *widths[-3:]), nonlinearity)
        self.head = shared_mlp(
            (widths[-1], *architecture.dense), nonlinearity, architecture.dropout
        )
        self.head.append(nn.Linear(architecture.dense[-1], 1))

    def read(self, inputs: Tensor, anchor: Tensor | None) -> Tensor:
        points = inputs.flatten(0, 1)
        clouds = points if anchor is None else anchor.expand_as(inputs).flatten(0, 1)
        features = points if self.placed else points[..., :0]
        for level, indices in zip(self.levels, group_points(clouds, self.groups), strict=True):
            points, features = level(points, features, *indices)
        everything = self.whole(torch.cat([features, points], -1).flatten(0, 1))
        logits: Tensor = self.head(everything.view(*points.shape[:2], -1).max(1).values)
        return logits
