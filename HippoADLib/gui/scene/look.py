"""How a case is drawn. The panel's choices are in the parameter node, so a script shares them."""

from dataclasses import dataclass

from HippoADLib.catalogue.representations import SPATIAL
from HippoADLib.gui.scene.case import Case, Node
from HippoADLib.gui.scene.colouring import COLOURINGS
from HippoADLib.gui.scene.current import input_of
from HippoADLib.gui.scene.parameters import analysis_node, decoded

DEFAULTS = {"show": 0, "colouring": 0, "opacity": 60, "threshold": 15}
SHOWN_MODEL, SHOWN_CHART = "shownModel", "shownChart"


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
    usual = dict(DEFAULTS)
    if result and "deepest" in result.norms:  # it colours the whole surface, as saliency may not
        usual["colouring"] = COLOURINGS.index("Deviation")
    chosen = {name: decoded(node.GetParameter(name), value) for name, value in usual.items()}
    model = input_of(case.scan, SHOWN_MODEL, 1)
    return Look(
        SPATIAL[chosen["show"]],
        COLOURINGS[chosen["colouring"]],
        model if result and model <= len(result.predictions) else 1,
        chosen["opacity"] / 100,
        chosen["threshold"] / 100,
    )


def chosen_chart(case: Case) -> Node | None:
    charts = case.charts
    return case.part(input_of(case.scan, SHOWN_CHART, "none")) or next(iter(charts), None)
