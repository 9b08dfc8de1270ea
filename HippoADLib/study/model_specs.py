"""From a plan to the models of a study: each one's recipe, network and settings."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from HippoADLib.catalogue.representations import REPRESENTATIONS, SPATIAL, VOLUME, is_own_network
from HippoADLib.catalogue.tasks import TASKS
from HippoADLib.cohort.columns import standard_name
from HippoADLib.cohort.entry import Entry
from HippoADLib.errors import HippoADError, UsageError
from HippoADLib.execution.listener import Listener
from HippoADLib.imaging.conforming import conform
from HippoADLib.imaging.image import Grid
from HippoADLib.imaging.preprocessing import scanned_part
from HippoADLib.imaging.reading import read_scan
from HippoADLib.imaging.template import to_left
from HippoADLib.learning.model import Model
from HippoADLib.learning.presets import PRESETS, Settings
from HippoADLib.networks.architecture import Architecture
from HippoADLib.networks.own import import_network
from HippoADLib.quality.check import Finding
from HippoADLib.representations.narrowing import narrowed, size_of
from HippoADLib.representations.recipe import Recipe
from HippoADLib.study.plan import Plan
from HippoADLib.surfaces.template_mesh import load_template_mesh

# The box is narrowed by so many scans, spread evenly over the cohort.
SURVEYED_SCANS = 16
# One weight settles in a few hundred steps, but not at a deep network's pace.
LINEAR_RATE = 4e-3
# The share of the usual rate for a network that knows its task already, as for the bundled model.
FINE_TUNING_RATE = 0.1


@dataclass(frozen=True)
class ModelSpec:
    """`name` is the representation's, with each further choice that is not the first."""

    name: str
    recipe: Recipe
    architecture: Architecture
    settings: Settings
    large: bool


def model_specs(
    plan: Plan, entries: Sequence[Entry], listener: Listener, start: Model | None = None
) -> list[ModelSpec]:
    """`start` is the model to fine-tune, whose recipe and network are kept."""
    preset = PRESETS[plan.preset]
    if start:
        plan = _fine_tuning_plan(plan, start)
    recipe = replace(preset.recipe, sides=plan.sides or preset.recipe.sides)
    recipe = replace(recipe, segmenter=entries[0].segmenter)
    views = _aligned_views(entries)
    box = plan.box or (narrowed(recipe.box, views, recipe.sides) if views else recipe.box)
    if box != recipe.box and not plan.box:
        listener.note(f"The box is narrowed to the {size_of(box)} that the images cover.")

    specs = [
        spec
        for name in _representations(plan, _hold_surfaces(views, recipe), listener)
        for spec in _variants(replace(recipe, representation=name, box=box), plan, start)
    ]
    if len({spec.name.casefold() for spec in specs}) < len(specs):
        raise UsageError("two networks have the same name", "Rename your class")
    return specs


def _variants(recipe: Recipe, plan: Plan, start: Model | None) -> Iterator[ModelSpec]:
    """One representation with each network, augmentation and surface that applies to it."""
    preset, name = PRESETS[plan.preset], recipe.representation
    kind, usual = REPRESENTATIONS[name], preset.settings
    if name == VOLUME:  # the yardstick does not depend on what the networks are given
        settings = replace(PRESETS["compact"].settings, augmentation="none", rate=LINEAR_RATE)
        settings = replace(settings, weighted_classes=usual.weighted_classes)
        yield ModelSpec(name, recipe, preset.architectures["linear"], settings, False)
        return

    settings = replace(usual, epochs=plan.epochs or usual.epochs, rate=plan.rate or usual.rate)
    if not TASKS[plan.task].stops_early:
        settings = replace(settings, patience=None)
    bundled = [n for n in plan.networks if n in kind.networks] or kind.networks[:1]
    networks = [preset.architecture(network, recipe, plan.task) for network in bundled]
    networks += [Architecture(network) for network in plan.networks if _reads(network, name)]
    augmentations = (plan.augmentations or [usual.augmentation]) if kind.is_image else ["none"]
    surfaces = plan.surfaces if name == "pointcloud" and plan.surfaces else [recipe.surface]
    if start:
        recipe = replace(start.recipe, segmenter=recipe.segmenter)
        networks, surfaces = [start.architecture], [recipe.surface]
    # On a mask, a ridge regression is far behind the network, and would only hold it back.
    linear_path = preset.linear_path and name == "roi" and not TASKS[plan.task].groups
    networks = [
        replace(each, linear_path=linear_path and not is_own_network(each.name))
        for each in networks
    ]
    choices: Any = map(dict.fromkeys, (networks, augmentations, surfaces))
    for network, augmentation, surface in product(*choices):
        endings = [network.name.rpartition(":")[2]] if network != networks[0] else []
        if augmentation != augmentations[0]:
            endings.append(f"augmentation-{augmentation}")
        if surface != surfaces[0]:
            endings.append(surface)
        yield ModelSpec(
            "-".join([name, *endings]),
            replace(recipe, surface=surface),
            network,
            replace(settings, augmentation=augmentation),
            network.name in preset.large,
        )


def _reads(network: str, representation: str) -> bool:
    """A user's class may list the `representations` that it reads."""
    if not is_own_network(network):
        return False
    return representation in getattr(import_network(network), "representations", SPATIAL)


def _fine_tuning_plan(plan: Plan, start: Model) -> Plan:
    name, sides = start.recipe.representation, start.recipe.sides
    if name == VOLUME:
        raise UsageError("a volume model has nothing to fine-tune", "Name another model")
    if (
        set(plan.representations) - {"all", name, VOLUME}
        or set(plan.networks) - {start.architecture.name}
        or set(plan.surfaces) - {start.recipe.surface}
        or plan.sides not in ((), sides)
    ):
        raise UsageError(
            f"the model to fine-tune is {start.architecture.name} on the {name}, "
            f"{' and '.join(sides)}",
            "Leave out --representation, --network, --surface and --sides",
        )
    same = (start.task, start.target.get("name", "")) == (plan.task, standard_name(plan.target))
    rate = PRESETS[plan.preset].settings.rate * (FINE_TUNING_RATE if same else 1)
    return replace(plan, representations=[name], sides=sides, rate=plan.rate or rate)


def _representations(plan: Plan, surfaces: bool, listener: Listener) -> list[str]:
    asked = [n for name in plan.representations for n in (SPATIAL if name == "all" else [name])]
    names = list(dict.fromkeys([*asked, VOLUME]))
    shapes = [name for name in names if REPRESENTATIONS[name].points]
    if shapes and not surfaces:
        cause = (
            f"The images hold only part of the hippocampus, so there is no {' or '.join(shapes)}"
        )
        if set(shapes) & set(plan.representations):
            raise HippoADError(cause, "Choose among mask, texture and roi")
        listener.note(f"{cause}.")
    return [name for name in names if surfaces or name not in shapes]


def _aligned_views(entries: Sequence[Entry]) -> list[Grid]:
    aligned = [entry for entry in entries if entry.aligned]
    views = []
    for entry in aligned[:: max(1, len(aligned) // SURVEYED_SCANS)]:
        with suppress(HippoADError):  # it is refused in its turn
            views.append(
                scanned_part(conform(read_scan(entry.image, entry.axes, entry.series).image))
            )
    return views if 2 * len(aligned) > len(entries) else []


def _hold_surfaces(views: Sequence[Grid], recipe: Recipe) -> bool:
    mesh = load_template_mesh().coarse
    shares = [
        min(view.contains(mesh.moved(to_left(side)).vertices).mean() for side in recipe.sides)
        for view in views
    ]
    return 2 * sum(Finding("coverage", share).passed for share in shares) >= len(shares)
