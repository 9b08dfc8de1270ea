"""A network's kind and sizes, as a model file stores them."""

from dataclasses import dataclass, fields
from typing import Any, Literal


@dataclass(frozen=True)
class Architecture:
    """`widths` are the channels of each block, and `dense` those of the layers after them.

    `groups` are PointNet++'s centroids, radius and neighbours at each level; if `placed`, its
    first level also sees where each point lies. SiLU is smooth, so with it Integrated Gradients
    converges in a fraction of the steps.

    In a box of more voxels than `patches_above`, a ResNet begins with patches, and its last layer
    has weights for each place. In one of more than `halved_above`, it only moves the stride from
    its second convolution to its first. 0 means never. If it has a `band`, it reads no other part
    of the box. With `linear_path`, a linear model of the voxels has a share in the output.
    """

    name: str
    widths: tuple[int, ...] = ()
    activation: Literal["relu", "silu", "elu"] = "silu"
    dense: tuple[int, ...] = ()
    dropout: float = 0.0
    groups: tuple[tuple[int, float, int], ...] = ()
    placed: bool = False
    halved_above: int = 0
    patches_above: int = 0
    band: tuple[tuple[int, int], ...] = ()
    linear_path: bool = False

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Architecture":
        stored = {"band": ()} | stored
        values = {field.name: stored[field.name] for field in fields(cls)}
        values |= {name: tuple(stored[name]) for name in ("widths", "dense")}
        values |= {name: tuple(map(tuple, stored[name])) for name in ("groups", "band")}
        return cls(**values)
