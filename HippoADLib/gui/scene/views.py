"""Showing a case in the slice views and the 3D view."""

import numpy as np
import qt
import slicer
from numpy.typing import NDArray

from HippoADLib.catalogue.representations import BOXES, SHAPES
from HippoADLib.gui.scene import plot_view
from HippoADLib.gui.scene.boxes import box_overlay
from HippoADLib.gui.scene.case import EARLIER_VISIT, Case, Node, cases, part_of, scan_of
from HippoADLib.gui.scene.colour_tables import set_not_seen_colour, set_overlay_threshold
from HippoADLib.gui.scene.colouring import colour_shapes, overlay_of, scalar_name
from HippoADLib.gui.scene.current import chosen_outline, current_case, set_current_case
from HippoADLib.gui.scene.look import Look, chosen_chart, look_of
from HippoADLib.gui.scene.parameters import analysis_node

FIELD_OF_VIEW_MM = 110.0
# From above and in front, where both hippocampi are seen flat and the left one is on the left.
CAMERA_OFFSET_MM = np.array([0.0, 100.0, 150.0])


def restore_after_import(*_: object) -> None:
    """What a saved scene does not hold: the surfaces' grey, and the camera's clipping range."""
    if cases():
        set_not_seen_colour()
        qt.QTimer.singleShot(0, _restore_views)  # once the views hold the surfaces


def _restore_views() -> None:
    """A scene that was saved with no window has no views of its own."""
    layers = slicer.util.getNodesByClass("vtkMRMLSliceCompositeNode")
    if cases() and not any(each.GetBackgroundVolumeID() for each in layers):
        show_case(current_case() or cases()[0])
    _hide_all_but(current_case())
    _reset_clipping()


def _reset_clipping() -> None:
    for camera in slicer.util.getNodesByClass("vtkMRMLCameraNode"):
        camera.ResetClippingRange()


def show_case(case: Case | None) -> None:
    """Make it the current case, and bring it into view. A scan with no result is shown whole."""
    follow(case)
    if case is None:
        slicer.util.setSliceViewerLayers(background=None)
    elif case.parts("mesh") or (case.result and not case.is_change):
        _aim(case, look_of(case))
    elif case.scan.GetImageData():  # without one the slices get no depth, and draw no outline
        logics = slicer.app.applicationLogic().GetSliceLogics()
        for index in range(logics.GetNumberOfItems() if logics else 0):
            logics.GetItemAsObject(index).FitSliceToAll()


def follow(case: Case | None) -> None:
    """Make it the current case, and show nobody else's result. The views do not move."""
    with slicer.util.NodeModify(node := analysis_node()):
        set_current_case(case)
        _hide_all_but(case)
        if case and case.nodes:
            dress(case)
        elif case:
            slicer.util.setSliceViewerLayers(background=case.scan)
        if case and (chart := chosen_chart(case)):
            plot_view.show(chart)
        else:
            plot_view.put_away()
        node.Modified()  # the panel observes it, and the same scan may have a new result


def dress(case: Case) -> None:
    """Draw the current case as the panel's choices say."""
    look = look_of(case)
    shapes = case.parts(look.representation if look.representation in SHAPES else "mesh")
    for node in case.nodes:
        if _is_drawn(node):
            node.SetDisplayVisibility(node in shapes or part_of(node) == "segmentation")
    colour_shapes(case, shapes, look.colouring, look.model)
    if case.is_change:
        overlay = case.part(EARLIER_VISIT)
    elif look.representation in BOXES:
        overlay = box_overlay(case, look.representation)
    elif look.colouring == "Deviation":  # saliency has the same colours, on another scale
        overlay = None
    else:
        overlay = overlay_of(case, look.model)
    slicer.util.setSliceViewerLayers(
        background=case.scan, foreground=overlay, foregroundOpacity=look.opacity
    )
    set_overlay_threshold(look.threshold)


def common_background() -> Node | None:
    """The volume that every slice view shows, if they agree."""
    layers = slicer.util.getNodesByClass("vtkMRMLSliceCompositeNode")
    shown = {each.GetBackgroundVolumeID() for each in layers}
    return slicer.mrmlScene.GetNodeByID(shown.pop()) if len(shown) == 1 and all(shown) else None


def _hide_all_but(case: Case | None) -> None:
    """Other people's results and outlines, and what is left of a deleted scan's."""
    scan = case.scan if case else None
    theirs = [
        node
        for node in slicer.util.getNodesByClass("vtkMRMLDisplayableNode")
        if (part_of(node) or scan_of(node)) and not (scan and scan_of(node) is scan)
    ]
    others = (node for node in slicer.util.getNodesByClass("vtkMRMLVolumeNode") if node is not scan)
    for node in filter(None, (*theirs, *map(chosen_outline, others))):
        if _is_drawn(node) and not (scan and node is chosen_outline(scan)):
            node.SetDisplayVisibility(False)
    for layers in slicer.util.getNodesByClass("vtkMRMLSliceCompositeNode"):
        if layers.GetForegroundVolumeID() in [node.GetID() for node in theirs]:
            layers.SetForegroundVolumeID(None)


def _is_drawn(node: Node) -> bool:
    """By itself, and not as a layer of the slice views."""
    return bool(node.IsA("vtkMRMLModelNode") or node.IsA("vtkMRMLSegmentationNode"))


def _aim(case: Case, look: Look) -> None:
    """The slices cross in the first hippocampus, at its middle or that of its overlay's weight."""
    meshes, scalar = case.parts("mesh"), scalar_name("Saliency", look.model)
    if meshes:
        centres = [slicer.util.arrayFromModelPoints(node).mean(0) for node in meshes]
    else:
        centres = (
            list(np.array([*case.result.geometry["centres_mm"].values()])) if case.result else []
        )
    if not centres:
        return
    first = centres[0]
    overlay = overlay_of(case, look.model)
    if overlay and meshes and meshes[0].GetPolyData().GetPointData().HasArray(scalar):
        weights = np.nan_to_num(slicer.util.arrayFromModelPointData(meshes[0], scalar)) ** 2
        if weights.any():
            first = np.average(slicer.util.arrayFromModelPoints(meshes[0]), 0, weights)
    crossing, centre = _in_world(case, first), _in_world(case, np.mean(centres, 0))

    for view in slicer.util.getNodesByClass("vtkMRMLSliceNode"):
        width, height, depth = view.GetFieldOfView()
        zoom = FIELD_OF_VIEW_MM / min(width, height)
        view.SetFieldOfView(width * zoom, height * zoom, depth)
        view.JumpSliceByCentering(*centre)
        view.JumpSliceByOffsetting(*crossing)
    for view in slicer.util.getNodesByClass("vtkMRMLViewNode"):
        view.SetBoxVisible(False)
        view.SetAxisLabelsVisible(False)
        view.SetOrientationMarkerType(view.OrientationMarkerTypeAxes)
        view.SetOrientationMarkerSize(view.OrientationMarkerSizeSmall)
    for camera in slicer.util.getNodesByClass("vtkMRMLCameraNode"):
        camera.SetFocalPoint(*centre)
        camera.SetPosition(*(centre + CAMERA_OFFSET_MM))
        camera.SetViewUp(0, 1, 0)
        camera.GetCamera().OrthogonalizeViewUp()
    _reset_clipping()


def _in_world(case: Case, point: NDArray[np.floating]) -> NDArray[np.floating]:
    world = [0.0, 0.0, 0.0]
    case.scan.TransformPointToWorld(point.tolist(), world)
    return np.array(world)
