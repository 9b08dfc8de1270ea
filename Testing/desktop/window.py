"""What only the application can show."""

import qt
import slicer

from HippoADLib import resources
from HippoADLib.gui.scene.case import Case
from Testing.desktop.steps import (
    assert_only_shown,
    open_results,
    outline_is_drawn,
    press,
    shown_case,
)


def a_scan_on_disk_in_an_outside_python_with_a_wide_panel(app):
    ui, dock = app.ui, app.window.findChild("QDockWidget", "PanelDockWidget")
    before, width = ui.pythonPath.text, dock.width
    app.window.resizeDocks([dock], [640], qt.Qt.Horizontal)
    ui.pythonPath.text, ui.scanFilePath.text = app.python, str(resources.SAMPLE_SCAN)
    try:
        press(app, ui, ui.applyButton)
        assert outline_is_drawn(app)
    finally:
        ui.pythonPath.text = before
        app.window.resizeDocks([dock], [width], qt.Qt.Horizontal)
    assert_only_shown(app, shown_case(app))


def a_script_analyses_the_sample_of_sample_data(app):
    import SampleData

    from HippoAD import HippoADLogic

    logic = SampleData.SampleDataLogic()
    source = logic.sourceForSampleName("Colin27")
    source.customDownloader(source)
    case = HippoADLogic().analyse(slicer.util.getNode("Colin27"))
    assert_only_shown(app, Case(case.scan))


def slicer_knows_the_segments_terms(app):
    case = open_results(app, app.batch_results() / "first")
    terms, segments = slicer.modules.terminologies.logic(), case.part("segmentation")
    for number, side in enumerate(("Left", "Right")):
        entry = slicer.vtkSlicerTerminologyEntry()
        segment = segments.GetSegmentation().GetNthSegment(number)
        assert terms.DeserializeTerminologyEntry(segment.GetTerminology(), entry)
        assert entry.GetTypeModifierObject().GetCodeMeaning() == side
        assert segment.GetName() == f"{side} hippocampus"


PARTS = (
    a_scan_on_disk_in_an_outside_python_with_a_wide_panel,
    a_script_analyses_the_sample_of_sample_data,
    slicer_knows_the_segments_terms,
)
