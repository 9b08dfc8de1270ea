"""The paper's recipe, and one that trains on a laptop. docs/training.md gives the reasons."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from HippoADLib.catalogue.tasks import TASKS
from HippoADLib.imaging.template import Box
from HippoADLib.networks.architecture import Architecture
from HippoADLib.representations.recipe import PAPER_BOX, Recipe


@dataclass(frozen=True)
class Settings:
    """How one network is trained.

    With `paper_rules`: Adam, a rate that is halved every 30 epochs, and the epoch with the best
    validation BACC or c-index. Without: AdamW, a cosine schedule, and a running average of the
    weights at its least validation loss; the average changes slowly, so that a small validation
    set does not pick a lucky epoch. Training stops after `patience` epochs with no better one.
    With `weighted_classes`, controls and patients weigh the same in the loss.
    """

    epochs: int
    batch: int
    rate: float
    weight_decay: float
    augmentation: str
    patience: int | None = None
    paper_rules: bool = False
    weighted_classes: bool = True


@dataclass(frozen=True)
class Preset:
    """`large` networks take a machine's whole memory and all its cores, one fold at a time.

    With `linear_path`, the ROI's network for a regression is joined by a ridge regression.
    `exceptions` replace the architecture of their name, for one representation and one task.
    A band holds only for the preset's own box.
    """

    recipe: Recipe
    settings: Settings
    architectures: Mapping[str, Architecture]
    large: tuple[str, ...] = ()
    linear_path: bool = False
    exceptions: Mapping[tuple[str, str], Architecture] = field(default_factory=dict)

    def architecture(self, network: str, recipe: Recipe, task: str) -> Architecture:
        own = self.exceptions.get((recipe.representation, task))
        if not (own and own.name == network):
            return self.architectures[network]
        return own if recipe.box == self.recipe.box else replace(own, band=())


def _by_name(*architectures: Architecture) -> dict[str, Architecture]:
    return {each.name: each for each in (*architectures, Architecture("linear"))}


PRESETS = {
    "compact": Preset(
        # 48 by 54 by 48 mm, which holds every hippocampus that was seen, and its neighbours.
        Recipe(box=Box((-49, -49, -37), (32, 36, 32), voxel_mm=1.5)),
        Settings(
            epochs=40, batch=10, rate=2e-3, weight_decay=0.05, augmentation="mild", patience=10
        ),
        _by_name(
            Architecture("resnet", (8, 16, 32), dropout=0.5, patches_above=20_000),
            Architecture("convnet", (8, 16, 32, 32), dense=(32,), dropout=0.5),
            Architecture("spiralnet", (16, 16), "elu", dense=(32,), dropout=0.5),
            Architecture(
                "pointnet",
                (16, 16, 32, 32, 32, 64, 64, 64, 128),
                dense=(32,),
                dropout=0.2,
                groups=((64, 0.25, 32), (16, 0.5, 16)),
                placed=True,
            ),
        ),
        linear_path=True,
        # Patches are faster, but would cost these 0.03 of AUC, or a year of age. The band is under
        # half of the box, and held 99% or more of each of 600 hippocampi, many of them atrophic.
        exceptions=dict.fromkeys(
            [*(("texture", task) for task in TASKS), ("mask", "regression")],
            Architecture(
                "resnet", (8, 16, 32), halved_above=20_000, band=((4, 28), (1, 33), (23, 45))
            ),
        ),
    ),
    "paper": Preset(
        Recipe(sides=("left",), box=PAPER_BOX, scaling="paper"),
        Settings(
            200,
            20,
            rate=1e-3,
            weight_decay=1e-4,
            augmentation="paper",
            paper_rules=True,
            weighted_classes=False,
        ),
        _by_name(
            Architecture("resnet", (32, 64, 128), "relu"),
            Architecture("convnet", (8, 16, 32, 64, 128), "relu", dense=(1300, 50), dropout=0.5),
            Architecture("spiralnet", (16, 16), "elu", dense=(32,)),
            Architecture(
                "pointnet",
                (64, 64, 128, 128, 128, 256, 256, 512, 1024),
                "relu",
                dense=(512, 256),
                dropout=0.4,
                groups=((512, 0.2, 32), (128, 0.4, 64)),
            ),
        ),
        large=("resnet", "convnet", "pointnet"),
    ),
}
