"""Bringing a chart into the window, and taking it out again."""

import slicer

from HippoADLib.gui.scene.case import Node, part_of
from HippoADLib.gui.scene.current import current_case

# Slicer's own layouts with a 3D view and a plot put three slices in a row, and their controls then
# push the window past a laptop's screen.
LAYOUT = 17053
_PLOT_ALONE = slicer.vtkMRMLLayoutNode.SlicerLayoutOneUpPlotView
_OWN_LAYOUTS = (LAYOUT, _PLOT_ALONE)
_SLICE = """<item><view class="vtkMRMLSliceNode" singletontag="{}">
<property name="orientation" action="default">{}</property></view></item>"""
_DESCRIPTION = f"""<layout type="horizontal">
<item><layout type="vertical">{_SLICE.format("Red", "Axial")}{_SLICE.format("Green", "Coronal")}
{_SLICE.format("Yellow", "Sagittal")}</layout></item>
<item><layout type="vertical">
<item><view class="vtkMRMLViewNode" singletontag="1"/></item>
<item><view class="vtkMRMLPlotViewNode" singletontag="PlotView1">
<property name="viewlabel" action="default">P</property></view></item>
</layout></item></layout>"""
_BEFORE, _SHOWN = "HippoAD.LayoutBefore", "HippoAD.Chart"


def register_layout() -> None:
    """At the start, since a saved scene may be in it."""
    layout = _layout()
    if layout and not layout.IsLayoutDescription(LAYOUT):
        layout.AddLayoutDescription(LAYOUT, _DESCRIPTION)


def show(chart: Node) -> None:
    """Beside the views of the current case, or alone if there is none."""
    chart.SetAttribute(_SHOWN, "yes")
    if layout := _layout():
        now = layout.GetViewArrangement()
        has_plot = slicer.vtkSlicerPlotsLogic.GetLayoutWithPlot(now) == now
        if now in _OWN_LAYOUTS or not has_plot:
            register_layout()
            if now not in _OWN_LAYOUTS:
                layout.SetAttribute(_BEFORE, str(now))
            layout.SetViewArrangement(LAYOUT if current_case() else _PLOT_ALONE)
    for view in _views():
        view.SetPlotChartNodeID(chart.GetID())


def put_away() -> None:
    """Take HippoAD's charts out of the plot views, and undo the layout that `show` set."""
    for view in _views():
        if (chart := view.GetPlotChartNode()) and (part_of(chart) or chart.GetAttribute(_SHOWN)):
            view.SetPlotChartNodeID(None)
    layout, empty = _layout(), not any(view.GetPlotChartNode() for view in _views())
    if layout and empty and layout.GetViewArrangement() in _OWN_LAYOUTS:
        before = layout.GetAttribute(_BEFORE) or layout.SlicerLayoutFourUpView
        layout.SetViewArrangement(int(before))


def _layout() -> Node | None:
    return slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLLayoutNode")


def _views() -> list[Node]:
    return list(slicer.util.getNodesByClass("vtkMRMLPlotViewNode"))
