"""The running application, with the methods that the test host has too."""

import shutil
import tempfile
import time
import traceback
import types
from functools import cached_property
from pathlib import Path

import ctk
import numpy as np
import qt
import slicer
import vtk
from vtkmodules.util.numpy_support import vtk_to_numpy

from HippoADLib import resources
from HippoADLib.gui.process import installer, interpreter

SCREEN = (1366, 768)
# Less a title bar and a task bar.
WINDOW = (1366, 700)
# Slicer 5.12 logs this whenever it closes a scene with two segmentations, without HippoAD too.
ON_CLOSING = "Unable to find subject hierarchy item for segmentation node"


class Desktop:
    def __init__(self, plan):
        self.root, self.python, self._pictures = (
            Path(plan["folder"]),
            plan["python"],
            plan["pictures"],
        )
        self._log = slicer.app.errorLogModel()
        self._log.connect("entryAdded(ctkErrorLogLevel::LogLevel)", self._on_logged)
        self._errors, self._closing = [], False
        self.answers, self.opened = [], []

        def answer(*_):
            return str(self.answers.pop(0))

        qt.QFileDialog = types.SimpleNamespace(
            getOpenFileName=answer, getSaveFileName=answer, getExistingDirectory=answer
        )
        qt.QDesktopServices = types.SimpleNamespace(
            openUrl=lambda url: self.opened.append(url.toLocalFile())
        )
        if not installer.is_installed(["prognosis"]):
            interpreter.set_outside_python(self.python)
        self.window = slicer.util.mainWindow()
        self.window.move(0, 0)
        self.window.resize(*WINDOW)
        self.window.findChild("ctkCollapsibleButton", "DataProbeCollapsibleWidget").hide()
        self.train_ui, self.ui = self.enter("HippoADTrain"), self.enter("HippoAD")

    def problems_of(self, part):
        """From an empty scene. An error in the log is one, as is a window that has grown."""
        self.folder = Path(tempfile.mkdtemp(dir=self.root))
        try:
            self.close_scene()
            slicer.app.layoutManager().setLayout(slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView)
            self.enter("HippoAD").reviewSection.collapsed = True
            part(self)
            self.settle()
            size = (self.window.width, self.window.height)
            assert size[0] <= SCREEN[0] and size[1] <= SCREEN[1], size
            problems = self._logged_errors()
        except Exception:
            problems = [traceback.format_exc(), *self._logged_errors()]
        if problems:
            self.picture(f"failed {part.__name__}")
        for ui in (self.ui, self.train_ui):
            ui.cancelButton.click()
        return problems

    def _on_logged(self, level):
        text = self._log.logEntryDescription(self._log.logEntryCount() - 1)
        slicers_own = self._closing and ON_CLOSING in text
        if level >= ctk.ctkErrorLogLevel.Error and not slicers_own:
            self._errors.append(text)

    def _logged_errors(self):
        found, self._errors = self._errors, []
        return found

    def enter(self, module):
        slicer.util.selectModule(module)
        return slicer.util.getModuleWidget(module).panel.ui

    @cached_property
    def _batch(self):
        scans = self.root / "scans"
        scans.mkdir()
        for name in ("first", "second"):
            shutil.copyfile(resources.SAMPLE_SCAN, scans / f"{name}.nii.gz")
        (scans / "third.nii.gz").write_text("no scan")
        slicer.util.getModuleLogic("HippoAD").batch(scans, self.root / "results", jobs=1)
        return self.root / "results"

    def batch_results(self):
        """A copy of what `predict` made of the sample twice, and of a damaged file."""
        return Path(shutil.copytree(self._batch, self.folder / "results"))

    def run_until(self, condition, limit_s=900):
        deadline = time.monotonic() + limit_s
        while not condition():
            assert time.monotonic() < deadline, "the event loop ran out of time"
            slicer.app.processEvents()
            time.sleep(0.02)

    def settle(self):
        """Layouts and views are brought up to date by timers."""
        end = time.monotonic() + 0.3
        self.run_until(lambda: time.monotonic() > end)
        for _level_of_nesting in range(6):
            slicer.app.processEvents()

    def load(self, path):
        return slicer.util.loadVolume(str(path))

    def save_scene(self, path):
        assert slicer.util.saveScene(str(path))

    def close_scene(self):
        self._closing = True
        slicer.mrmlScene.Clear(False)
        self.settle()
        self._closing = False

    def load_scene(self, path):
        slicer.util.loadScene(str(path))
        self.settle()

    def click_row(self, table, row):
        place = qt.QPointF(table.visualItemRect(table.item(row, 0)).center())
        for kind in (qt.QEvent.MouseButtonPress, qt.QEvent.MouseButtonRelease):
            left, plain = qt.Qt.LeftButton, qt.Qt.NoModifier
            slicer.app.sendEvent(table.viewport(), qt.QMouseEvent(kind, place, left, left, plain))

    def press_keys(self, key):
        """With Alt. Qt offers a key to the shortcuts when it is sent to a widget."""
        slicer.app.setActiveWindow(self.window)
        self.settle()
        slicer.app.sendEvent(self.window, qt.QKeyEvent(qt.QEvent.KeyPress, key, qt.Qt.AltModifier))
        self.settle()

    def erase_some(self):
        """Edit outline, one dab of the eraser on the left hippocampus, and back to HippoAD."""
        self.ui.editButton.click()
        assert slicer.util.selectedModule() == "SegmentEditor"
        editor = slicer.util.getModuleWidget("SegmentEditor").editor
        outline = editor.segmentationNode()
        left = outline.GetSegmentation().GetSegmentIdBySegmentName("Left hippocampus")
        editor.setCurrentSegmentID(left)
        editor.setActiveEffectByName("Erase")
        editor.activeEffect().setCommonParameter("BrushDiameterIsRelative", 0)
        editor.activeEffect().setCommonParameter("BrushAbsoluteDiameter", 6)
        scan = editor.sourceVolumeNode()
        voxels = np.argwhere(slicer.util.arrayFromSegmentBinaryLabelmap(outline, left, scan))
        to_world = vtk.vtkMatrix4x4()
        scan.GetIJKToRASMatrix(to_world)
        view = slicer.app.layoutManager().sliceWidget("Red")
        point = to_world.MultiplyPoint([*voxels[len(voxels) // 2][::-1], 1])[:3]
        view.mrmlSliceNode().JumpSliceByCentering(*point)
        self.settle()
        x, y = (size // 2 for size in view.mrmlSliceNode().GetDimensions()[:2])
        slicer.util.clickAndDrag(view, start=(x, y), end=(x + 2, y + 2), steps=2)
        self.enter("HippoAD")

    @property
    def chart(self):
        view = slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLPlotViewNode")
        return view.GetPlotChartNode() if view else None

    def plot_ranges(self):
        """Of the x and the y axis, as drawn."""
        self.settle()
        chart = slicer.app.layoutManager().plotWidget(0).plotView().chart()
        axes = map(chart.GetAxis, (vtk.vtkAxis.BOTTOM, vtk.vtkAxis.LEFT))
        return [(axis.GetMinimum(), axis.GetMaximum()) for axis in axes]

    def pixels(self, slice_name):
        self.settle()
        view = slicer.app.layoutManager().sliceWidget(slice_name).sliceView()
        view.forceRender()
        camera = vtk.vtkWindowToImageFilter()
        camera.SetInput(view.renderWindow())
        camera.Update()
        return vtk_to_numpy(camera.GetOutput().GetPointData().GetScalars()).copy()

    def least_width(self, ui):
        self.settle()
        return ui.resultSection.parent().minimumSizeHint.width()

    def picture(self, name):
        """Whether or not it is taken, no text in it may be cut short."""
        self.settle()
        for ui in (self.ui, self.train_ui):
            for key, label in vars(ui).items():
                if key.endswith("Label") and label.visible and not name.startswith("failed"):
                    assert label.height >= label.heightForWidth(label.width), key
        if self._pictures:
            slicer.util.forceRenderAllViews()
            assert self.window.grab().save(str(Path(self._pictures, f"{name}.png")))
