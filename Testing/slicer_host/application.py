"""A running "application": the real scene and logics, Qt, and the parts that slicer-core lacks."""

import importlib.util
import os
import sys
import time
import types
from importlib import metadata

import slicer
import vtk
from packaging.requirements import Requirement
from PySide6 import QtCore, QtWidgets

from Testing.slicer_host import pythonqt
from Testing.slicer_host.viewers import SliceViewer, ThreeDViewer, attached
from Testing.slicer_host.widgets import FormLoader

LOGICS = {
    "Colors": "vtkSlicerColorLogic",
    "Volumes": "vtkSlicerVolumesLogic",
    "Models": "vtkSlicerModelsLogic",
    "Segmentations": "vtkSlicerSegmentationsModuleLogic",
    "Cameras": "vtkSlicerCamerasModuleLogic",
}
SLICES = {"Red": "Axial", "Green": "Coronal", "Yellow": "Sagittal"}


class ScriptedLoadableModule:
    def __init__(self, parent):
        self.parent = parent


class ScriptedLoadableModuleWidget:
    def __init__(self, parent):
        self.parent, self.layout = parent, parent.layout()

    def setup(self):
        """The application adds its developer's section here."""


def pip_check(line):
    requirement = Requirement(line)
    return metadata.version(requirement.name) in requirement.specifier


def pip_ensure(requirements, constraints=None, requester=None):
    assert all(map(pip_check, requirements)), "the host installs nothing"


def provide(name, **members):
    module = sys.modules[f"slicer.{name}"] = types.ModuleType(f"slicer.{name}")
    vars(module).update(members)
    setattr(slicer, name, module)


class Application:
    """One for each process. `folder` takes its temporary files and its PythonSlicer."""

    def __init__(self, folder):
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
        self.qt = QtWidgets.QApplication([])
        self._start_scene(folder)
        self.three_d = ThreeDViewer(self.logic)
        self.slices = {name: SliceViewer(self.logic, name, plane) for name, plane in SLICES.items()}

        self.temporary = folder / "temporary files"
        self.temporary.mkdir()
        slicer.app = types.SimpleNamespace(
            temporaryPath=str(self.temporary), applicationLogic=lambda: self.logic
        )
        sys.modules["qt"] = pythonqt.qt_module(QUiLoader=FormLoader)
        provide("packaging", pip_check=pip_check, pip_ensure=pip_ensure)
        provide(
            "ScriptedLoadableModule",
            ScriptedLoadableModule=ScriptedLoadableModule,
            ScriptedLoadableModuleWidget=ScriptedLoadableModuleWidget,
        )
        # Like the real launcher, it stays alive as the interpreter's parent.
        self.launcher = folder / "PythonSlicer"
        self.launcher.write_text(f'#!/bin/sh\n"{sys.executable}" "$@"\nexit $?\n')
        self.launcher.chmod(0o755)
        os.environ["PATH"] += os.pathsep + str(folder)

    def _start_scene(self, folder):
        slicer.mrmlScene = self.scene = slicer.vtkMRMLScene()
        self.scene.AddNode(slicer.vtkMRMLCrosshairNode())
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

    def open_module(self, path):
        """Load a module's file as Slicer does, and return its widget, set up and shown."""
        specification = importlib.util.spec_from_file_location(path.stem, path)
        module = importlib.util.module_from_spec(specification)
        specification.loader.exec_module(module)
        getattr(module, path.stem)(types.SimpleNamespace(path=str(path)))
        frame = QtWidgets.QWidget()
        QtWidgets.QVBoxLayout(frame)
        widget = getattr(module, f"{path.stem}Widget")(pythonqt.Handle(frame))
        widget.setup()
        frame.show()
        return widget

    def close_module(self, widget):
        widget.cleanup()
        widget.parent.deleteLater()
        self.qt.sendPostedEvents(None, QtCore.QEvent.Type.DeferredDelete)
        self.scene.Clear(False)
        self.raise_slot_errors()

    def run_until(self, condition, limit_s=120):
        deadline = time.monotonic() + limit_s
        while not condition():
            assert time.monotonic() < deadline, "the event loop ran out of time"
            self.qt.processEvents()
            self.raise_slot_errors()
            time.sleep(0.01)
        self.raise_slot_errors()

    def raise_slot_errors(self):
        if pythonqt.slot_errors:
            raise pythonqt.slot_errors.pop()
