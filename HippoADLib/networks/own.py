"""A user's own network, named as package.module:Class."""

import inspect
import math
import sys
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

import torch
from torch import Tensor, nn

from HippoADLib.errors import HippoADError, UsageError
from HippoADLib.networks.architecture import Architecture
from HippoADLib.networks.base import Inputs, Network


class OwnNetwork(Network):
    """The user's module reads one side at a time: (batch, 1, x, y, z) or (batch, points, 3)."""

    def __init__(self, architecture: Architecture, inputs: Inputs) -> None:
        super().__init__(architecture, inputs)
        side, name = inputs.shape[1:], architecture.name
        self._shape = (1, *side) if len(side) == 3 else side
        kind, trial = import_network(name), torch.rand(2, *self._shape)
        try:
            self.module = kind(self._shape) if _takes_shape(kind) else kind()
            with torch.no_grad():  # which also gives lazy layers their sizes
                found = tuple(self.module.eval()(trial).shape)
        except Exception as error:  # the user's code can raise anything
            raise HippoADError(
                f"{name} failed on inputs of {tuple(trial.shape)}: {error!r}",
                "Mend it, or name the representations that it reads with --representation",
            ) from error
        if math.prod(found) != len(trial) or not list(self.module.parameters()):
            raise HippoADError(
                f"{name} has no weights, or gave {found} for a batch of {len(trial)}",
                "Let it learn, and return one number for each input",
            )

    def read(self, inputs: Tensor, anchor: Tensor | None) -> Tensor:
        logits: Tensor = self.module(inputs.reshape(-1, *self._shape))
        return logits


def import_network(name: str) -> type[nn.Module]:
    """The current folder is searched last, which the `hippoad` script would not do by itself."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        found = resolve_name(name)
    except Exception as error:  # the user's code can raise anything
        remedy = "Install its package, or run in the folder that holds it"
        raise UsageError(f"{name} cannot be imported: {error!r}", remedy) from error
    if not (isinstance(found, type) and issubclass(found, nn.Module)):
        raise UsageError(f"{name} is no subclass of torch.nn.Module", "Name one that is")
    return found


def source_files(name: str) -> list[Path]:
    """Those of the whole package that holds it, since an edit to any may change it."""
    import_network(name)
    top = import_module(name.partition(":")[0].partition(".")[0])
    if folders := getattr(top, "__path__", None):
        return sorted(path for folder in folders for path in Path(folder).rglob("*.py"))
    return [Path(file)] if (file := getattr(top, "__file__", None)) else []


def _takes_shape(kind: type[nn.Module]) -> bool:
    """Its first argument is the shape if it has that name, or has no default."""
    first = next(iter(inspect.signature(kind).parameters.values()), None)
    if first is None or first.kind in (first.VAR_POSITIONAL, first.VAR_KEYWORD):
        return False
    return first.name == "shape" or first.default is first.empty
