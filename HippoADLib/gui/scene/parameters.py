"""A parameter node's values, which are stored as JSON text."""

import json
from typing import Any

import slicer

from HippoADLib.gui.scene.case import Node

_MODULE, _KIND = "HippoAD", "vtkMRMLScriptedModuleNode"


def analysis_node() -> Node:
    """The HippoAD module's parameter node, made as its logic would make it."""
    scene = slicer.mrmlScene
    if not scene.GetSingletonNode(_MODULE, _KIND):
        node = slicer.vtkMRMLScriptedModuleNode()
        node.SetSingletonTag(_MODULE)
        node.SetName(_MODULE)
        node.SetAttribute("ModuleName", _MODULE)
        scene.AddNode(node)
    return scene.GetSingletonNode(_MODULE, _KIND)


def decoded(text: str | None, default: Any) -> Any:
    try:
        return json.loads(text) if text else default
    except ValueError:
        return text  # as someone set it from the Python console
