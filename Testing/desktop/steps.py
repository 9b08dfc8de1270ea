"""What a person does and sees, the same in the application and on the test host."""

import numpy as np
import slicer

from HippoADLib import resources
from HippoADLib.gui.scene.case import Case, part_of, result_nodes, scan_of
from HippoADLib.results.colours import SIDE_COLOURS

# It has a prognosis, and only a crop of its scan.
STORED_RESULT = resources.ROOT.parent / "Testing" / "formats" / "result-1"


def press(app, ui, button):
    assert button.enabled
    button.click()
    app.run_until(lambda: not ui.cancelButton.visible)
    assert ui.problemLabel.text == "", ui.problemLabel.text


def open_results(app, folder):
    app.answers.append(folder)
    press(app, app.ui, app.ui.openButton)
    return shown_case(app)


def shown_case(app):
    scan = app.ui.scanSelector.currentNode()
    return Case(scan) if scan else None


def column(table, header):
    headers = [table.horizontalHeaderItem(n).text() for n in range(table.columnCount)]
    return [table.item(row, headers.index(header)).text() for row in range(table.rowCount)]


def layers():
    """The background and the foreground, on which the slice views must agree."""
    (ids,) = {
        (each.GetBackgroundVolumeID(), each.GetForegroundVolumeID())
        for each in slicer.util.getNodesByClass("vtkMRMLSliceCompositeNode")
    }
    return [slicer.mrmlScene.GetNodeByID(each) if each else None for each in ids]


def outline_is_drawn(app):
    differences = (app.pixels(name) - np.array(SIDE_COLOURS["left"]) for name in ("Red", "Green"))
    return all((np.abs(each).max(axis=-1) < 10).sum() > 40 for each in differences)


def assert_only_shown(app, case):
    """The panel, the views and the plot have this case, and nothing of another."""
    scan, (background, foreground) = case.scan if case else None, layers()
    drawn = [
        node
        for kind in ("vtkMRMLModelNode", "vtkMRMLSegmentationNode")
        for node in slicer.util.getNodesByClass(kind)
        if part_of(node) and node.GetDisplayVisibility()
    ]
    for node in filter(None, (*drawn, foreground, app.chart)):
        assert scan and scan_of(node) is scan, f"{node.GetName()} is shown"
    assert shown_case(app) == case
    assert app.ui.resultSection.visible == bool(case and case.result)
    if case:
        assert background is scan
        assert app.chart in (case.charts or [None])
    if case and case.result:
        assert case.part("segmentation") in drawn
        assert f"{case.result.measurements['left_mm3']:,.0f} mm" in app.ui.resultLabel.text


def assert_fills_the_plot(app):
    """Each axis holds the data, and not much more."""
    chart = app.chart
    series = map(chart.GetNthPlotSeriesNode, range(chart.GetNumberOfPlotSeriesNodes()))
    tables = [each.GetTableNode() for each in series]
    for axis, (low, high) in zip("xy", app.plot_ranges(), strict=True):
        values = np.concatenate([slicer.util.arrayFromTableColumn(each, axis) for each in tables])
        least, most = np.nanmin(values), np.nanmax(values)
        assert low <= least and most <= high, (axis, low, high)
        assert high - low <= max(2 * (most - least), 1.1), (axis, low, high)


def assert_population_is_nobodys(app):
    """After Explain, the HippoAD panel has neither a score nor a scan, and offers no template."""
    template, _ = layers()
    assert template.GetName() == "Template"
    ui = app.enter("HippoAD")
    assert shown_case(app) is None and not (ui.resultSection.visible or ui.applyButton.enabled)
    for volume in (template, *filter(part_of, slicer.util.getNodesByClass("vtkMRMLVolumeNode"))):
        ui.scanSelector.setCurrentNode(volume)
        assert shown_case(app) is None
    shown = (node for node in result_nodes() if node.IsA("vtkMRMLModelNode"))
    assert {scan_of(node) for node in shown if node.GetDisplayVisibility()} == {template}


def assert_has_percentiles(app, age):
    """In the panel, as each side's chart with this person on it, and on the whole surface."""
    ui, case = app.ui, shown_case(app)
    assert case.result.person["age"] == age and "percentile" in ui.resultLabel.text
    for index, side in reversed(list(enumerate(("left", "right")))):
        ui.plotChoice.currentIndex = index
        assert side in app.chart.GetTitle()
        point = app.chart.GetNthPlotSeriesNode(app.chart.GetNumberOfPlotSeriesNodes() - 1)
        drawn = [slicer.util.arrayFromTableColumn(point.GetTableNode(), axis)[0] for axis in "xy"]
        assert drawn == [age, case.result.measurements[f"{side}_mm3"]]
        assert_fills_the_plot(app)
    assert ui.colouringBox.currentText == "Deviation"
    assert case.part("mesh_left").GetDisplayNode().GetActiveScalarName() == "Deviation_z"


def compare_groups(app, ui):
    """Of a simulated cohort, whose atrophy is an inward effect on the left."""
    press(app, ui, ui.compareButton)
    surface = slicer.util.getNode("Template left mesh")
    legend = slicer.vtkSlicerColorLogic.GetColorLegendDisplayNode(surface)
    assert surface.GetDisplayNode().GetActiveScalarName() == "Effect"
    assert legend.GetTitleText() == "Effect (mm) (simulated data)"
    effect = slicer.util.arrayFromModelPointData(surface, "Effect")
    assert -effect.min() > effect.max() and ui.mapChoice.visible
    assert ui.studyTable.rowCount >= 2
