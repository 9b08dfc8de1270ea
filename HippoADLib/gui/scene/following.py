"""Keeping the current case true when the user works outside the panel."""

import slicer
import vtk

from HippoADLib.gui.scene import views
from HippoADLib.gui.scene.case import Case, Node, part_of, scan_of
from HippoADLib.gui.scene.current import current_case
from HippoADLib.gui.scene.observers import FIRST, LAST, Observers


class Follower:
    """A volume that comes to fill every slice view, as a loaded one does, is the current case.

    When the current scan is deleted there is none.
    """

    def __init__(self) -> None:
        scene, self._observers = slicer.mrmlScene, Observers()
        self._background: Node | None = None
        self._before_removal: Case | None = None
        for layers in slicer.util.getNodesByClass("vtkMRMLSliceCompositeNode"):
            self._observers.add(layers, vtk.vtkCommand.ModifiedEvent, self._on_layers)
        self._observers.add(scene, scene.EndBatchProcessEvent, self._on_layers, LAST)
        self._observers.add(scene, scene.NodeAboutToBeRemovedEvent, self._note_case, FIRST)
        self._observers.add(scene, scene.NodeRemovedEvent, self._on_removed, LAST)
        self._on_layers()

    def close(self) -> None:
        self._observers.remove()

    def _on_layers(self) -> None:
        if slicer.mrmlScene.IsBatchProcessing():
            return
        volume = views.common_background()
        changed, self._background = volume is not self._background, volume
        if changed and volume and (case := _case_showing(volume)) != current_case():
            views.follow(case)

    def _note_case(self) -> None:
        if not (slicer.mrmlScene.IsClosing() or slicer.mrmlScene.IsImporting()):
            self._before_removal = current_case() or self._before_removal

    def _on_removed(self) -> None:
        case = self._before_removal
        if case and not slicer.mrmlScene.IsNodePresent(case.scan):
            self._before_removal = None
            if not (slicer.mrmlScene.IsClosing() or current_case()):
                views.follow(None)


def _case_showing(volume: Node) -> Case | None:
    scan = scan_of(volume) if part_of(volume) else volume
    return Case(scan) if scan and scan.GetClassName() == "vtkMRMLScalarVolumeNode" else None
