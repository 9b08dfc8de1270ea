"""Bringing the description of a model that an earlier release stored up to today's format."""

from typing import Any

from HippoADLib.catalogue.choices import MAX_FOLDS


def migrated(stored: dict[str, Any]) -> dict[str, Any]:
    return _from_format_1(stored) if stored["format"] == 1 else stored


def _from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    """The first files of that format lack these fields. Its roster also has hashes of IDs."""
    network, recipe = stored["network"], stored["recipe"]
    sizes = {"dense": [], "dropout": 0.0, "groups": [], "placed": False, "halved_above": 0}
    sizes |= {"patches_above": 0, "linear_path": False}  # which came with format 2
    return {
        "covariates": {},
        "fold_calibrations": [[1.0, 0.0] for _ in range(min(network["folds"], MAX_FOLDS))],
        "reference": [],
        **stored,
        "roster": stored.get("roster", {"salt": "", "hashes": []}) | {"holds_ids": True},
        "format": 2,
        "network": sizes | network,
        "recipe": recipe | {"box": {"voxel_mm": 1.0} | recipe["box"], "segmenter": 1},
    }
