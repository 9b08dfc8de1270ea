"""The .hippoad file: safetensors with JSON metadata. Opening one runs no code from it."""

import json
import math
from collections.abc import Collection, Mapping
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save

from HippoADLib.catalogue.choices import MAX_FOLDS, MAX_POINTS
from HippoADLib.catalogue.representations import REPRESENTATIONS, is_own_network
from HippoADLib.catalogue.segmenters import NEWEST_SEGMENTER
from HippoADLib.cohort.variables import Domain, Value, encoded_all
from HippoADLib.errors import UnreadableError, damaged, reading
from HippoADLib.imaging.template import SIDES
from HippoADLib.learning.model import Ensemble, Model, inputs_for
from HippoADLib.learning.roster import Roster
from HippoADLib.learning.tasks import THRESHOLD
from HippoADLib.networks.architecture import Architecture
from HippoADLib.networks.band import lies_in
from HippoADLib.networks.building import build_network
from HippoADLib.representations.recipe import Recipe
from HippoADLib.results.card import Card
from HippoADLib.results.model_header import (
    FORMAT,
    check_network,
    checksum,
    model_path,
    read_header,
    verify_checksum,
    weights_in,
)

# Eight times the paper's box, and far more layers than either preset has.
MAX_BOX_VOXELS = 128**3
MAX_LAYERS = 16
MAX_CHANNELS = 4096


def describe(model: Model) -> dict[str, Any]:
    """The model without its weights, as its file and every result hold it."""
    described = {
        **asdict(model.card),
        "task": model.task,
        "threshold": THRESHOLD,
        "calibration": model.calibration,
        "covariates": dict(model.covariates),
        "performance": model.performance,
        "recipe": model.recipe.as_json(),
        "network": {**asdict(model.architecture), "folds": len(model.ensemble.folds)},
    }
    return described | {"target": model.target} if model.target else described


def model_bytes(model: Model) -> bytes:
    stored = {
        "format": FORMAT,
        **describe(model),
        "fold_calibrations": model.ensemble.calibrations,
        "reference": model.reference,
        "roster": {"salt": model.roster.salt, "hashes": sorted(model.roster.hashes)},
    }
    weights = {**model.ensemble.state_dict(), "baseline": torch.from_numpy(model.baseline)}
    tensors = {name: tensor.contiguous().clone() for name, tensor in weights.items()}
    stored["checksum"] = checksum(stored, weights_in(save(tensors)))
    return save(tensors, {"hippoad": json.dumps(stored)})


def load_model(
    name_or_path: str | Path, device: str = "cpu", networks: Collection[str] = ()
) -> Model:
    """A bundled model by its name, or any by its path. `networks` are those it may import."""
    path = model_path(name_or_path)
    verify_checksum(path)
    header = read_header(path)
    check_network(header, networks, path)
    model = _model(header, path)
    if not math.isfinite(model.predict(model.baseline, _someone(model.covariates))["score"]):
        raise UnreadableError("the model gives no number", "Train or copy it again", path)
    model.ensemble.to(device)
    return model


def _model(stored: dict[str, Any], path: Path) -> Model:
    with reading(path, SafetensorError):
        tensors = load(path.read_bytes())
    # These take the description apart, so a field that is absent or of another type is damage.
    with reading(path, LookupError, TypeError, ValueError):
        recipe = Recipe.from_json(stored["recipe"])
        architecture, folds = Architecture.from_json(stored["network"]), stored["network"]["folds"]
        baseline, (slope, intercept) = tensors.pop("baseline").numpy(), stored["calibration"]
        roster = Roster(**stored["roster"] | {"hashes": frozenset(stored["roster"]["hashes"])})
        covariates = encoded_all(_someone(stored["covariates"]), stored["covariates"])
        sound = _is_sound(recipe, architecture, folds, baseline.shape)
        if recipe.segmenter > NEWEST_SEGMENTER:
            raise UnreadableError("the model needs a newer segmenter", "Update HippoAD", path)
    if not (sound and all(tensor.isfinite().all() for tensor in tensors.values())):
        raise damaged(path)

    inputs = inputs_for(recipe, baseline.shape, len(covariates))
    # Ours take no memory, whatever sizes the metadata claims. A user's takes no sizes from it.
    with nullcontext() if is_own_network(architecture.name) else torch.device("meta"):
        networks = [build_network(architecture, inputs) for _ in range(folds)]
    ensemble = Ensemble(networks, stored["fold_calibrations"])
    with reading(path, RuntimeError):  # the weights are not of the sizes that were described
        ensemble.load_state_dict(tensors, assign=True)
    ensemble.requires_grad_(False)  # which assigning undoes in torch 2.2
    return Model(
        stored["task"],
        recipe,
        architecture,
        ensemble,
        (slope, intercept),
        baseline,
        Card(**{name: stored[name] for name in Card.__annotations__}),
        stored["performance"],
        stored["covariates"],
        stored["reference"],
        roster,
        stored.get("target", {}),
    )


def _someone(covariates: Mapping[str, Domain]) -> dict[str, Value]:
    return {name: domain[0] for name, domain in covariates.items()}


def _is_sound(recipe: Recipe, network: Architecture, folds: int, shape: tuple[int, ...]) -> bool:
    kind, sizes = REPRESENTATIONS[recipe.representation], (*network.widths, *network.dense)
    return (
        (network.name in kind.networks or is_own_network(network.name))
        and recipe.segmenter >= 1
        and 0 < folds <= MAX_FOLDS
        and len(sizes) + len(network.groups) <= MAX_LAYERS
        and all(0 < size <= MAX_CHANNELS for size in sizes)
        and all(count * size <= MAX_POINTS * 8 for count, _, size in network.groups)
        and 0 < math.prod(recipe.box.shape) <= MAX_BOX_VOXELS
        and (not network.band or lies_in(network.band, recipe.box.shape))
        and 0 < recipe.point_count <= MAX_POINTS
        and recipe.sides in (SIDES, SIDES[:1], SIDES[1:])
        and shape[0] == len(recipe.sides)
        and (not kind.is_image or shape[1:] == recipe.box.shape)
    )
