"""Colouring a case's surfaces and points, with a legend."""

import numpy as np
import slicer
import vtk
from numpy.typing import NDArray
from slicer.i18n import tr
from vtkmodules.util.numpy_support import numpy_to_vtk

from HippoADLib.gui.scene.case import Case, Node, result_nodes
from HippoADLib.gui.scene.colour_tables import colour_node
from HippoADLib.gui.scene.current import input_of
from HippoADLib.results import files
from HippoADLib.results.card import labelled_name
from HippoADLib.results.change import CHANGE_MM
from HippoADLib.results.colours import DEVIATION_LIMIT_Z

COLOURINGS = ("Saliency", "Prediction", "Asymmetry", "Thickness", "Deviation")
# Those of a comparison of groups.
EFFECT, T, CORRECTED_P = files.COMPARISON_SCALARS
# Twice the usual level, so that the level is in the middle of the legend.
MAX_P_SHOWN = 0.1
UNIT = "unit"


def colour_shapes(case: Case, shapes: list[Node], colouring: str, model: int) -> None:
    """By one of `COLOURINGS`, on one scale for both sides. Without that scalar they are grey.

    `model` counts from 1.
    """
    scalar = scalar_name(colouring, model)
    if colouring == "Prediction":
        _add_score(case, shapes, model)
    shown = [node for node in shapes if node.GetPolyData().GetPointData().HasArray(scalar)]
    for node in (each for each in result_nodes() if each.IsA("vtkMRMLModelNode")):
        if legend := slicer.vtkSlicerColorLogic.GetColorLegendDisplayNode(node):
            legend.SetVisibility(False)
    for node in shapes:
        node.GetDisplayNode().SetScalarVisibility(node in shown)
    if not shown:
        return
    values = np.concatenate([slicer.util.arrayFromModelPointData(node, scalar) for node in shown])
    low, high = _range(values, colouring, case, model)
    colours = colour_node("sequential" if colouring in ("Thickness", CORRECTED_P) else "diverging")
    for display in (node.GetDisplayNode() for node in shown):
        display.SetActiveScalar(scalar, vtk.vtkAssignAttribute.POINT_DATA)
        display.SetAndObserveColorNodeID(colours.GetID())
        display.SetScalarRangeFlag(slicer.vtkMRMLDisplayNode.UseManualScalarRange)
        display.SetScalarRange(low, high)
    _show_legend(shown[0], _title(case, colouring, model), high)


def scalar_name(colouring: str, model: int) -> str:
    names = {"Saliency": files.saliency_names(model)[1], "Deviation": files.DEVIATION_Z}
    return names.get(colouring, colouring)


def overlay_of(case: Case, model: int) -> Node | None:
    return case.part(files.saliency_names(model)[0].removesuffix(".nrrd"))


def _add_score(case: Case, shapes: list[Node], model: int) -> None:
    predictions = case.result.predictions if case.result else []
    for prediction in predictions[model - 1 : model]:
        for data in (node.GetPolyData() for node in shapes):
            array = numpy_to_vtk(np.full(data.GetNumberOfPoints(), prediction["score"]), deep=True)
            array.SetName("Prediction")
            data.GetPointData().AddArray(array)


def _range(
    values: NDArray[np.floating], colouring: str, case: Case, model: int
) -> tuple[float, float]:
    """Saliency has the overlay's range, so that one legend serves both."""
    overlay = overlay_of(case, model)
    if colouring == "Prediction":
        low, high = case.card(model).get("target", {}).get("range", (0.0, 1.0))
        return low, high
    if colouring == CHANGE_MM and case.result:
        return -case.result.change["limit_mm"], case.result.change["limit_mm"]
    if colouring == CORRECTED_P:
        return 0.0, MAX_P_SHOWN
    if colouring == "Deviation":
        return -DEVIATION_LIMIT_Z, DEVIATION_LIMIT_Z
    if colouring == "Saliency" and overlay:
        limit = overlay.GetDisplayNode().GetWindowLevelMax()
    else:
        known = np.abs(values[np.isfinite(values)])
        limit = float(np.percentile(known, 99)) if known.any() else 1.0
    return (0.0 if colouring == "Thickness" else -limit), limit


def _title(case: Case, colouring: str, model: int) -> str:
    titles = {
        "Saliency": tr("Saliency (+ raises the score)"),
        "Prediction": tr("Score"),
        "Asymmetry": tr("Asymmetry (mm)"),
        "Thickness": tr("Thickness (mm)"),
        CHANGE_MM: tr("Change (mm; blue is inward)"),
        "Deviation": tr("Deviation (z; blue is inside)"),
    }
    if colouring in files.COMPARISON_SCALARS:
        effect = tr("Effect ({unit})").format(unit=input_of(case.scan, UNIT, ""))
        name = {EFFECT: effect, T: "t", CORRECTED_P: tr("Corrected p")}[colouring]
        return f"{name}{case.caveat}"
    if colouring not in ("Saliency", "Prediction"):
        return str(titles[colouring])
    if case.is_population:
        return f"{colouring}{case.caveat}" if case.caveat else str(titles[colouring])
    card = case.card(model)
    return f"{colouring} of {labelled_name(card)}" if card else str(titles[colouring])


def _show_legend(surface: Node, title: str, high: float) -> None:
    legend = slicer.vtkSlicerColorLogic.AddDefaultColorLegendDisplayNode(surface)
    legend.SetTitleText(title)
    legend.SetLabelFormat(" %.1f " if high > 1 else " %.2f ")
    legend.SetNumberOfLabels(5)
    legend.GetLabelTextProperty().SetFontFamilyToArial()
    legend.SetOrientation(slicer.vtkMRMLColorLegendDisplayNode.Horizontal)
    legend.SetSize(0.14, 0.55)  # the short side, then the long one
    legend.SetPosition(0.45, 0.02)
    legend.SetVisibility(True)
