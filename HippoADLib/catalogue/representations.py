"""The forms in which a network can be shown a hippocampus."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Representation:
    """`build` and `points` name functions in `representations/`, as "module:function".

    `networks` can read it, the first by default. One that `is_image` lies on the recipe's box, is
    augmented, and has its saliency drawn there. One with `points` lies on the surface, and that
    function says where they are in the template's space.
    """

    label: str
    build: str
    networks: tuple[str, ...]
    is_image: bool = False
    points: str = ""
    uses_outline: bool = True
    uses_topology: bool = False


CONVOLUTIONAL_NETWORKS = ("resnet", "convnet")
REPRESENTATIONS = {
    "mesh": Representation(
        "Mesh", "shapes:mesh", ("spiralnet",), points="shapes:mesh_points", uses_topology=True
    ),
    "pointcloud": Representation(
        "Point cloud", "shapes:point_cloud", ("pointnet",), points="shapes:drawn_points"
    ),
    "mask": Representation("Mask", "boxes:mask", CONVOLUTIONAL_NETWORKS, is_image=True),
    "texture": Representation("Texture", "boxes:texture", CONVOLUTIONAL_NETWORKS, is_image=True),
    "roi": Representation(
        "ROI", "boxes:roi", CONVOLUTIONAL_NETWORKS, is_image=True, uses_outline=False
    ),
    "volume": Representation("Volume", "boxes:volume", ("linear",)),
    "occupancy": Representation("Volume and occupancy", "boxes:occupancy", ("linear",)),
}
# Every study compares its networks with a linear model of this one.
VOLUME = "volume"
SHAPES = tuple(name for name, kind in REPRESENTATIONS.items() if kind.points)
BOXES = tuple(name for name, kind in REPRESENTATIONS.items() if kind.is_image)
# Those that `extract` writes, and that "all" stands for.
SPATIAL = (*SHAPES, *BOXES)

NETWORK_LABELS = {
    "resnet": "a 3D ResNet",
    "convnet": "a plain ConvNet",
    "pointnet": "PointNet++",
    "spiralnet": "SpiralNet++",
    "linear": "a linear model",
}


def is_own_network(name: str) -> bool:
    """A user's own is named as package.module:Class."""
    return bool(re.fullmatch(r"\w+(\.\w+)*:\w+", name))


def network_label(name: str) -> str:
    return NETWORK_LABELS.get(name, f"the network {name}")
