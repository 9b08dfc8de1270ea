"""Where a network runs, and in which precision."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from HippoADLib.errors import HippoADError, out_of_memory


def choose_device(wanted: str) -> str:
    """For "auto", a CUDA GPU if there is one. Apple's lacks some 3D operations."""
    if wanted == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    present: Any = torch.backends.mps if wanted == "mps" else torch.cuda
    if wanted != "cpu" and not present.is_available():
        raise HippoADError(f"torch finds no {wanted} device here", "Use --device cpu")
    return wanted


@contextmanager
def explaining_memory() -> Iterator[None]:
    try:
        yield
    except torch.cuda.OutOfMemoryError as error:
        raise HippoADError(
            "the GPU's memory ran out",
            "Close other programs that use it, or run again with --device cpu or --preset compact",
        ) from error
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, MemoryError) or "allocate" in str(error):
            raise out_of_memory() from error
        raise
