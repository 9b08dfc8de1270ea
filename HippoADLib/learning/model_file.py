"""The .hippoad file: safetensors with JSON metadata. Opening one runs no code from it."""

import json
import math
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from HippoADLib.catalogue.choices import MAX_FOLDS
from HippoADLib.catalogue.representations import REPRESENTATIONS
from HippoADLib.catalogue.tasks import TASKS
from HippoADLib.errors import UnreadableError, reading
from HippoADLib.imaging.template import SIDES
from HippoADLib.learning.model import Ensemble, Model, inputs_for
from HippoADLib.learning.roster import Roster
from HippoADLib.learning.tasks import THRESHOLD
from HippoADLib.networks.architecture import Architecture
from HippoADLib.networks.building import build_network
from HippoADLib.representations.recipe import Recipe
from HippoADLib.results import wording
from HippoADLib.results.card import Card
from HippoADLib.results.model_header import FORMAT, model_path, read_header

# Eight times the paper's box, and far more layers and points than either preset has.
MAX_BOX_VOXELS = 128**3
MAX_LAYERS, MAX_POINTS = 16, 16_384
MAX_CHANNELS = 4096


def describe(model: Model) -> dict[str, Any]:
    """The model without its weights, as its file and every result hold it."""
    return {
        **asdict(model.card),
        "task": model.task,
        "threshold": THRESHOLD,
        "calibration": model.calibration,
        "covariates": dict(model.covariates),
        "performance": model.performance,
        "recipe": model.recipe.as_json(),
        "network": {**asdict(model.architecture), "folds": len(model.ensemble.folds)},
    }


def model_bytes(model: Model) -> bytes:
    stored = {
        "format": FORMAT,
        **describe(model),
        "fold_calibrations": model.ensemble.lines,
        "reference": model.reference,
        "roster": {"salt": model.roster.salt, "hashes": sorted(model.roster.hashes)},
    }
    tensors = {**model.ensemble.state_dict(), "baseline": torch.from_numpy(model.baseline)}
    return save(
        {name: t.contiguous() for name, t in tensors.items()}, {"hippoad": json.dumps(stored)}
    )


def load_model(name_or_path: str | Path, device: str = "cpu") -> Model:
    """A bundled model by its name, or any model by its path."""
    path = model_path(name_or_path)
    stored = read_header(path)
    with reading(
        path,
        SafetensorError,
        AttributeError,
        ArithmeticError,
        LookupError,
        RuntimeError,
        TypeError,
        ValueError,
    ):
        with safe_open(path, "pt") as file:
            model = _model(stored, {name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118
        wording.model_sentences(describe(model))
        middle = {name: (low + high) / 2 for name, (low, high) in model.covariates.items()}
        if not math.isfinite(model.predict(model.baseline, middle)["score"]):
            raise UnreadableError("the model gives no number", "Train or copy it again", path)
    model.ensemble.to(device)
    return model


def _model(stored: dict[str, Any], tensors: dict[str, torch.Tensor]) -> Model:
    recipe, architecture = (
        Recipe.from_json(stored["recipe"]),
        Architecture.from_json(stored["network"]),
    )
    folds, covariates = stored["network"]["folds"], stored.get("covariates", {})
    finite = all(tensor.isfinite().all() for tensor in tensors.values())
    baseline = tensors.pop("baseline").numpy()
    if not (
        finite
        and stored["task"] in TASKS
        and _is_sound(recipe, architecture, folds, baseline.shape)
    ):
        raise ValueError("the metadata does not match the weights")
    inputs = inputs_for(recipe, baseline.shape, len(covariates))
    with torch.device("meta"):  # takes no memory, whatever sizes the metadata claims
        networks = [build_network(architecture, inputs) for _ in range(folds)]
    ensemble = Ensemble(networks, stored.get("fold_calibrations", [(1.0, 0.0)] * folds))
    ensemble.load_state_dict(tensors, assign=True)
    ensemble.requires_grad_(False)  # which assigning undoes in torch 2.2
    slope, intercept = stored["calibration"]
    roster = stored.get("roster", {"salt": "", "hashes": ()})
    return Model(
        stored["task"],
        recipe,
        architecture,
        ensemble,
        (slope, intercept),
        baseline,
        Card(**{name: stored[name] for name in Card.__annotations__}),
        stored["performance"],
        covariates,
        stored.get("reference", []),
        Roster(roster["salt"], frozenset(roster["hashes"])),
    )


def _is_sound(recipe: Recipe, network: Architecture, folds: int, shape: tuple[int, ...]) -> bool:
    kind, sizes = REPRESENTATIONS[recipe.representation], (*network.widths, *network.dense)
    return (
        network.name in kind.networks
        and 0 < folds <= MAX_FOLDS
        and len(sizes) + len(network.groups) <= MAX_LAYERS
        and all(0 < size <= MAX_CHANNELS for size in sizes)
        and all(count * size <= MAX_POINTS * 8 for count, _, size in network.groups)
        and 0 < math.prod(recipe.box.shape) <= MAX_BOX_VOXELS
        and 0 < recipe.point_count <= MAX_POINTS
        and recipe.sides in (SIDES, SIDES[:1], SIDES[1:])
        and shape[0] == len(recipe.sides)
        and (not kind.is_image or shape[1:] == recipe.box.shape)
    )
