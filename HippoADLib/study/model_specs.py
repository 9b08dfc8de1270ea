"""From a plan to the models of a study: each one's recipe, network and settings."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product

from HippoADLib.catalogue.representations import REPRESENTATIONS, SPATIAL, VOLUME
from HippoADLib.cohort.entry import Entry
from HippoADLib.errors import HippoADError
from HippoADLib.execution.listener import Listener
from HippoADLib.imaging.conforming import conform
from HippoADLib.imaging.image import Grid
from HippoADLib.imaging.preprocessing import scanned_part
from HippoADLib.imaging.reading import read_scan
from HippoADLib.imaging.template import to_left
from HippoADLib.learning.presets import PRESETS, Settings
from HippoADLib.networks.architecture import Architecture
from HippoADLib.quality.check import Finding
from HippoADLib.representations.narrowing import narrowed
from HippoADLib.representations.recipe import Recipe
from HippoADLib.study.plan import Plan
from HippoADLib.surfaces.template_mesh import load_template_mesh

# The box is narrowed by so many scans, spread evenly over the cohort.
SURVEYED_SCANS = 16
# One weight settles in a few hundred steps, but not at a deep network's pace.
LINEAR_RATE = 4e-3


@dataclass(frozen=True)
class ModelSpec:
    """`name` is the representation's, with the network or augmentation if that is not the first."""

    name: str
    recipe: Recipe
    architecture: Architecture
    settings: Settings
    large: bool


def model_specs(plan: Plan, entries: Sequence[Entry], listener: Listener) -> list[ModelSpec]:
    preset = PRESETS[plan.preset]
    recipe = replace(preset.recipe, sides=plan.sides or preset.recipe.sides)
    recipe = replace(recipe, segmenter=entries[0].segmenter)
    views = _aligned_views(entries)
    box = plan.box or (narrowed(recipe.box, views, recipe.sides) if views else recipe.box)
    if box != recipe.box and not plan.box:
        size = " by ".join(f"{count * box.voxel_mm:g}" for count in box.shape)
        listener.note(f"The box is narrowed to the {size} mm that the images cover.")

    usual = preset.settings
    settings = replace(usual, epochs=plan.epochs or usual.epochs, rate=plan.rate or usual.rate)
    specs = []
    for name in _representations(plan, _hold_surfaces(views, recipe), listener):
        kind = REPRESENTATIONS[name]
        networks = [n for n in plan.networks if n in kind.networks] or kind.networks[:1]
        augmentations = (
            (plan.augmentations or [settings.augmentation]) if kind.is_image else ["none"]
        )
        for network, augmentation in product(dict.fromkeys(networks), dict.fromkeys(augmentations)):
            endings = [network] if network != networks[0] else []
            if augmentation != augmentations[0]:
                endings.append(f"augmentation-{augmentation}")
            own = replace(settings, augmentation=augmentation)
            if name == VOLUME:  # the yardstick does not depend on what the networks are given
                own = replace(
                    PRESETS["compact"].settings, augmentation=augmentation, rate=LINEAR_RATE
                )
            specs.append(
                ModelSpec(
                    "-".join([name, *endings]),
                    replace(recipe, representation=name, box=box),
                    preset.architectures[network],
                    own,
                    network in preset.large,
                )
            )
    return specs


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
