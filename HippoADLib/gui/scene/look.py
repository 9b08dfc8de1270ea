"""How a case is drawn. The panel's choices are in the parameter node, so a script shares them."""

from dataclasses import dataclass

import numpy as np
import slicer

from HippoADLib.catalogue.representations import SPATIAL
from HippoADLib.gui.scene.case import Case, Node
from HippoADLib.gui.scene.colouring import COLOURINGS, scalar_name
from HippoADLib.gui.scene.current import input_of
from HippoADLib.gui.scene.parameters import analysis_node, decoded
from HippoADLib.results.change import CHANGE_MM

DEFAULTS = {"show": 0, "colouring": 0, "opacity": 60, "threshold": 15}
SHOWN_MODEL, SHOWN_CHART, SHOWN_MAP = "shownModel", "shownChart", "shownMap"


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
    if case.is_population:  # the HippoAD panel's choices are about people
        shown = input_of(case.scan, SHOWN_MAP, "Saliency")
        return Look("mesh", shown, 1, usual["opacity"] / 100, usual["threshold"] / 100)
    if result and "deepest" in result.norms:  # it colours the whole surface, as saliency may not
        usual["colouring"] = COLOURINGS.index("Deviation")
    chosen = {name: decoded(node.GetParameter(name), value) for name, value in usual.items()}
    if case.is_change:
        return Look("mesh", CHANGE_MM, 1, chosen["opacity"] / 100, chosen["threshold"] / 100)
    is_saliency = COLOURINGS[chosen["colouring"]] == "Saliency"
    usual_model = _model_of_whole_surface(case) if is_saliency else 1
    model = input_of(case.scan, SHOWN_MODEL, 0) or usual_model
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


def _model_of_whole_surface(case: Case) -> int:
    """The first whose saliency leaves nothing grey, or else the first."""
    meshes, result = case.parts("mesh"), case.result
    for model in range(1, len(result.predictions) + 1) if result and meshes else ():
        scalar = scalar_name("Saliency", model)
        drawn = meshes[0].GetPolyData().GetPointData().HasArray(scalar)
        if drawn and np.isfinite(slicer.util.arrayFromModelPointData(meshes[0], scalar)).all():
            return model
    return 1
