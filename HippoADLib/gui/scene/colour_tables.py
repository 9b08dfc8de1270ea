"""HippoAD's colour nodes, one of each in a scene."""

from typing import Any

import numpy as np
import slicer

from HippoADLib.results import colours

SIZE = 255
_TAG = "HippoAD.Colours"
_STOPS = {
    "diverging": colours.DIVERGING,
    "overlay": colours.DIVERGING,
    "sequential": colours.SEQUENTIAL,
}


def colour_node(kind: str) -> Any:
    """`kind` is "diverging", "overlay" (the same, with a threshold) or "sequential"."""
    if existing := [node for node in _own_nodes() if node.GetAttribute(_TAG) == kind]:
        return existing[0]
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLColorTableNode", f"HippoAD {kind}")
    node.SetAttribute(_TAG, kind)
    node.SetTypeToUser()
    node.SetHideFromEditors(False)  # hidden nodes are not saved with the scene
    node.SetNumberOfColors(SIZE)
    stops = np.array(_STOPS[kind]) / 255
    for index, place in enumerate(np.linspace(-1, 1, SIZE)):
        colour = [np.interp(place, np.linspace(-1, 1, len(stops)), channel) for channel in stops.T]
        node.SetColor(index, str(index), *colour, 1.0)
    set_not_seen_colour()
    return node


def set_overlay_threshold(share: float) -> None:
    """Values below this share of the overlay's range are clear, and zero always is."""
    for node in _own_nodes():
        if node.GetAttribute(_TAG) == "overlay":
            with slicer.util.NodeModify(node):
                for index, place in enumerate(np.linspace(-1, 1, SIZE)):
                    node.SetOpacity(index, float(abs(place) > max(share, 0.01)))


def set_not_seen_colour() -> None:
    """For NaN. VTK's own colour for it, dark red, would read as strong saliency."""
    for node in _own_nodes():
        node.GetLookupTable().SetNanColor(*np.array(colours.NOT_SEEN) / 255, 1.0)
        node.Modified()


def _own_nodes() -> list[Any]:
    return [n for n in slicer.util.getNodesByClass("vtkMRMLColorTableNode") if n.GetAttribute(_TAG)]
