"""Showing a case in the slice views and the 3D view."""

from dataclasses import dataclass

import numpy as np
import qt
import slicer
from numpy.typing import NDArray

from HippoADLib.gui.scene import charts
from HippoADLib.gui.scene.case import Case, cases, part_of, result_nodes
from HippoADLib.gui.scene.colour_tables import set_not_seen_colour, set_overlay_threshold
from HippoADLib.gui.scene.colouring import colour_shapes, overlay_of, scalar_name
from HippoADLib.gui.scene.loading import BOXES

FIELD_OF_VIEW_MM = 110.0
# From above and in front, where both hippocampi are seen flat and the left one is on the left.
CAMERA_OFFSET_MM = np.array([0.0, 100.0, 150.0])


@dataclass(frozen=True)
class Look:
    """`model` counts from 1. The overlay is clear below `threshold`, a share of its range."""

    representation: str = "mesh"
    colouring: str = "Saliency"
    model: int = 1
    opacity: float = 0.6
    threshold: float = 0.15


def restore_after_import(*_: object) -> None:
    """What a saved scene does not hold: the surfaces' grey, and the camera's clipping range."""
    if cases():
        set_not_seen_colour()
        qt.QTimer.singleShot(0, _restore_views)  # once the views hold the surfaces


def _restore_views() -> None:
    """A scene that was saved with no window has no views of its own."""
    layers = slicer.util.getNodesByClass("vtkMRMLSliceCompositeNode")
    if cases() and not any(each.GetBackgroundVolumeID() for each in layers):
        show_case(cases()[0])
    _reset_clipping()


def _reset_clipping() -> None:
    for camera in slicer.util.getNodesByClass("vtkMRMLCameraNode"):
        camera.ResetClippingRange()


def show_case(case: Case, look: Look = Look()) -> None:
    """Bring a case into view. A scan with no result is shown whole."""
    dress(case, look)
    if case.nodes:
        _aim(case, look)
    else:
        logics = slicer.app.applicationLogic().GetSliceLogics()
        for index in range(logics.GetNumberOfItems() if logics else 0):
            logics.GetItemAsObject(index).FitSliceToAll()
    if chart := case.part("outlook"):
        charts.show(chart)


def dress(case: Case, look: Look) -> None:
    """Other cases are hidden, since they would lie over this scan."""
    shapes = case.parts("pointcloud" if look.representation == "pointcloud" else "mesh")
    for node in result_nodes():
        if node.IsA("vtkMRMLModelNode") or part_of(node) == "segmentation":
            node.SetDisplayVisibility(node in shapes or node is case.part("segmentation"))
    colour_shapes(case, shapes, look.colouring, look.model)
    # A slice view has two layers, and so one for each side's box.
    boxes = case.parts(look.representation) if look.representation in BOXES else []
    layers = (
        (boxes[0], boxes[-1], 1.0)
        if boxes
        else (case.scan, overlay_of(case, look.model), look.opacity)
    )
    slicer.util.setSliceViewerLayers(
        background=layers[0], foreground=layers[1], foregroundOpacity=layers[2]
    )
    set_overlay_threshold(look.threshold)


def _aim(case: Case, look: Look) -> None:
    """The slices cross in the first hippocampus, at the middle of its saliency's weight."""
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
    if meshes and meshes[0].GetPolyData().GetPointData().HasArray(scalar):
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
