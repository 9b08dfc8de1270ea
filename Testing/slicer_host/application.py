"""A running "application": the real scene and logics, Qt, and the parts that slicer-core lacks."""

import importlib.util
import os
import sys
import time
import types

import slicer
import vtk
from PySide6 import QtCore, QtWidgets

from Testing.slicer_host import pythonqt, scripting
from Testing.slicer_host.user import User
from Testing.slicer_host.viewers import PlotViewer, SliceViewer, ThreeDViewer, attached
from Testing.slicer_host.widgets import FileDialog, FormLoader

LOGICS = {
    "Colors": "vtkSlicerColorLogic",
    "Volumes": "vtkSlicerVolumesLogic",
    "Models": "vtkSlicerModelsLogic",
    "Segmentations": "vtkSlicerSegmentationsModuleLogic",
    "Cameras": "vtkSlicerCamerasModuleLogic",
    "Plots": "vtkSlicerPlotsLogic",
}
LAUNCHER = """#!/bin/sh
"{python}" "$@"
status=$?
exit $((status > 128 ? 1 : status))
"""
SLICES = {"Red": "Axial", "Green": "Coronal", "Yellow": "Sagittal"}


class Application(User):
    """One for each process. `folder` takes its temporary files and its PythonSlicer."""

    def __init__(self, folder):
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
        self.qt = QtWidgets.QApplication([])
        self._start_scene(folder)
        self.three_d = ThreeDViewer(self.logic)
        self.slices = {name: SliceViewer(self.logic, name, plane) for name, plane in SLICES.items()}

        self.temporary = folder / "temporary files"
        self.temporary.mkdir()
        self.settings = QtCore.QSettings(
            str(folder / "Slicer.ini"), QtCore.QSettings.Format.IniFormat
        )
        self.widgets = {}
        self.on_startup, self.opened, self.dialog = [], [], FileDialog()
        self.answers = self.dialog.answers
        slicer.app = types.SimpleNamespace(
            temporaryPath=str(self.temporary),
            applicationLogic=lambda: self.logic,
            processEvents=self._process_events,
            userSettings=lambda: self.settings,
            connect=lambda signal, slot: {"startupCompleted()": self.on_startup}[signal].append(
                slot
            ),
        )
        sys.modules["qt"] = pythonqt.qt_module(
            QUiLoader=FormLoader,
            QFileDialog=self.dialog,
            QDesktopServices=types.SimpleNamespace(
                openUrl=lambda url: self.opened.append(url.toLocalFile())
            ),
        )
        scripting.provide_all()
        self.editor = scripting.SegmentEditor()
        slicer.util.getModuleWidget = {"SegmentEditor": self.editor}.__getitem__
        slicer.util.selectModule = self.editor.select
        slicer.util.startupEnvironment = lambda: dict(os.environ)
        # Like the real launcher, it stays alive as the interpreter's parent, and a crash is 1.
        self.launcher = folder / "PythonSlicer"
        self.launcher.write_text(LAUNCHER.format(python=sys.executable))
        self.launcher.chmod(0o755)
        os.environ["PATH"] += os.pathsep + str(folder)

    def _start_scene(self, folder):
        slicer.mrmlScene = self.scene = slicer.vtkMRMLScene()
        self.scene.AddNode(slicer.vtkMRMLCrosshairNode())
        layout = self.scene.AddNode(slicer.vtkMRMLLayoutNode())
        for arrangement in (
            layout.SlicerLayoutNone,
            layout.SlicerLayoutFourUpView,
            layout.SlicerLayoutOneUpPlotView,
        ):
            layout.AddLayoutDescription(arrangement, "<layout/>")
        plot_view = slicer.vtkMRMLPlotViewNode()
        plot_view.SetLayoutName("PlotView1")
        self.plot = PlotViewer(self.scene.AddNode(plot_view))
        slicer.vtkMRMLSliceNode.AddDefaultSliceOrientationPresets(self.scene, True)
        self.logic = slicer.vtkSlicerApplicationLogic()
        self.logic.SetMRMLScene(self.scene)
        self.logic.SetTemporaryPath(str(folder))
        self.logic.SetSliceLogics(vtk.vtkCollection())
        self.logic.SetViewLogics(vtk.vtkCollection())
        self._remote, self._data_io = slicer.vtkMRMLRemoteIOLogic(), slicer.vtkDataIOManagerLogic()
        self._remote.GetCacheManager().SetRemoteCacheDirectory(str(folder / "cache"))
        self._data_io.SetMRMLApplicationLogic(self.logic)
        self._data_io.SetAndObserveDataIOManager(self._remote.GetDataIOManager())
        self.logic.SetMRMLSceneDataIO(self.scene, self._remote, self._data_io)
        self.logics = {
            name: attached(getattr(slicer, kind)(), self.logic) for name, kind in LOGICS.items()
        }
        for name, logic in self.logics.items():
            self.logic.SetModuleLogic(name, logic)
        self.logic.SetColorLogic(self.logics["Colors"])
        modules = {
            name.lower(): types.SimpleNamespace(logic=lambda found=logic: found)
            for name, logic in self.logics.items()
        }
        slicer.modules = types.SimpleNamespace(**modules)

    def load_module(self, path):
        """Run a module's file as Slicer does at its start."""
        specification = importlib.util.spec_from_file_location(path.stem, path)
        module = sys.modules[path.stem] = importlib.util.module_from_spec(specification)
        specification.loader.exec_module(module)
        module.description = types.SimpleNamespace(path=str(path))
        getattr(module, path.stem)(module.description)
        return module

    def open_module(self, path):
        """The module's widget, set up and shown."""
        frame = QtWidgets.QWidget()
        QtWidgets.QVBoxLayout(frame)
        widget = getattr(self.load_module(path), f"{path.stem}Widget")(pythonqt.Handle(frame))
        widget.setup()
        widget.enter()
        frame.show()
        self.widgets[path.stem] = widget
        return widget

    @property
    def chart(self):
        """The one that the plot view shows."""
        return self.plot.node.GetPlotChartNode()

    def _process_events(self):
        self.qt.processEvents()
        self.raise_slot_errors()

    def close_module(self, widget):
        widget.cleanup()
        widget.parent.deleteLater()
        self.qt.sendPostedEvents(None, QtCore.QEvent.Type.DeferredDelete)
        self.scene.Clear(False)
        self.settings.clear()
        self.raise_slot_errors()

    def run_until(self, condition, limit_s=120):
        deadline = time.monotonic() + limit_s
        while not condition():
            assert time.monotonic() < deadline, "the event loop ran out of time"
            self._process_events()
            time.sleep(0.01)
        self.raise_slot_errors()

    def raise_slot_errors(self):
        if pythonqt.slot_errors:
            raise pythonqt.slot_errors.pop()
