"""A cohort's inputs to one network, in memory if they are few and read by the batch if not."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.numpy import load_file
from torch import Tensor

from HippoADLib.errors import reading

IN_MEMORY_BYTES = 200 * 2**20


class InputFiles:
    """Like a tensor of all the inputs, as far as taking a batch goes."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = paths

    def __getitem__(self, indices: Tensor) -> Tensor:
        inputs = []
        for index in indices.tolist():
            with reading(self._paths[index], SafetensorError):
                inputs.append(load_file(self._paths[index])["input"])
        return torch.from_numpy(np.stack(inputs))


def open_inputs(paths: Sequence[Path]) -> Tensor | InputFiles:
    files = InputFiles(paths)
    few = paths[0].stat().st_size * len(paths) <= IN_MEMORY_BYTES
    return files[torch.arange(len(paths))] if few else files


@dataclass(frozen=True, eq=False)
class Samples:
    """`covariates` and `targets` are (scans, columns)."""

    inputs: Tensor | InputFiles
    covariates: Tensor
    targets: Tensor

    def batches(self, indices: Tensor, size: int, device: str) -> Iterator[list[Tensor]]:
        """Inputs, covariates and targets, in batches of about `size`: none is a lone leftover."""
        for batch in indices.tensor_split(max(1, round(len(indices) / size))):
            yield [part[batch].to(device) for part in (self.inputs, self.covariates, self.targets)]
