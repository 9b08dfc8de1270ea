"""Ways in which one person's result came to stand beside another's scan, and other faults.

Each runs in the application and on the test host, from an empty scene.
"""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import slicer

from HippoADLib import resources
from HippoADLib.gui.scene.case import Case, cases
from HippoADLib.results import files
from HippoADLib.results.result import read_result
from HippoADLib.results.study import read_study
from HippoADLib.results.table import read_table
from Testing.desktop.steps import (
    STORED_RESULT,
    assert_fills_the_plot,
    assert_has_percentiles,
    assert_only_shown,
    column,
    layers,
    open_results,
    outline_is_drawn,
    press,
    shown_case,
)

# Of a dock that leaves most of a laptop's screen to the views.
MAX_PANEL_WIDTH = 440


def two_people(app):
    first = open_results(app, STORED_RESULT)
    return first, open_results(app, app.batch_results() / "second")


def a_saved_scene_keeps_the_chosen_person_and_their_inputs(app):
    ui, (_, second) = app.ui, two_people(app)
    ui.outlineSelector.setCurrentNode(second.part("segmentation"))
    ui.covariatesEdit.text = "age=81"
    app.save_scene(app.folder / "scene.mrb")
    app.close_scene()
    assert_only_shown(app, None)
    assert ui.covariatesEdit.text == ""
    app.load_scene(app.folder / "scene.mrb")
    second = Case(slicer.util.getNode("second"))
    assert_only_shown(app, second)
    assert ui.outlineSelector.currentNode() is second.part("segmentation")
    assert ui.covariatesEdit.text == "age=81" and not second.is_edited


def another_scan_brings_its_own_curve_and_inputs(app):
    ui, (first, second) = app.ui, two_people(app)
    assert_only_shown(app, second)
    ui.outlineSelector.setCurrentNode(second.part("segmentation"))
    ui.covariatesEdit.text, ui.ageEdit.text, ui.sexMenu.currentText = "age=81", "81", "M"
    ui.scanSelector.setCurrentNode(first.scan)
    assert_only_shown(app, first)
    assert app.chart.GetTitle().startswith(first.scan.GetName())
    ui.outlineSelector.setCurrentNode(second.part("segmentation"))
    assert (ui.outlineSelector.currentNode(), ui.covariatesEdit.text) == (None, "")
    assert (ui.ageEdit.text, ui.sexMenu.currentText) == ("", "")
    ui.scanSelector.setCurrentNode(second.scan)
    assert_only_shown(app, second)
    assert ui.covariatesEdit.text == "age=81"


def a_loaded_volume_or_a_file_is_not_shown_under_an_earlier_result(app):
    first = open_results(app, STORED_RESULT)
    assert_only_shown(app, Case(app.load(resources.SAMPLE_SCAN)))
    app.ui.scanSelector.setCurrentNode(first.scan)
    app.ui.scanFilePath.text = "another.nii"
    assert_only_shown(app, None)
    assert app.ui.applyButton.enabled


def deleting_what_is_chosen_chooses_nothing_else(app):
    ui, (first, second) = app.ui, two_people(app)
    for name in ("one", "another"):
        slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSegmentationNode", name)
    for outline in (slicer.util.getNode("one"), second.part("segmentation")):
        ui.outlineSelector.setCurrentNode(outline)
        assert ui.outlineSelector.currentNode() is outline
        slicer.mrmlScene.RemoveNode(outline)
        assert ui.outlineSelector.currentNode() is None
    for case in (second, first):
        ui.scanSelector.setCurrentNode(case.scan)
        slicer.mrmlScene.RemoveNode(case.scan)
        assert_only_shown(app, None)
        assert not ui.applyButton.enabled


def every_edit_is_measured(app):
    ui = app.ui
    case = open_results(app, (app.batch_results() / "first").rename(app.folder / "first"))
    assert "enter the age" in ui.resultLabel.text
    ui.ageEdit.text, ui.sexMenu.currentText = "74,5", "F"
    outline, volumes = case.part("segmentation"), []
    left = outline.GetSegmentation().GetSegmentIdBySegmentName("Left hippocampus")
    for _ in range(2):
        app.erase_some()
        assert "Press Apply" in ui.resultLabel.text
        press(app, ui, ui.applyButton)
        assert_only_shown(app, case)
        assert "Press Apply" not in ui.resultLabel.text
        volumes.append(slicer.util.arrayFromSegmentBinaryLabelmap(outline, left, case.scan).sum())
        assert abs(case.result.measurements["left_mm3"] - volumes[-1]) < 2
    assert volumes[0] > volumes[1] + 5
    assert slicer.util.getNodesByClass("vtkMRMLSegmentationNode") == [outline]
    assert_has_percentiles(app, age=74.5)

    ui.outlineSelector.setCurrentNode(None)
    press(app, ui, ui.applyButton)
    assert case.result.measurements["left_mm3"] > volumes[0]
    assert outline.GetName().endswith("(edited)") and not outline.GetDisplayVisibility()


def a_result_in_an_empty_scene_has_its_outline_drawn(app):
    case = open_results(app, app.batch_results() / "first")
    assert outline_is_drawn(app)
    segment = case.part("segmentation").GetSegmentation().GetNthSegment(0)
    assert "5366008^Hippocampus~SCT^7771000^Left" in segment.GetTerminology()


def a_mask_lies_over_the_anatomy(app):
    case = open_results(app, app.batch_results() / "first")
    app.ui.showBox.currentIndex = app.ui.showBox.findText("Mask")
    scan, mask = layers()
    assert scan is case.scan
    both = sum(slicer.util.arrayFromVolume(side).sum() for side in case.parts("mask"))
    assert abs(slicer.util.arrayFromVolume(mask).sum() / both - 1) < 0.01
    tinted = np.ptp(app.pixels("Red"), axis=-1) > 40
    assert 0.01 < tinted.mean() < 0.15


def each_plot_gets_its_own_axes(app):
    ui, lines = app.enter("HippoADTrain"), ([[0, 100], [1, 0.4]], [[0.1, 0.6], [5, 9]], [[1], [3]])
    plots = [
        {"title": f"Plot {n}", "x": "x", "y": "y", "lines": {"line": line}}
        for n, line in enumerate(lines)
    ]
    study = read_study(STORED_RESULT.with_name("study-1"))
    (app.folder / files.STUDY).write_bytes(replace(study, plots=plots, models=[]).to_bytes())
    app.answers.append(app.folder)
    press(app, ui, ui.openButton)
    for index in range(ui.plotChoice.count):
        ui.plotChoice.currentIndex = index
        assert_fills_the_plot(app)
    assert app.least_width(ui) <= MAX_PANEL_WIDTH


def no_text_widens_the_panel(app):
    ui = app.ui
    open_results(app, STORED_RESULT)
    sections = (ui.detailsSection, ui.displaySection, ui.modelsSection, ui.inputSection)
    for section in sections:
        section.collapsed = False
    ui.scansPath.text = ""
    ui.runButton.click()
    ui.problemLabel.text = "/a/long/path/with/no/space" * 20
    width = app.least_width(ui)
    for section in sections:
        section.collapsed = True
    assert width <= MAX_PANEL_WIDTH, width


def a_scripts_result_shows_in_the_panel_and_its_report_is_a_page(app):
    from HippoAD import HippoADLogic

    assert_only_shown(app, HippoADLogic().open(STORED_RESULT))
    app.answers.append(app.folder / "sub.01")
    press(app, app.ui, app.ui.reportButton)
    assert "</html>" in (app.folder / "sub.01.html").read_text(encoding="utf-8")


def a_batch_is_gone_through_row_by_row(app):
    ui, table = app.ui, app.ui.resultsTable
    open_results(app, app.batch_results())
    assert column(table, "Scan") == ["first", "second", "third"]
    app.settle()
    place = table.mapToGlobal(table.rect.topLeft())
    app.click_row(table, 0)
    app.settle()
    assert table.mapToGlobal(table.rect.topLeft()) == place
    first = shown_case(app)
    assert first.result.id == "first" and not ui.previousButton.enabled
    ui.nextButton.click()
    assert shown_case(app).result.id == "second" and table.currentRow() == 1
    assert_only_shown(app, shown_case(app))
    ui.nextButton.click()
    assert_only_shown(app, None)
    assert "damaged" in ui.problemLabel.text and not ui.nextButton.enabled
    ui.scanSelector.setCurrentNode(first.scan)
    assert (table.currentRow(), ui.problemLabel.text) == (0, "")


def a_long_review_does_not_fill_the_scene(app):
    ui, result = app.ui, read_result(STORED_RESULT)
    for name in "abcde":
        shutil.copytree(STORED_RESULT, app.folder / name)
        (app.folder / name / files.RESULT).write_bytes(
            replace(result, id=name, input=name).to_bytes()
        )
    open_results(app, app.folder)
    counts = []
    while ui.nextButton.enabled:
        press(app, ui, ui.nextButton)
        assert_only_shown(app, shown_case(app))
        counts.append(slicer.mrmlScene.GetNumberOfNodes())
    assert [each.result.id for each in cases()] == ["c", "d", "e"]
    assert counts[-1] == counts[-2]


def verdicts_and_corrections_reach_the_folder_and_outlast_a_rerun(app):
    ui, table, out = app.ui, app.ui.resultsTable, app.batch_results()
    open_results(app, out)
    before = read_table(out / files.TABLE)
    ui.nextButton.click()
    scans = Path(shown_case(app).result.input).parent
    ui.rejectButton.click()
    assert "needs a reason" in ui.problemLabel.text
    ui.reasonField.text = "=motion"
    press(app, ui, ui.rejectButton)
    assert (shown_case(app).result.id, ui.reasonField.text) == ("second", "")

    app.erase_some()
    ui.acceptButton.click()
    assert "Press Apply" in ui.problemLabel.text
    press(app, ui, ui.applyButton)
    corrected = shown_case(app).result
    assert_only_shown(app, shown_case(app))
    assert read_result(out / "second") == corrected and corrected.score is not None
    volume = str(corrected.measurements["left_mm3"])
    assert float(volume) < float(before[1]["left_mm3"]) and column(table, "left_mm3")[1] == volume
    ui.acceptButton.click()

    reviews = ["rejected: =motion", "accepted", ""]
    assert column(table, "Review") == reviews
    assert [row["review"] for row in read_table(out / files.TABLE)] == reviews
    ui.scansPath.text, ui.outPath.text, ui.jobsSpin.value = str(scans), str(out), 1
    ui.runButton.click()
    app.run_until(lambda: not ui.cancelButton.visible)
    rows = read_table(out / files.TABLE)
    assert [row["review"] for row in rows] == column(table, "Review") == reviews
    assert (rows[1]["left_mm3"], rows[1]["corrected"]) == (volume, "yes")
    assert rows[1]["right_mm3"] == before[1]["right_mm3"]


def a_change_is_shown_as_two_aligned_scans_a_map_and_a_plot(app):
    ui = app.ui
    earlier, later = (app.load(resources.SAMPLE_SCAN) for _ in range(2))
    earlier.SetName("before")
    later.SetName("after")
    # A simulated rescan: the head lies elsewhere, and the noise is new.
    values = np.roll(slicer.util.arrayFromVolume(later), (2, 3, 1), axis=(0, 1, 2))
    noise = np.random.default_rng(0).normal(0, 0.01 * values.max(), values.shape)
    slicer.util.updateVolumeFromArray(later, np.abs(values + noise).astype("f4"))
    ui.earlierSelector.setCurrentNode(earlier)
    ui.applyButton.click()
    assert "years between the scans" in ui.problemLabel.text
    ui.intervalEdit.text = "1,5"
    press(app, ui, ui.applyButton)

    case, (last, first) = shown_case(app), layers()
    assert (last.GetName(), first.GetName()) == (
        "after since before",
        "after since before, earlier",
    )
    visits = (slicer.util.arrayFromVolume(each).ravel() for each in (first, last))
    assert np.corrcoef(*visits)[0, 1] > 0.95
    assert "1.50 years" in ui.resultLabel.text and not ui.applyButton.enabled
    assert case.part("mesh_left").GetDisplayNode().GetActiveScalarName() == "change_mm"
    assert app.chart is case.part("volumes")
    assert_fills_the_plot(app)
    app.picture("change")
    ui.scanSelector.setCurrentNode(earlier)
    assert_only_shown(app, Case(earlier))
    assert (ui.earlierSelector.currentNode(), ui.intervalEdit.text) == (None, "")


PARTS = (
    a_saved_scene_keeps_the_chosen_person_and_their_inputs,
    another_scan_brings_its_own_curve_and_inputs,
    a_loaded_volume_or_a_file_is_not_shown_under_an_earlier_result,
    deleting_what_is_chosen_chooses_nothing_else,
    every_edit_is_measured,
    a_result_in_an_empty_scene_has_its_outline_drawn,
    a_mask_lies_over_the_anatomy,
    each_plot_gets_its_own_axes,
    no_text_widens_the_panel,
    a_scripts_result_shows_in_the_panel_and_its_report_is_a_page,
    a_batch_is_gone_through_row_by_row,
    a_long_review_does_not_fill_the_scene,
    verdicts_and_corrections_reach_the_folder_and_outlast_a_rerun,
    a_change_is_shown_as_two_aligned_scans_a_map_and_a_plot,
)
