"""How a case is drawn. The panel's choices are in the parameter node, so a script shares them."""

from dataclasses import dataclass

from HippoADLib.catalogue.representations import SPATIAL
from HippoADLib.gui.scene.case import Case
from HippoADLib.gui.scene.colouring import COLOURINGS
from HippoADLib.gui.scene.current import input_of
from HippoADLib.gui.scene.parameters import analysis_node, decoded

DEFAULTS = {"show": 0, "colouring": 0, "opacity": 60, "threshold": 15}
SHOWN_MODEL = "shownModel"


@dataclass(frozen=True)
class Look:
    """`model` counts from 1. The overlay is clear below `threshold`, a share of its range."""

    representation: str
    colouring: str
    model: int
    opacity: float
    threshold: float


def look_of(case: Case) -> Look:
    node, result = analysis_node(), case.result
    chosen = {name: decoded(node.GetParameter(name), usual) for name, usual in DEFAULTS.items()}
    model = input_of(case.scan, SHOWN_MODEL, 1)
    return Look(
        SPATIAL[chosen["show"]],
        COLOURINGS[chosen["colouring"]],
        model if result and model <= len(result.predictions) else 1,
        chosen["opacity"] / 100,
        chosen["threshold"] / 100,
    )
