"""The .hippoad file: safetensors with JSON metadata. Opening one runs no code from it."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from HippoADLib import resources
from HippoADLib.errors import UnreadableError
from HippoADLib.imaging.reading import reading
from HippoADLib.learning.model import Card, Ensemble, Model
from HippoADLib.learning.tasks import TASKS
from HippoADLib.networks.resnet import Architecture, ResNet
from HippoADLib.representations.catalogue import REPRESENTATIONS
from HippoADLib.representations.recipe import Recipe
from HippoADLib.results.files import write_whole

FORMAT = 1
SUFFIX = ".hippoad"


def describe(model: Model) -> dict[str, Any]:
    """The model without its weights, as its file and every result hold it."""
    return {
        **asdict(model.card),
        "task": model.task,
        "threshold": TASKS[model.task].threshold,
        "calibration": model.calibration,
        "performance": model.performance,
        "recipe": model.recipe.as_json(),
        "network": {
            "name": "resnet",
            **asdict(model.architecture),
            "folds": len(model.ensemble.folds),
        },
    }


def save_model(model: Model, path: Path) -> None:
    tensors = {**model.ensemble.state_dict(), "baseline": torch.from_numpy(model.baseline)}
    metadata = {"hippoad": json.dumps({"format": FORMAT, **describe(model)})}
    write_whole(path, save({name: t.contiguous() for name, t in tensors.items()}, metadata))


def bundled_models() -> dict[str, Path]:
    return {path.stem: path for path in sorted(resources.MODELS.glob(f"*{SUFFIX}"))}


def load_model(name_or_path: str | Path) -> Model:
    """A bundled model by its name, or any model by its path."""
    path = bundled_models().get(str(name_or_path), Path(name_or_path))
    with reading(path, also=(SafetensorError, AttributeError)), safe_open(path, "pt") as file:
        stored = json.loads(file.metadata()["hippoad"])
        if stored["format"] > FORMAT:
            raise UnreadableError("the model is from a newer HippoAD", "Update HippoAD", path)
        return _model(stored, {name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118


def _model(stored: dict[str, Any], tensors: dict[str, torch.Tensor]) -> Model:
    recipe, baseline = Recipe.from_json(stored["recipe"]), tensors.pop("baseline").numpy()
    network, folds = stored["network"], stored["network"]["folds"]
    architecture = Architecture(tuple(network["widths"]), network["activation"])
    known = stored["task"] in TASKS and recipe.representation in REPRESENTATIONS
    sound = all(tensor.isfinite().all() for tensor in tensors.values()) and folds <= len(tensors)
    if not (known and sound and baseline.shape == (len(recipe.sides), *recipe.box.shape)):
        raise ValueError("the metadata does not match the weights")
    with torch.device("meta"):  # takes no memory, whatever sizes the metadata claims
        ensemble = Ensemble([ResNet(architecture) for _ in range(folds)])
    ensemble.load_state_dict(tensors, assign=True)
    ensemble.requires_grad_(False)  # which assigning undoes in torch 2.2
    card = Card(**{name: stored[name] for name in Card.__annotations__})
    slope, intercept = stored["calibration"]
    return Model(
        stored["task"],
        recipe,
        architecture,
        ensemble,
        (slope, intercept),
        baseline,
        card,
        stored["performance"],
    )
