"""Showing a case in the slice views and the 3D view."""

import numpy as np
import qt
import slicer
import vtk
from numpy.typing import NDArray

from HippoADLib.gui.case import Case, Node, result_nodes
from HippoADLib.gui.colour_tables import colour_node, set_not_seen_colour

# Each scalar of the surfaces, with its legend's title.
COLOURINGS = {
    "Saliency": "Saliency (+ raises the score)",
    "Asymmetry": "Asymmetry (mm)",
    "Thickness": "Thickness (mm)",
}
OVERLAY_OPACITY = 0.6
FIELD_OF_VIEW_MM = 110.0
# From above and in front, where both hippocampi are seen flat and the left one is on the left.
CAMERA_OFFSET_MM = np.array([0.0, 100.0, 150.0])


def restore_after_import(*_: object) -> None:
    """What a saved scene does not hold: the surfaces' grey, and the camera's clipping range."""
    if result_nodes():
        set_not_seen_colour()
        qt.QTimer.singleShot(0, _reset_clipping)  # once the views hold the surfaces


def _reset_clipping() -> None:
    for camera in slicer.util.getNodesByClass("vtkMRMLCameraNode"):
        camera.ResetClippingRange()


def show_scan(scan: Node) -> None:
    show_case(Case(scan), colouring="")
    logics = slicer.app.applicationLogic().GetSliceLogics()
    for index in range(logics.GetNumberOfItems()):
        logics.GetItemAsObject(index).FitSliceToAll()


def show_case(case: Case, colouring: str) -> None:
    """Hide other cases, since they would lie over this scan, and bring this one into view."""
    own = case.nodes
    for node in result_nodes():
        if not node.IsA("vtkMRMLVolumeNode"):
            node.SetDisplayVisibility(node in own)
    slicer.util.setSliceViewerLayers(
        background=case.scan, foreground=case.part("saliency"), foregroundOpacity=OVERLAY_OPACITY
    )
    colour_surfaces(case, colouring)
    if case.surfaces:
        _aim(case)


def colour_surfaces(case: Case, colouring: str) -> None:
    """By one of `COLOURINGS`, on one scale for both sides. Without that scalar they are grey."""
    shown = [
        node for node in case.surfaces if node.GetPolyData().GetPointData().HasArray(colouring)
    ]
    for node in result_nodes():
        if legend := slicer.vtkSlicerColorLogic.GetColorLegendDisplayNode(node):
            legend.SetVisibility(False)
    for node in case.surfaces:
        node.GetDisplayNode().SetScalarVisibility(node in shown)
    if not shown:
        return
    low, high = _range(case, shown, colouring)
    for node in shown:
        display = node.GetDisplayNode()
        display.SetActiveScalar(colouring, vtk.vtkAssignAttribute.POINT_DATA)
        display.SetAndObserveColorNodeID(
            colour_node("diverging" if low < 0 else "sequential").GetID()
        )
        display.SetScalarRangeFlag(slicer.vtkMRMLDisplayNode.UseManualScalarRange)
        display.SetScalarRange(low, high)
    _show_legend(shown[0], COLOURINGS[colouring])


def _range(case: Case, surfaces: list[Node], colouring: str) -> tuple[float, float]:
    """Saliency has the overlay's range, so that one legend serves both."""
    if colouring == "Saliency" and (overlay := case.part("saliency")):
        return (
            overlay.GetDisplayNode().GetWindowLevelMin(),
            overlay.GetDisplayNode().GetWindowLevelMax(),
        )
    values = np.concatenate(
        [slicer.util.arrayFromModelPointData(node, colouring) for node in surfaces]
    )
    limit = float(np.nanpercentile(np.abs(values), 99))
    return (0.0 if colouring == "Thickness" else -limit), limit


def _show_legend(surface: Node, title: str) -> None:
    legend = slicer.vtkSlicerColorLogic.AddDefaultColorLegendDisplayNode(surface)
    legend.SetTitleText(title)
    legend.SetLabelFormat(" %.1f ")
    legend.SetNumberOfLabels(5)
    legend.GetLabelTextProperty().SetFontFamilyToArial()
    legend.SetOrientation(slicer.vtkMRMLColorLegendDisplayNode.Horizontal)
    legend.SetSize(0.17, 0.55)  # the short side, then the long one
    legend.SetPosition(0.45, 0.02)
    legend.SetVisibility(True)


def _aim(case: Case) -> None:
    """The slices cross in the first surface, inside the part that the model saw."""
    first = case.surfaces[0]
    points = slicer.util.arrayFromModelPoints(first)
    if first.GetPolyData().GetPointData().HasArray("Saliency"):
        seen = np.isfinite(slicer.util.arrayFromModelPointData(first, "Saliency"))
        points = points[seen] if seen.any() else points
    middle = np.mean([slicer.util.arrayFromModelPoints(node).mean(0) for node in case.surfaces], 0)
    crossing, centre = _in_world(case, points.mean(0)), _in_world(case, middle)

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
