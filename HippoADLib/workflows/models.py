"""`hippoad models`."""

from typing import Any

from HippoADLib.learning.model_file import bundled_models, describe, load_model


def models() -> list[dict[str, Any]]:
    """The card, recipe and measured performance of each bundled model."""
    return [describe(load_model(name)) for name in bundled_models()]
