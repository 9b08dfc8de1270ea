"""Keys that change with anything that could change an answer: values, code and libraries."""

import hashlib
import json
from functools import cache
from importlib import metadata
from pathlib import Path

import HippoADLib
from HippoADLib import resources
from HippoADLib.results import files

_LIBRARIES = ("numpy", "scipy", "nibabel", "torch", "SimpleITK")


def key_of(*parts: object) -> str:
    """Of values whose `repr` says all about them."""
    return hashlib.sha256(json.dumps(parts, default=repr, sort_keys=True).encode()).hexdigest()[:32]


@cache
def code_key() -> str:
    """Of every source file and resource, so that no list of them can go out of date.

    Models and norms are left out: the run that uses one hashes it.
    """
    sources = Path(HippoADLib.__file__).parent.rglob("*.py")
    chosen = (resources.MODELS, resources.NORMS.parent)
    bundled = (path for path in resources.ROOT.rglob("[!.]*.*") if path.parent not in chosen)
    return key_of(sorted(map(files.digest, (*sources, *bundled))), versions())


@cache
def versions() -> dict[str, str]:
    own = {"hippoad": HippoADLib.__version__}
    return own | {name: metadata.version(name) for name in _LIBRARIES}
