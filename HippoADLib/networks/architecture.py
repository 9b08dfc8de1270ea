"""A network's kind and sizes, as a model file stores them."""

from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Architecture:
    """`widths` are the channels of each block, and `dense` those of the layers after them.

    `groups` are PointNet++'s centroids, radius and neighbours at each level; if `placed`, its
    first level also sees where each point lies. A ResNet's first convolution, not its second, has
    the stride in a box of more voxels than `halved_above`, which halves the work. SiLU is smooth,
    so with it Integrated Gradients converges in a fraction of the steps.
    """

    name: str
    widths: tuple[int, ...] = ()
    activation: Literal["relu", "silu", "elu"] = "silu"
    dense: tuple[int, ...] = ()
    dropout: float = 0.0
    groups: tuple[tuple[int, float, int], ...] = ()
    placed: bool = False
    halved_above: int = 0

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Architecture":
        sizes: dict[str, Any] = {name: tuple(stored[name]) for name in ("widths", "dense")}
        others = {
            name: stored[name]
            for name in ("name", "activation", "dropout", "placed", "halved_above")
        }
        return cls(groups=tuple(map(tuple, stored["groups"])), **sizes, **others)
