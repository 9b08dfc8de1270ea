"""The models that the panels offer: the bundled ones, and those that the user has added."""

import json
from pathlib import Path

import slicer

from HippoADLib import resources
from HippoADLib.errors import HippoADError, reading
from HippoADLib.results import wording
from HippoADLib.results.card import labelled_name
from HippoADLib.results.model_header import model_path, read_header

_SETTING = "HippoAD/Models"


def known_models() -> dict[str, tuple[str, str]]:
    """Each one's name and card, by what `--model` takes. A file that is away is passed over."""
    found = {}
    # The age comes last, where a scan that it cannot read still gets the other scores.
    for key in (resources.DEFAULT_MODEL, *_own(), resources.AGE_MODEL):
        try:
            found[key] = _described(model_path(key))
        except HippoADError:
            continue
    return found


def add_model(path: Path) -> str:
    """Returns its key. Raises `UnreadableError` if it is no model."""
    _described(path)
    key = str(path.absolute())
    _store([*(other for other in _own() if other != key), key])
    return key


def forget_model(key: str) -> None:
    _store([other for other in _own() if other != key])


def _described(path: Path) -> tuple[str, str]:
    header = read_header(path)
    with reading(path, AttributeError, LookupError, TypeError):
        return labelled_name(header), " ".join(wording.model_sentences(header))


def _own() -> list[str]:

    stored = slicer.app.userSettings().value(_SETTING) or ""
    return list(json.loads(stored or "[]"))


def _store(keys: list[str]) -> None:
    slicer.app.userSettings().setValue(_SETTING, json.dumps(keys))
