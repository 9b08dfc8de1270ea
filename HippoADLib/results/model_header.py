"""A model file's description, read without its weights, so that Slicer can show its card."""

import json
from pathlib import Path
from typing import Any

from HippoADLib import resources
from HippoADLib.errors import UnreadableError, reading

FORMAT = 1
SUFFIX = ".hippoad"
# The paper's largest network, in five folds, takes 35 MB.
MAX_MODEL_BYTES = 500 * 2**20
MAX_HEADER_BYTES = 20 * 2**20


def bundled_models() -> dict[str, Path]:
    return {path.stem: path for path in sorted(resources.MODELS.glob(f"*{SUFFIX}"))}


def model_path(name_or_path: str | Path) -> Path:
    return bundled_models().get(str(name_or_path), Path(name_or_path).absolute())


def read_header(path: Path) -> dict[str, Any]:
    """A safetensors file starts with the length of its JSON header, in eight bytes."""
    with reading(path, ValueError, LookupError, TypeError), path.open("rb") as file:
        if path.stat().st_size > MAX_MODEL_BYTES:
            raise UnreadableError(
                f"a model holds {MAX_MODEL_BYTES >> 20} MB at most", "Name a .hippoad file", path
            )
        length = min(int.from_bytes(file.read(8), "little"), MAX_HEADER_BYTES)
        stored: dict[str, Any] = json.loads(
            json.loads(file.read(length))["__metadata__"]["hippoad"]
        )
        if stored["format"] > FORMAT:
            raise UnreadableError("the model is from a newer HippoAD", "Update HippoAD", path)
    return stored
