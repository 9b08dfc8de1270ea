"""A cohort's prepared scans as torch datasets, for a user's own training loop."""

from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.utils.data import Dataset

from HippoADLib.catalogue.representations import REPRESENTATIONS
from HippoADLib.errors import HippoADError
from HippoADLib.study.participants import Participants


class CohortDataset(Dataset[tuple[Tensor, Tensor]]):
    """Each item is a scan's input (sides, ...) and its target (columns,), read when asked for.

    Scans of one person share a number in `people`, and belong in the same part of any split.
    """

    def __init__(self, group: Participants) -> None:
        self.recipe = group.scans[0].inputs[0].recipe
        self.ids = [scan.member.entry.name for scan in group.scans]
        self.people = np.asarray(group.people)
        self.targets = torch.tensor(group.targets, dtype=torch.float32)
        self.covariates = [dict(scan.member.entry.values) for scan in group.scans]
        self.left_out = {each["id"]: each["reason"] for each in group.left_out()}
        self._files = [scan.inputs[0].file for scan in group.scans]

    def __len__(self) -> int:
        return len(self._files)

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        return load_file(self._files[index])["input"], self.targets[index]

    def graphs(self) -> list[Any]:
        """A torch-geometric `Data` for each scan, with `pos`, `y`, and each point's `side`.

        A mesh also has `face` and `edge_index`, in which the sides are not joined.
        """
        if not REPRESENTATIONS[self.recipe.representation].points:
            raise HippoADError("only shapes are graphs", "Ask for the mesh or the pointcloud")
        try:
            from torch_geometric.data import Data
            from torch_geometric.transforms import FaceToEdge
        except ImportError as error:
            remedy = 'Install it with: pip install "hippoad[graphs]"'
            raise HippoADError("graphs need torch-geometric", remedy) from error

        graphs = []
        for file, target in zip(self._files, self.targets, strict=True):
            arrays = load_file(file)
            points, faces = arrays["input"], arrays["faces"].long()
            side = torch.arange(len(points)).repeat_interleave(points.shape[1])
            graph = Data(pos=points.flatten(0, 1), side=side, y=target[None])
            if len(faces):
                graph.face = self._faces(faces, points.shape[1])
                graph = FaceToEdge(remove_faces=False)(graph)
            graphs.append(graph)
        return graphs

    def _faces(self, faces: Tensor, vertices: int) -> Tensor:
        """(3, all faces). Mirroring has turned the right side's inside out."""
        outwards = [
            (own.flip(1) if side == "right" else own) + number * vertices
            for number, (side, own) in enumerate(zip(self.recipe.sides, faces, strict=True))
        ]
        return torch.cat(outwards).T.contiguous()
