"""Handing a model to workers. Only a process that loads one imports torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from HippoADLib.errors import UnreadableError, reading
from HippoADLib.results import files
from HippoADLib.results.model_header import check_network, model_path, read_header, verify_checksum

if TYPE_CHECKING:
    from HippoADLib.learning.model import Model


@dataclass(frozen=True)
class ModelFile:
    """A model as it was when a run began. Each process reads it once.

    `networks` are the user's own, which it may import.
    """

    path: Path
    digest: str
    covariates: tuple[str, ...]
    networks: tuple[str, ...] = ()

    @classmethod
    def of(cls, name_or_path: str | Path, networks: Sequence[str] = ()) -> "ModelFile":
        path = model_path(name_or_path)
        verify_checksum(path)
        header = read_header(path)
        check_network(header, networks, path)
        with reading(path):
            return cls(path, files.digest(path), tuple(header["covariates"]), tuple(networks))

    @property
    def header(self) -> dict[str, Any]:
        return read_header(self.path)

    def load(self, device: str = "cpu") -> "Model":
        return _loaded(self, device)


@lru_cache(16)
def _loaded(file: ModelFile, device: str) -> "Model":
    from HippoADLib.learning.model_file import load_model
    from HippoADLib.networks.fast_paths import fold_batch_norms

    model = load_model(file.path, device, file.networks)
    if files.digest(file.path) != file.digest:
        raise UnreadableError("the model changed during the run", "Run it again", file.path)
    if model.architecture.name not in file.networks:
        fold_batch_norms(model.ensemble)
    return model
