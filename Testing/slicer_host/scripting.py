"""The modules that the application has and slicer-core lacks, as far as HippoAD uses them."""

import sys
import types
import unittest
from importlib import metadata

import slicer
from packaging.requirements import Requirement

samples = []


class ScriptedLoadableModule:
    def __init__(self, parent):
        self.parent = parent


class ScriptedLoadableModuleWidget:
    def __init__(self, parent):
        self.parent, self.layout = parent, parent.layout()

    def setup(self):
        """The application adds its developer's section here."""


class ScriptedLoadableModuleLogic:
    def __init__(self):
        super().__init__()
        self.moduleName = type(self).__name__.removesuffix("Logic")

    def getParameterNode(self):
        scene = slicer.mrmlScene
        if not scene.GetSingletonNode(self.moduleName, "vtkMRMLScriptedModuleNode"):
            node = slicer.vtkMRMLScriptedModuleNode()
            node.SetSingletonTag(self.moduleName)
            scene.AddNode(node)
        return scene.GetSingletonNode(self.moduleName, "vtkMRMLScriptedModuleNode")


class SegmentEditor:
    """The module's widget, and its editor, which only hold their nodes."""

    def __init__(self):
        self.editor, self.outline, self.scan = self, None, None

    def selectParameterNode(self):
        self.outline = self.scan = None

    def setSegmentationNode(self, node):
        self.outline = node

    def setSourceVolumeNode(self, node):
        self.scan = node

    def select(self, module):
        assert module == "SegmentEditor"


def pip_check(lines):
    wanted = map(Requirement, [lines] if isinstance(lines, str) else lines)
    return all(metadata.version(each.name) in each.specifier for each in wanted)


def pip_ensure(
    requirements, *, constraints, requester, prompt_install, prompt_restart, show_progress
):
    assert pip_check(requirements), "the host installs nothing"


def provide(name, **members):
    module = sys.modules[name] = types.ModuleType(name)
    vars(module).update(members)
    if name.startswith("slicer."):
        setattr(slicer, name.removeprefix("slicer."), module)


def provide_all():
    provide("slicer.packaging", pip_check=pip_check, pip_ensure=pip_ensure)
    provide("slicer.i18n", tr=lambda text: text, translate=lambda context, text: text)
    provide(
        "slicer.ScriptedLoadableModule",
        ScriptedLoadableModule=ScriptedLoadableModule,
        ScriptedLoadableModuleWidget=ScriptedLoadableModuleWidget,
        ScriptedLoadableModuleLogic=ScriptedLoadableModuleLogic,
        ScriptedLoadableModuleTest=unittest.TestCase,
    )
    logic = types.SimpleNamespace(
        registerCustomSampleDataSource=lambda **source: samples.append(source)
    )
    provide("SampleData", SampleDataLogic=logic)
