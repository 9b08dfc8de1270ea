"""SpiralNet++ (Gong et al. 2019)."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from HippoADLib.networks.architecture import Architecture
from HippoADLib.networks.base import Inputs, Network, Standardise
from HippoADLib.networks.layers import activation
from HippoADLib.surfaces.decimation import decimate
from HippoADLib.surfaces.mesh import Mesh
from HippoADLib.surfaces.spirals import spirals

SPIRAL_LENGTH = 9
POOLING = 4


class SpiralBlock(nn.Module):
    """(vertices, batch, inputs) to (kept vertices, batch, outputs).

    Quadric pooling only picks vertices, so the convolution is worked out at those alone.
    """

    spirals: Tensor

    def __init__(self, kept: int, inputs: int, outputs: int, nonlinearity: str) -> None:
        super().__init__()
        self.register_buffer("spirals", torch.zeros(kept, SPIRAL_LENGTH, dtype=torch.long))
        self.linear, self.nonlinearity = (
            nn.Linear(SPIRAL_LENGTH * inputs, outputs),
            activation(nonlinearity),
        )

    def forward(self, x: Tensor) -> Tensor:
        around = x.index_select(0, self.spirals.flatten()).view(*self.spirals.shape, *x.shape[1:])
        output: Tensor = self.nonlinearity(self.linear(around.transpose(1, 2).flatten(2)))
        return output


class Branch(nn.Module):
    """The network for one topology: (batch, vertices, 3) to (batch, 1)."""

    def __init__(self, architecture: Architecture, vertices: int) -> None:
        super().__init__()
        self.standardise, self.blocks = Standardise((vertices, 3), pooled=True), nn.Sequential()
        for before, after in pairwise((3, *architecture.widths)):
            vertices = math.ceil(vertices / POOLING)
            self.blocks.append(SpiralBlock(vertices, before, after, architecture.activation))
        sizes = (vertices * architecture.widths[-1], *architecture.dense, 1)
        dense = (nn.Linear(before, after) for before, after in pairwise(sizes))
        self.head = nn.Sequential(nn.Flatten(), nn.Dropout(architecture.dropout), *dense)

    def take_topology(self, faces: Any) -> None:
        """The template is the mean of the training meshes, so any corresponding meshes serve."""
        mesh = Mesh(self.standardise.mean.double().numpy(), faces)
        for block in self.blocks:
            indices = block.get_buffer("spirals")
            kept, coarser = decimate(mesh, len(indices))
            indices.copy_(torch.from_numpy(spirals(mesh.faces, SPIRAL_LENGTH)[kept]))
            mesh = coarser

    def forward(self, meshes: Tensor) -> Tensor:
        by_vertex = self.standardise(meshes).transpose(0, 1).contiguous()
        logits: Tensor = self.head(self.blocks(by_vertex).transpose(0, 1))
        return logits


class SpiralNet(Network):
    """The sides share one branch where their vertices correspond, which FIRST's do not."""

    def __init__(self, architecture: Architecture, inputs: Inputs) -> None:
        super().__init__(architecture, inputs)
        sides, vertices, _ = inputs.shape
        count = 1 if inputs.mirrored else sides
        self.branches: Any = nn.ModuleList(Branch(architecture, vertices) for _ in range(count))

    def adapt(self, batches: Iterable[Tensor], faces: Sequence[Any]) -> None:
        parts = torch.cat(list(batches)).chunk(len(self.branches), 1)
        for branch, meshes, own in zip(self.branches, parts, faces, strict=False):
            branch.standardise.fit(meshes.split(100))
            branch.take_topology(own)

    def read(self, inputs: Tensor, anchor: Tensor | None) -> Tensor:
        parts = zip(self.branches, inputs.chunk(len(self.branches), 1), strict=True)
        return torch.cat([branch(meshes.flatten(0, 1)) for branch, meshes in parts], 1)
