"""Tables and line plots as Slicer's nodes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import slicer
import vtk
from numpy.typing import NDArray
from vtkmodules.util.numpy_support import numpy_to_vtk

from HippoADLib.gui.scene.case import Node, remove_node
from HippoADLib.results.colours import kind_of_line, line_colours

# Of an axis's range, on either side.
MARGIN = 0.04
# A line of so few points shows them too.
MAX_MARKED_POINTS = 5

Points = NDArray[np.float64]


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
    """Its type is small enough for a laptop's plot view."""
    chart = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLPlotChartNode", name)
    chart.SetTitleFontSize(14)
    chart.SetAxisTitleFontSize(12)
    chart.SetAxisLabelFontSize(11)
    chart.SetLegendFontSize(11)
    return chart


def draw(chart: Node, plot: Mapping[str, Any], y_range: Sequence[float] = ()) -> list[Node]:
    """A plot as `Study` describes it, in place of what the chart had. Returns its other nodes."""
    lines = _by_kind(plot["lines"])
    marks = {name: np.array(points, float) for name, points in plot.get("marks", {}).items()}
    drawn = {name: points for name, points in (lines | marks).items() if points.size}
    series = _series_of(chart, len(drawn))
    colours = line_colours(list(drawn))
    for node, (name, points) in zip(series, drawn.items(), strict=True):
        with slicer.util.NodeModify(node):
            _fill(node, name, points, joined=name in lines)
            node.SetColor(*colours[name])
    with slicer.util.NodeModify(chart):
        chart.SetTitle(plot["title"])
        chart.SetXAxisTitle(plot["x"])
        chart.SetYAxisTitle(plot["y"])
        # Left to itself, a plot view rescales only when its number of series changes.
        x, y = np.hstack([np.empty((2, 0)), *drawn.values()])
        chart.SetXAxisRangeAuto(False)
        chart.SetYAxisRangeAuto(False)
        chart.SetXAxisRange(*_range(x))
        chart.SetYAxisRange(*_range(np.array(y_range) if y_range else y))
    return [each for node in series for each in (node, node.GetTableNode())]


def _by_kind(lines: Mapping[str, Any]) -> dict[str, Points]:
    """The folds of one kind are one series with gaps, and so one entry of the legend."""
    pieces: dict[str, list[Points]] = defaultdict(list)
    for name, points in lines.items():
        line = np.array(points, float)
        # VTK logs an error for a line of one point.
        pieces[kind_of_line(name)] += [
            line.repeat(2, axis=1) if line.shape[1] == 1 else line,
            np.full((2, 1), np.nan),
        ]
    return {kind: np.hstack(own[:-1]) for kind, own in pieces.items()}


def _range(values: Points) -> tuple[float, float]:
    known = values[np.isfinite(values)]
    low, high = (known.min(), known.max()) if known.size else (0.0, 1.0)
    margin = MARGIN * (high - low) or 0.5
    return low - margin, high + margin


def _fill(series: Node, name: str, points: Points, joined: bool) -> None:
    table = vtk.vtkTable()
    for axis, values in zip("xy", points, strict=True):
        column = numpy_to_vtk(np.ascontiguousarray(values), deep=True)
        column.SetName(axis)
        table.AddColumn(column)
    series.GetTableNode().SetAndObserveTable(table)
    series.GetTableNode().SetName(f"{name} points")
    series.SetName(name)
    series.SetXColumnName("x")
    series.SetYColumnName("y")
    series.SetLineStyle(series.LineStyleSolid if joined else series.LineStyleNone)
    if not joined:
        series.SetMarkerStyle(series.MarkerStylePlus)
    elif points.shape[1] <= MAX_MARKED_POINTS:
        series.SetMarkerStyle(series.MarkerStyleCircle)
        series.SetMarkerSize(10)
    else:
        series.SetMarkerStyle(series.MarkerStyleNone)


def _series_of(chart: Node, count: int) -> list[Node]:
    """Exactly so many, of which as many as possible are the ones that it had."""
    series = [chart.GetNthPlotSeriesNode(n) for n in range(chart.GetNumberOfPlotSeriesNodes())]
    for spare in series[count:]:
        chart.RemovePlotSeriesNodeID(spare.GetID())
        for node in filter(None, (spare.GetTableNode(), spare)):
            remove_node(node)
    return series[:count] + [_new_series(chart) for _ in range(count - len(series))]


def _new_series(chart: Node) -> Node:
    table = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLTableNode")
    series = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLPlotSeriesNode")
    series.SetAndObserveTableNodeID(table.GetID())
    series.SetPlotType(series.PlotTypeScatter)
    chart.AddAndObservePlotSeriesNodeID(series.GetID())
    return series
