"""The HippoAD panel beyond one scan and one model: files, several models, looks and batches."""

import re
import shutil
import sys
import zipfile

import numpy as np
import pytest
import slicer
import vtk
from vtkmodules.util.numpy_support import vtk_to_numpy

from HippoADLib import resources
from Testing.gui.driving import apply, cells, children, press
from Testing.helpers import SAMPLE_CENTRES_MM, distances, saved, stored_as


@pytest.fixture
def case_of(ui):
    from HippoADLib.gui.scene.case import Case

    return lambda: Case(ui.scanSelector.currentNode())


def open_folder(host, ui, folder):
    host.dialog.answers.append(folder)
    ui.openButton.click()
    host.raise_slot_errors()


def test_two_models_give_scores_a_curve_a_table_and_one_folder(
    host, ui, case_of, prognosis, tmp_path
):
    host.dialog.answers.append(prognosis / "mesh.hippoad")
    ui.addModelButton.click()
    ui.modelsList.currentRow = 1
    assert "SIMULATED" in ui.cardLabel.text
    ui.sampleButton.click()
    apply(host, ui)
    assert "needs the person's age" in ui.problemLabel.text
    worker = children()

    ui.covariatesEdit.text = "age=70, sex=M"
    apply(host, ui)
    assert (ui.problemLabel.text, children()) == ("", worker)  # the same child served again
    case = case_of()
    outlook = case.result.predictions[1]
    assert f"{outlook['risk_1y']:.0%} within 1 year" in ui.resultLabel.text
    curve = host.chart.GetNthPlotSeriesNode(0).GetTableNode()
    assert slicer.util.arrayFromTableColumn(curve, "y").tolist() == outlook["dementia_free"]
    figures = case.part("figures")
    assert figures.GetCellText(0, 1).startswith(f"{case.result.measurements['left_mm3']:,.0f} mm³")

    tree = host.scene.GetSubjectHierarchyNode()
    (folder,) = {tree.GetItemParent(tree.GetItemByDataNode(node)) for node in case.nodes}
    assert tree.GetItemName(folder) == "Colin27 HippoAD"
    counts = (host.scene.GetNumberOfNodes(), tree.GetNumberOfItems())
    apply(host, ui)
    assert (host.scene.GetNumberOfNodes(), tree.GetNumberOfItems()) == counts

    assert ui.colouringBox.currentText == "Deviation"  # since the age is known
    ui.modelChoice.currentIndex, ui.colouringBox.currentIndex = 1, 0
    display = case.part("mesh_left").GetDisplayNode()
    assert display.GetActiveScalarName() == "Saliency_2"
    assert sum(display.GetScalarRange()) == 0
    legend = slicer.vtkSlicerColorLogic.GetColorLegendDisplayNode(case.part("mesh_left"))
    assert "simulated" in legend.GetTitleText()

    text = ui.resultLabel.text
    assert host.scene.WriteToMRB(str(tmp_path / "scene.mrb"))
    host.scene.Clear(False)
    assert (ui.covariatesEdit.text, ui.resultSection.visible) == ("", False)
    assert host.scene.ReadFromMRB(str(tmp_path / "scene.mrb"), True)
    host.qt.processEvents()
    assert (ui.resultLabel.text, ui.covariatesEdit.text) == (text, "age=70, sex=M")
    curve = case_of().part("outlook").GetNthPlotSeriesNode(0).GetTableNode()
    assert slicer.util.arrayFromTableColumn(curve, "y") == pytest.approx(outlook["dementia_free"])
    host.dialog.answers.append(tmp_path / "report.html")
    ui.reportButton.click()
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert host.opened[-1] == str(tmp_path / "report.html")
    assert "mm³" in page and "SIMULATED" in page
    assert {source[:5] for source in re.findall('src="(.*?)"', page)} == {"data:"}


def test_each_representation_and_colouring_can_be_shown(host, ui, case_of, predicted):
    open_folder(host, ui, predicted)
    case, red = case_of(), host.slices["Red"]
    pictures = set()
    for index in range(5):
        ui.showBox.currentIndex = index
        pictures.add(red.pixels().tobytes() + host.three_d.pixels().tobytes())
    assert len(pictures) == 5
    assert red.logic.GetSliceCompositeNode().GetForegroundVolumeID() == case.part("roi").GetID()
    assert case.part("roi_left").GetID() in ui.scanSelector.sortFilterProxyModel().hiddenNodeIDs

    ui.showBox.currentIndex, ui.colouringBox.currentIndex = 0, 1
    scores = slicer.util.arrayFromModelPointData(case.part("mesh_right"), "Prediction")
    assert set(scores) == {case.result.score}

    def tinted():
        return (np.ptp(red.pixels(), axis=-1) > 12).sum()

    usual = tinted()
    ui.thresholdSlider.value = 90
    assert tinted() < usual
    ui.thresholdSlider.value, ui.opacitySlider.value = 15, 0
    assert tinted() < usual


def test_a_batch_with_one_bad_scan_gives_a_table_whose_rows_open(
    host, ui, case_of, sample, tmp_path
):
    saved(stored_as(sample, "LIA"), tmp_path / "scans" / "a.nii.gz")
    (tmp_path / "scans" / "<b>.nii").write_bytes(b"no scan")
    ui.scansPath.text, ui.outPath.text = f'"{tmp_path / "scans"}"', str(tmp_path / "out")
    ui.commandBox.currentIndex = 2
    press(host, ui, ui.runButton)
    bad, good = cells(ui.resultsTable)
    assert "failed" in bad and good[0] == "a" and "ok" in good
    assert "1 of 2" in ui.problemLabel.text
    host.click_row(ui.resultsTable, 0)
    assert "damaged" in ui.problemLabel.text
    for _ in range(2):
        host.click_row(ui.resultsTable, 1)
        host.raise_slot_errors()
    assert str(case_of().result.measurements["left_mm3"]) in good
    assert sorted(case_of().scan.GetImageData().GetDimensions()) == sorted(sample.data.shape)
    assert len(slicer.util.getNodesByClass("vtkMRMLSegmentationNode")) == 1

    # As on another computer: the folder has moved, and the scan is not there.
    host.scene.Clear(False)
    shutil.rmtree(tmp_path / "scans")
    open_folder(host, ui, (tmp_path / "out").rename(tmp_path / "moved"))
    host.click_row(ui.resultsTable, 1)
    host.raise_slot_errors()
    outline = case_of().part("segmentation")
    segment = outline.GetSegmentation().GetSegmentIdBySegmentName("Left hippocampus")
    surface = vtk.vtkPolyData()
    outline.CreateClosedSurfaceRepresentation()
    outline.GetClosedSurfaceRepresentation(segment, surface)
    centre = vtk_to_numpy(surface.GetPoints().GetData()).mean(0)
    assert distances(centre, SAMPLE_CENTRES_MM["left"]) < 4
    assert 0 < max(case_of().scan.GetImageData().GetDimensions()) < 150


def test_a_dicom_folder_and_a_freesurfer_subject_are_taken_from_disk(
    host, ui, case_of, data, tmp_path
):
    with zipfile.ZipFile(data / "scans" / "siemens_enhanced_dicom.zip") as archive:
        archive.extractall(tmp_path)
    ui.scanFilePath.text = str(tmp_path / "siemens_enhanced_dicom")
    apply(host, ui)
    assert "2 DICOM series" in ui.problemLabel.text
    ui.seriesSpin.value = 6
    apply(host, ui)
    assert case_of().scan.GetImageData().GetDimensions() == (256, 256, 256)

    ui.scanFilePath.text = ui.outlineFilePath.text = str(data / "freesurfer" / "sub-0001")
    apply(host, ui)
    assert case_of().result.segmentation["source"] == "freesurfer"
    assert case_of().result.measurements["left_mm3"] == pytest.approx(4418, rel=0.01)


def test_deleting_the_input_during_a_run_is_safe(host, ui):
    ui.sampleButton.click()
    ui.applyButton.click()
    host.scene.RemoveNode(ui.scanSelector.currentNode())
    host.run_until(lambda: not ui.cancelButton.visible)
    assert "was removed" in ui.problemLabel.text
    assert not slicer.util.getNodesByClass("vtkMRMLSegmentationNode")


def test_a_wrong_option_and_a_wrong_model_become_messages(host, ui, tmp_path):
    ui.sampleButton.click()
    ui.axesEdit.text = "RRS"
    apply(host, ui)
    assert "one each of L or R" in ui.problemLabel.text
    (tmp_path / "a.hippoad").write_bytes(b"\xff" * 99)
    host.dialog.answers.append(tmp_path / "a.hippoad")
    ui.addModelButton.click()
    assert "damaged" in ui.problemLabel.text and ui.modelsList.count == 2


def test_settings_live_in_the_parameter_node(host, ui):
    node = host.scene.GetSingletonNode("HippoAD", "vtkMRMLScriptedModuleNode")
    ui.alignedCheck.checked = True
    assert node.GetParameter("aligned") == "true"
    node.SetParameter("axes", "ASL")
    assert ui.axesEdit.text == "ASL"


def test_the_sample_is_registered_and_the_self_test_passes(host, ui):
    from Testing.slicer_host import scripting

    for slot in host.on_startup[-2:]:
        slot()
    source = scripting.samples[-1]
    source["customDownloader"](source)
    assert ui.scanSelector.currentNode().GetName() == "Colin27"
    sys.modules["HippoAD"].HippoADTest().runTest()


def test_a_persons_inputs_outlast_a_renaming_but_not_another_scan(host, ui):
    ui.sampleButton.click()
    ui.covariatesEdit.text = "age=70"
    ui.scanSelector.renamed()
    assert ui.covariatesEdit.text == "age=70"
    ui.scanFilePath.text = "other.nii"
    assert ui.covariatesEdit.text == ""
    ui.scanSelector.setCurrentNode(host.load(resources.SAMPLE_SCAN))
    assert ui.scanFilePath.text == ""


def test_a_volume_that_moves_during_a_run_gets_no_result(host, ui):
    ui.sampleButton.click()
    ui.applyButton.click()
    ui.scanSelector.currentNode().SetOrigin(9, 9, 9)
    host.run_until(lambda: not ui.cancelButton.visible)
    assert "was changed" in ui.problemLabel.text


def test_a_result_of_format_1_opens_whole(host, ui, case_of):
    open_folder(host, ui, resources.ROOT.parent / "Testing" / "formats" / "result-1")
    assert ui.problemLabel.text == ""
    for kind in ("mesh", "pointcloud", "mask", "texture", "roi"):
        assert len(case_of().parts(kind)) == 2
    assert all(map(case_of().part, ("segmentation", "saliency", "outlook", "report")))
