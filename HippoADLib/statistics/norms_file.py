"""The file of norms: safetensors with JSON metadata, like a model's."""

import json
from functools import lru_cache
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load, save

from HippoADLib.errors import UnreadableError, reading
from HippoADLib.results.model_header import checksum, weights_in
from HippoADLib.statistics.norms import LinearNorm, Norms

FORMAT = 1
# They take a quarter of a megabyte, however many the controls.
MAX_BYTES = 20 * 2**20
_KEY, _SURFACE = "hippoad-norms", "surface"


def norms_bytes(norms: Norms) -> bytes:
    arrays = {"covariance": norms.covariance, "mean_shapes": norms.mean_shapes}
    for name, norm in {**norms.measurements, _SURFACE: norms.surface}.items():
        arrays |= {f"{name}.coefficients": norm.coefficients, f"{name}.sd": norm.sd}
    tensors = {name: np.array(array, np.float32, order="C") for name, array in arrays.items()}
    stored = {"format": FORMAT, "card": norms.card}
    stored["checksum"] = checksum(stored, weights_in(save(tensors)))
    return save(tensors, {_KEY: json.dumps(stored)})


def load_norms(path: Path) -> Norms:
    with reading(path):
        if path.stat().st_size > MAX_BYTES:
            raise _not_norms(path)
        return _parsed(path, path.read_bytes())


@lru_cache(4)
def _parsed(path: Path, content: bytes) -> Norms:
    with reading(path, SafetensorError, ValueError):
        with safe_open(path, "np") as opened:
            stored = json.loads((opened.metadata() or {}).get(_KEY, "{}"))
        arrays = {name: array.astype(float) for name, array in load(content).items()}
    if "format" not in stored:
        raise _not_norms(path)
    if stored["format"] != FORMAT:
        raise UnreadableError("the norms are from a newer HippoAD", "Update HippoAD", path)
    if stored.get("checksum") != checksum(stored, weights_in(content)):
        cause = "the norms are damaged: they do not match their checksum"
        raise UnreadableError(cause, "Copy them again", path)
    names = [name.removesuffix(".sd") for name in arrays if name.endswith(".sd")]
    models = {n: LinearNorm(arrays[f"{n}.coefficients"], arrays[f"{n}.sd"]) for n in names}
    surface = models.pop(_SURFACE)
    return Norms(stored["card"], arrays["covariance"], models, surface, arrays["mean_shapes"])


def _not_norms(path: Path) -> UnreadableError:
    return UnreadableError("not a file of norms", "Name the one that hippoad norms wrote", path)
