import zipfile

import numpy as np
import pytest
import slicer
import vtk
from scipy.spatial import cKDTree

from HippoADLib.gui.scene.case import Case
from HippoADLib.imaging.image import transform_points
from HippoADLib.results.colours import SIDE_COLOURS
from Testing.gui.driving import apply, children
from Testing.helpers import SAMPLE_CENTRES_MM, centre_of, distances, motion, saved, stored_as

# Far from the template's own place, so that a result left in template space would show.
MOVE = motion((12, -6, 8), (30, -45, 60))


def affine_of(volume):
    matrix = vtk.vtkMatrix4x4()
    volume.GetIJKToRASMatrix(matrix)
    return slicer.util.arrayFromVTKMatrix(matrix)


def segment_mask(case, side):
    node = case.part("segmentation")
    segment = node.GetSegmentation().GetSegmentIdBySegmentName(f"{side.capitalize()} hippocampus")
    return slicer.util.arrayFromSegmentBinaryLabelmap(node, segment, case.scan).T > 0, segment


def colour_shares(pixels):
    """How much of a picture is clearly red or blue, and how much is mid grey."""
    red, green, blue = np.moveaxis(pixels.astype(int), -1, 0)
    coloured = ((red - blue > 60) & (green < 170)) | ((blue - red > 90) & (red < 100))
    return coloured.mean(), ((np.ptp(pixels, axis=-1) < 3) & (red > 40) & (red < 130)).mean()


@pytest.mark.parametrize("axes", ["RAS", "LIA"])
def test_apply_puts_everything_on_the_scans_hippocampi(host, ui, sample, labels, axes, tmp_path):
    scan = host.load(saved(stored_as(sample, axes).moved(MOVE), tmp_path / "scan.nii"))
    assert len(apply(host, ui)) >= 4
    assert ui.problemLabel.text == ""
    case = Case(scan)

    overlay = case.part("saliency")
    seen = np.argwhere(slicer.util.arrayFromVolume(overlay).T != 0)
    seen = transform_points(np.linalg.inv(MOVE) @ affine_of(overlay), seen)
    for side, label in (("left", 17), ("right", 53)):
        anatomy = transform_points(MOVE, SAMPLE_CENTRES_MM[side])
        # The sample's sides differ in shape, so this also shows a mirrored result.
        expected = centre_of(labels.data == label, MOVE @ labels.affine)
        mask, _ = segment_mask(case, side)
        assert distances(centre_of(mask, affine_of(scan)), anatomy) < 4
        assert distances(centre_of(mask, affine_of(scan)), expected) < 0.3
        points = slicer.util.arrayFromModelPoints(case.part(f"mesh_{side}"))
        assert (
            cKDTree(transform_points(affine_of(scan), np.argwhere(mask))).query(points)[0].max() < 2
        )
        half = seen[np.sign(seen[:, 0]) == np.sign(SAMPLE_CENTRES_MM[side][0])]
        assert distances(half.mean(0), SAMPLE_CENTRES_MM[side]) < 8
        saliency = slicer.util.arrayFromModelPointData(case.part(f"mesh_{side}"), "Saliency")
        assert 0.1 < np.isfinite(saliency).mean() < 0.35
        assert (
            cKDTree(transform_points(MOVE, half)).query(points[np.isfinite(saliency)])[0].max()
            < 1.5
        )

    assert case.part("mesh_left").GetDisplayNode().GetActiveScalarName() == "Saliency_2"
    assert colour_shares(host.three_d.pixels()[:300])[0] > 0.002
    ui.modelChoice.currentIndex = 0
    for name, viewer in host.slices.items():
        pixels = viewer.pixels()
        assert (distances(pixels, SIDE_COLOURS["left"]) < 10).sum() > 100, name
        assert viewer.logic.GetSliceCompositeNode().GetForegroundVolumeID() == overlay.GetID()
    coloured, grey = colour_shares(host.three_d.pixels()[:300])
    assert 0.002 < coloured < grey
    assert slicer.vtkSlicerColorLogic.GetColorLegendDisplayNode(
        case.part("mesh_left")
    ).GetVisibility()
    for words in (
        f"Score {case.result.score:.2f}",
        f"{case.result.measurements['left_mm3']:,.0f} mm³",
        "Estimated age",
        "research use",
    ):
        assert words in ui.resultLabel.text
    for words in ("OASIS-1", "Fit to the template", "Intracranial volume"):
        assert words in ui.detailsLabel.text and words not in ui.resultLabel.text


def test_a_result_moves_with_its_scan_and_survives_saving(host, ui, tmp_path):
    ui.sampleButton.click()
    transform = host.scene.AddNewNodeByClass("vtkMRMLTransformNode")
    slicer.util.updateTransformMatrixFromArray(transform, motion(shift=(40, 0, 0)))
    ui.scanSelector.currentNode().SetAndObserveTransformNodeID(transform.GetID())
    apply(host, ui)
    assert {
        node.GetParentTransformNode()
        for node in Case(ui.scanSelector.currentNode()).nodes
        if node.IsA("vtkMRMLDisplayableNode")
    } == {transform}
    ui.colouringBox.currentIndex = 3
    assert (
        Case(ui.scanSelector.currentNode())
        .part("mesh_right")
        .GetDisplayNode()
        .GetActiveScalarName()
        == "Thickness"
    )
    ui.colouringBox.currentIndex = 0
    text, before = ui.resultLabel.text, colour_shares(host.three_d.pixels())

    assert host.scene.WriteToMRB(str(tmp_path / "scene.mrb"))
    host.scene.Clear(False)
    assert host.scene.ReadFromMRB(str(tmp_path / "scene.mrb"), True)
    host.qt.processEvents()
    assert ui.resultLabel.text == text
    assert colour_shares(host.three_d.pixels()) == pytest.approx(before, rel=0.1)


def test_a_refusal_is_shown_in_place_of_a_result(host, ui, data):
    scan = host.load(data / "unsuitable" / "thick_slices.nii.gz")
    apply(host, ui)
    assert ui.problemLabel.text.startswith("thick_slices: the resolution is too low")
    assert not Case(scan).nodes and not ui.resultSection.visible


@pytest.mark.parametrize("how", ["cancel", "close the scene"])
def test_stopping_ends_the_whole_process_tree(host, ui, how):
    ui.sampleButton.click()
    ui.applyButton.click()
    host.run_until(lambda: len(children()) == 2)
    ui.cancelButton.click() if how == "cancel" else host.scene.Clear(False)
    host.run_until(lambda: not children(), limit_s=2)
    assert not ui.progressBar.visible and not ui.resultSection.visible


def test_a_crash_becomes_a_message(host, ui):
    launcher = host.launcher.read_text()
    host.launcher.write_text("#!/bin/sh\nprintf 'Speicher \\374berlauf'\nkill -9 $$\n")
    try:
        ui.sampleButton.click()
        apply(host, ui)
    finally:
        host.launcher.write_text(launcher)
    assert "The work crashed" in ui.problemLabel.text


def test_declining_to_install_becomes_a_message(host, ui, monkeypatch):
    asked = {}

    def decline(requirements, constraints, **_):
        asked.update(requirements=requirements, held=constraints.read_text())
        raise RuntimeError("User declined package installation")

    monkeypatch.setattr(slicer.packaging, "pip_ensure", decline)
    monkeypatch.setattr(
        slicer.packaging, "pip_check", lambda wanted: str(wanted).startswith("torch")
    )
    ui.sampleButton.click()
    ui.applyButton.click()
    assert "not installed" in ui.problemLabel.text
    assert f"numpy=={np.__version__}" in asked["held"]
    assert any(line.startswith("nibabel") for line in asked["requirements"])


def test_a_second_click_starts_no_second_install(host, ui, train_ui, monkeypatch, tmp_path):
    seen = []

    def install(*_, **__):
        """The window stays alive meanwhile."""
        seen.append((ui.applyButton.enabled, ui.progressBar.visible, ui.cancelButton.enabled))
        host.answers.append(tmp_path)
        train_ui.simulateButton.click()
        raise RuntimeError("declined")

    monkeypatch.setattr(slicer.packaging, "pip_ensure", install)
    monkeypatch.setattr(slicer.packaging, "pip_check", lambda wanted: isinstance(wanted, str))
    ui.sampleButton.click()
    ui.applyButton.click()
    assert seen == [(False, True, False)] and ui.applyButton.enabled
    assert "being installed" in train_ui.problemLabel.text


def test_on_macos_an_outside_python_does_the_work(host, ui, monkeypatch, tmp_path):
    monkeypatch.setattr(slicer.packaging, "pip_check", lambda wanted: False)
    ui.sampleButton.click()
    with monkeypatch.context() as patch:
        patch.setattr("sys.platform", "darwin")
        ui.applyButton.click()
    assert "another Python" in ui.problemLabel.text

    python = tmp_path / "python"
    python.write_text("#!/bin/sh\necho \"ModuleNotFoundError: No module named 'torch'\"\n")
    python.chmod(0o755)
    ui.pythonPath.text = str(python)
    apply(host, ui)
    assert "Install HippoAD into the Python" in ui.problemLabel.text
    assert host.scene.WriteToMRB(str(tmp_path / "scene.mrb"))
    with zipfile.ZipFile(tmp_path / "scene.mrb") as saved_scene:
        (name,) = (name for name in saved_scene.namelist() if name.endswith(".mrml"))
        assert str(python).encode() not in saved_scene.read(name)


@pytest.mark.parametrize("side", ["left", "right"])
def test_slicer_opens_each_representation_in_the_right_place(
    host, ui, predicted, sample, labels, side
):
    voxels = transform_points(
        labels.affine, np.argwhere(labels.data == {"left": 17, "right": 53}[side])
    )
    expected = voxels.mean(0)
    for name in ("mask", "texture"):
        volume = host.load(predicted / f"{name}_{side}.nrrd")
        assert (
            distances(
                centre_of(slicer.util.arrayFromVolume(volume).T > 0, affine_of(volume)), expected
            )
            < 0.3
        )
    roi = host.load(predicted / f"roi_{side}.nrrd")
    values = slicer.util.arrayFromVolume(roi).T
    at = transform_points(np.linalg.inv(sample.affine) @ affine_of(roi), np.argwhere(values >= 0))
    assert np.corrcoef(sample.data[tuple(at.round().astype(int).T)], values.ravel())[0, 1] > 0.95
    for name in ("mesh", "pointcloud"):
        model = host.logics["Models"].AddModel(str(predicted / f"{name}_{side}.vtp"))
        assert cKDTree(voxels).query(slicer.util.arrayFromModelPoints(model))[0].max() < 2
