"""The models that the panels offer: the bundled ones, and those that the user has added."""

import json
from pathlib import Path

import slicer

from HippoADLib.errors import HippoADError, reading
from HippoADLib.results import wording
from HippoADLib.results.card import labelled_name
from HippoADLib.results.model_header import bundled_models, model_path, read_header

_SETTING = "HippoAD/Models"


def known_models() -> dict[str, tuple[str, str]]:
    """Each one's name and card, by what `--model` takes. A file that is away is passed over."""
    found = {}
    for key in (*bundled_models(), *_own()):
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
