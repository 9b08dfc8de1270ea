"""A model file's description, read without its weights, so that Slicer can show its card.

A safetensors file is the length of its JSON header in eight bytes, that header, and the weights.
"""

import hashlib
import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, BinaryIO

from HippoADLib import resources
from HippoADLib.catalogue.representations import is_own_network
from HippoADLib.catalogue.tasks import TASKS
from HippoADLib.errors import HippoADError, UnreadableError, damaged, reading
from HippoADLib.results.model_migrations import migrated

FORMAT = 2
SUFFIX = ".hippoad"
# The paper's largest network, in five folds, takes 35 MB.
MAX_MODEL_BYTES = 500 * 2**20
MAX_HEADER_BYTES = 20 * 2**20
_FIELD_TYPES: dict[str, type] = {
    **dict.fromkeys(("name", "description", "population", "credit", "limits", "task"), str),
    **dict.fromkeys(("performance", "recipe", "network", "covariates", "roster"), dict),
    **dict.fromkeys(("calibration", "fold_calibrations", "reference"), list),
    "simulated": bool,
}
_TARGET_FIELDS = {"name", "unit", "range", "trend", "gap_sd"}


def bundled_models() -> dict[str, Path]:
    return {name: resources.MODELS / f"{name}{SUFFIX}" for name in resources.DEFAULT_MODELS}


def model_path(name_or_path: str | Path) -> Path:
    return bundled_models().get(str(name_or_path), Path(name_or_path).absolute())


def read_header(path: Path) -> dict[str, Any]:
    """In today's format, whichever the file has."""
    with reading(path), path.open("rb") as file:
        stored = _description(file, path)
    # A description that lacks what its format promises is damaged.
    with reading(path, LookupError, TypeError):
        header = migrated(stored)
    if not (
        all(isinstance(header.get(name), kind) for name, kind in _FIELD_TYPES.items())
        and header["task"] in TASKS
        and "method" in header["performance"]
        and (TASKS[header["task"]].groups or set(header.get("target", ())) >= _TARGET_FIELDS)
    ):
        raise damaged(path)
    return header


def check_network(header: Mapping[str, Any], trusted: Collection[str], path: Path) -> None:
    """A model file alone never causes an import: the user must name its network too."""
    name = str(header["network"].get("name"))
    if is_own_network(name) and name not in trusted:
        raise HippoADError(
            f"the model needs the code of {name}, which HippoAD does not import unasked",
            f"If you trust that code, add --network {name}",
            path,
        )


def verify_checksum(path: Path) -> None:
    """Format 1 has none."""
    with reading(path), path.open("rb") as file:
        stored, weights = _description(file, path), file.read()
    if stored["format"] > 1 and stored.get("checksum") != checksum(stored, weights):
        cause = "the model is damaged: it does not match its checksum"
        raise UnreadableError(cause, "Copy it again", path)


def checksum(description: Mapping[str, Any], weights: bytes) -> str:
    content = {name: value for name, value in description.items() if name != "checksum"}
    return hashlib.sha256(json.dumps(content).encode() + weights).hexdigest()


def weights_in(content: bytes) -> bytes:
    return content[8 + int.from_bytes(content[:8], "little") :]


def _description(file: BinaryIO, path: Path) -> dict[str, Any]:
    """It leaves the file at its weights."""
    if path.stat().st_size > MAX_MODEL_BYTES:
        raise UnreadableError(
            f"a model holds {MAX_MODEL_BYTES >> 20} MB at most", "Name a .hippoad file", path
        )
    text = file.read(min(int.from_bytes(file.read(8), "little"), MAX_HEADER_BYTES))
    with reading(path, ValueError, LookupError, TypeError, RecursionError):
        stored: dict[str, Any] = json.loads(json.loads(text)["__metadata__"]["hippoad"])
        newer = stored["format"] > FORMAT
    if newer:
        raise UnreadableError("the model is from a newer HippoAD", "Update HippoAD", path)
    return stored
