"""`hippoad models`."""

from typing import Any

from HippoADLib.results.model_header import bundled_models, read_header


def models() -> list[dict[str, Any]]:
    """The card, recipe and measured performance of each bundled model."""
    return [read_header(path) for path in bundled_models().values()]
