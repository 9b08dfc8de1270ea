"""The one case that the panel, the views, the plot and the outline follow.

It is kept in the scene. So are the inputs that describe a person, such as an outline or an age:
they are stored on that person's scan, and so can never be applied to another.
"""

import json
from typing import Any

import slicer

from HippoADLib.gui.scene.case import Case, Node
from HippoADLib.gui.scene.parameters import analysis_node, decoded

_SCAN = "scan"
_INPUT, _OUTLINE, _EARLIER = "HippoAD.Input.", "HippoAD.Outline", "HippoAD.Earlier"


def current_case() -> Case | None:
    scan = _present(analysis_node().GetNodeReference(_SCAN))
    return Case(scan) if scan else None


def set_current_case(case: Case | None) -> None:
    """`views.show_case` calls this, and brings the views along."""
    node = analysis_node()
    with slicer.util.NodeModify(node):
        if case:
            forget_inputs(node)
        node.SetNodeReferenceID(_SCAN, case.scan.GetID() if case else None)


def person() -> Node:
    """What holds the inputs: the scan, or the parameter node while the scan is only on disk."""
    case = current_case()
    return case.scan if case else analysis_node()


def input_of(holder: Node, name: str, default: Any) -> Any:
    return decoded(holder.GetAttribute(_INPUT + name), default)


def set_input(holder: Node, name: str, value: Any) -> None:
    holder.SetAttribute(_INPUT + name, json.dumps(value))


def chosen_outline(holder: Node) -> Node | None:
    return _present(holder.GetNodeReference(_OUTLINE))


def choose_outline(holder: Node, outline: Node | None) -> None:
    holder.SetNodeReferenceID(_OUTLINE, outline.GetID() if outline else None)


def earlier_scan(holder: Node) -> Node | None:
    return _present(holder.GetNodeReference(_EARLIER))


def choose_earlier_scan(holder: Node, scan: Node | None) -> None:
    holder.SetNodeReferenceID(_EARLIER, scan.GetID() if scan else None)


def forget_inputs(holder: Node) -> None:
    choose_outline(holder, None)
    choose_earlier_scan(holder, None)
    for name in holder.GetAttributeNames():
        if name.startswith(_INPUT):
            holder.RemoveAttribute(name)


def _present(node: Node | None) -> Node | None:
    return node if node and slicer.mrmlScene.IsNodePresent(node) else None
