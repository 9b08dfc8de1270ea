"""docs/tutorial.md, step by step. Its pictures are taken here."""

import shutil

import qt
import slicer

from HippoADLib import resources
from HippoADLib.results import files
from Testing.desktop.steps import (
    assert_fills_the_plot,
    assert_has_percentiles,
    assert_only_shown,
    assert_population_is_nobodys,
    column,
    compare_groups,
    outline_is_drawn,
    press,
    shown_case,
)


def analyse_a_scan(app):
    ui = app.ui
    ui.sampleButton.click()
    press(app, ui, ui.applyButton)
    assert_only_shown(app, shown_case(app))
    assert outline_is_drawn(app)
    app.picture("apply")
    app.answers.append(app.folder / "report.html")
    press(app, ui, ui.reportButton)
    assert app.opened[-1].endswith("report.html")
    ui.ageEdit.text, ui.sexMenu.currentText = "30", "M"
    press(app, ui, ui.applyButton)
    assert_has_percentiles(app, age=30)
    app.picture("percentiles")


def review_a_folder(app):
    ui, scans = app.ui, app.folder / "scans"
    scans.mkdir()
    for name in ("first", "second"):
        shutil.copyfile(resources.SAMPLE_SCAN, scans / f"{name}.nii.gz")
    (scans / "third.nii.gz").write_text("no scan")
    ui.scansPath.text, ui.outPath.text = str(scans), str(app.folder / "results")
    ui.runButton.click()
    app.run_until(lambda: not ui.cancelButton.visible)
    assert column(ui.resultsTable, "Status") == ["ok", "ok", "failed"]
    app.press_keys(qt.Qt.Key_Right)
    app.press_keys(qt.Qt.Key_A)
    assert column(ui.resultsTable, "Review") == ["accepted", "", ""]
    assert shown_case(app).result.id == "second"
    ui.showBox.currentIndex = ui.showBox.findText("Texture")
    ui.colouringBox.currentIndex = ui.colouringBox.findText("Thickness")
    app.picture("batch")


def train_explain_and_predict(app):
    ui = app.enter("HippoADTrain")
    ui.subjectsSpin.value = 60
    app.answers.append(app.folder)
    press(app, ui, ui.simulateButton)
    ui.taskBox.currentIndex = ui.taskBox.findText("prognosis")
    assert ui.meshCheck.checked and ui.pointcloudCheck.checked
    ui.maskCheck.checked = ui.textureCheck.checked = ui.roiCheck.checked = False
    ui.trainButton.click()
    app.run_until(lambda: ui.plotChoice.count > 1 or not ui.cancelButton.visible)
    assert_fills_the_plot(app)
    app.picture("training")
    ui.cancelButton.click()
    assert not (app.folder / "study" / files.METRICS).exists()

    press(app, ui, ui.trainButton)
    for index in reversed(range(ui.plotChoice.count)):
        ui.plotChoice.currentIndex = index
        assert_fills_the_plot(app)
    assert "Kaplan-Meier" in app.chart.GetTitle()
    app.picture("comparison")

    press(app, ui, ui.explainButton)
    app.picture("population")
    assert_population_is_nobodys(app)

    app.enter("HippoADTrain")
    compare_groups(app, ui)
    app.picture("groups")

    ui = app.enter("HippoAD")
    ui.sampleButton.click()
    items = (ui.modelsList.item(row) for row in range(ui.modelsList.count))
    next(item for item in items if item.text().startswith("study-mesh")).setCheckState(
        qt.Qt.Checked
    )
    press(app, ui, ui.applyButton)
    ui.modelChoice.currentIndex = 1
    case = shown_case(app)
    assert_only_shown(app, case)
    assert_fills_the_plot(app)
    legend = slicer.vtkSlicerColorLogic.GetColorLegendDisplayNode(case.part("mesh_left"))
    assert "simulated" in legend.GetTitleText()
    app.picture("prognosis")


PARTS = (analyse_a_scan, review_a_folder, train_explain_and_predict)
