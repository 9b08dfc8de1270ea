"""A node selector that never chooses for the user."""

from collections.abc import Callable, Sequence
from typing import Any

import slicer

from HippoADLib.gui.scene.case import Node
from HippoADLib.gui.scene.observers import FIRST, LAST, Observers


class Selector:
    """It shows the node that `held` gives, and calls `on_chosen` when the user takes another.

    Slicer's widget moves to a neighbour when its node is removed, and to any node when a scene
    is loaded or closed, and signals that as it signals a choice. So whatever it says while the
    scene tells its observers of such a change is ignored, and undone.
    """

    def __init__(
        self,
        widget: Any,
        held: Callable[[], Node | None],
        on_chosen: Callable[[Node | None], None],
    ) -> None:
        self._widget, self._held, self._on_chosen = widget, held, on_chosen
        self._changes, self._observers, scene = 0, Observers(), slicer.mrmlScene
        widget.setMRMLScene(scene)
        widget.connect("currentNodeChanged(vtkMRMLNode*)", self._on_signal)
        for event in (
            scene.NodeAboutToBeRemovedEvent,
            scene.NodeRemovedEvent,
            scene.EndImportEvent,
            scene.EndCloseEvent,
            scene.EndBatchProcessEvent,
        ):
            self._observers.add(scene, event, self._begin_change, FIRST)
            self._observers.add(scene, event, self._end_change, LAST)

    def close(self) -> None:
        self._observers.remove()
        self._begin_change()

    def show(self, hidden: Sequence[Node]) -> None:
        """`hidden` are not offered."""
        self._begin_change()
        ids, offer = [node.GetID() for node in hidden], self._widget.sortFilterProxyModel()
        if ids != list(offer.hiddenNodeIDs):
            offer.hiddenNodeIDs = ids
        self._end_change()

    def _begin_change(self) -> None:
        self._changes += 1

    def _end_change(self) -> None:
        try:
            if not slicer.mrmlScene.IsBatchProcessing():
                held = self._held()
                if held is not self._widget.currentNode():
                    self._widget.setCurrentNode(held)
        finally:
            self._changes -= 1

    def _on_signal(self, node: Node | None) -> None:
        by_itself = self._changes or slicer.mrmlScene.IsBatchProcessing()
        if not by_itself and node is not self._held():
            self._on_chosen(node)
