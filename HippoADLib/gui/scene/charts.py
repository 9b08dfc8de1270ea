"""Tables and line plots as Slicer's nodes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import slicer
import vtk
from vtkmodules.util.numpy_support import numpy_to_vtk

from HippoADLib.gui.scene.case import Node, remove_node
from HippoADLib.results.colours import line_colours


def table_node(name: str, rows: Sequence[Sequence[str]]) -> Node:
    """The first row is the header."""
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLTableNode", name)
    for header, *cells in zip(*rows, strict=True):
        column = vtk.vtkStringArray()
        column.SetName(header)
        for cell in cells:
            column.InsertNextValue(cell)
        node.AddColumn(column)
    node.SetUseColumnTitleAsColumnHeader(True)
    node.SetLocked(True)
    return node


def new_chart(name: str) -> Node:
    return slicer.mrmlScene.AddNewNodeByClass("vtkMRMLPlotChartNode", name)


def draw(chart: Node, plot: Mapping[str, Any], y_range: Sequence[float] = ()) -> list[Node]:
    """A plot as `Study` describes it, in place of what the chart had. Returns its other nodes."""
    chart.SetTitle(plot["title"])
    chart.SetXAxisTitle(plot["x"])
    chart.SetYAxisTitle(plot["y"])
    chart.SetYAxisRangeAuto(not y_range)
    if y_range:
        chart.SetYAxisRange(*y_range)
    count, lines = chart.GetNumberOfPlotSeriesNodes(), plot["lines"]
    series = [chart.GetNthPlotSeriesNode(n) for n in range(count)]
    series += [_new_series(chart) for _ in range(len(lines) - count)]
    for spare in series[len(lines) :]:
        chart.RemovePlotSeriesNodeID(spare.GetID())
        for node in filter(None, (spare.GetTableNode(), spare)):
            remove_node(node)
    colours = line_colours(list(lines))
    for node, (name, points) in zip(series, lines.items(), strict=False):
        table = vtk.vtkTable()
        for axis, values in zip("xy", points, strict=True):
            column = numpy_to_vtk(np.array(values, float), deep=True)
            column.SetName(axis)
            table.AddColumn(column)
        node.GetTableNode().SetAndObserveTable(table)
        node.GetTableNode().SetName(f"{name} points")
        node.SetName(name)
        node.SetColor(*colours[name])
    return [each for node in series[: len(lines)] for each in (node, node.GetTableNode())]


def show(chart: Node) -> None:
    """In the layout that keeps the 3D view and the slices beside a plot."""
    layout = slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLLayoutNode")
    logic = slicer.modules.plots.logic()
    if layout and logic.GetLayoutWithPlot(now := layout.GetViewArrangement()) != now:
        layout.SetViewArrangement(slicer.vtkMRMLLayoutNode.SlicerLayoutConventionalPlotView)
    logic.ShowChartInLayout(chart)


def _new_series(chart: Node) -> Node:
    table = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLTableNode")
    series = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLPlotSeriesNode")
    series.SetAndObserveTableNodeID(table.GetID())
    series.SetPlotType(slicer.vtkMRMLPlotSeriesNode.PlotTypeScatter)
    series.SetMarkerStyle(slicer.vtkMRMLPlotSeriesNode.MarkerStyleNone)
    series.SetXColumnName("x")
    series.SetYColumnName("y")
    chart.AddAndObservePlotSeriesNodeID(series.GetID())
    return series
