"""The Slicer module that analyses a scan, or many. The work is in HippoADLib."""

import sys
from pathlib import Path
from typing import Any

import slicer
from slicer.i18n import tr
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleLogic,
    ScriptedLoadableModuleTest,
)

# Installed, the library lies beside this file. In a checkout it is one level up.
if (_CHECKOUT := Path(__file__).resolve().parent.parent).joinpath("HippoADLib").is_dir():
    sys.path.append(str(_CHECKOUT))

from HippoADLib.gui import module
from HippoADLib.gui.logic import AnalysisLogic
from HippoADLib.gui.panels.analysis_panel import AnalysisPanel
from HippoADLib.gui.scene import plot_view, storage, views


class HippoAD(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        help_text = tr(
            "Choose a T1-weighted scan, or load the sample, and press Apply. HippoAD outlines and "
            "measures both hippocampi, scores the scan for dementia, and colours what raised the "
            "score red and what lowered it blue. Grey is what the model did not see."
        )
        module.describe(parent, "HippoAD", "HippoAD", help_text)
        slicer.app.connect("startupCompleted()", module.register_sample)
        slicer.app.connect("startupCompleted()", plot_view.register_layout)
        # Here and not in the panel, since a saved scene can be opened before the panel is.
        slicer.mrmlScene.AddObserver(slicer.vtkMRMLScene.EndImportEvent, views.restore_after_import)


class HippoADLogic(ScriptedLoadableModuleLogic, AnalysisLogic):
    """`HippoADLogic().analyse(volume).result`. See `AnalysisLogic`."""


class HippoADWidget(module.PanelWidget):
    def setup(self) -> None:
        super().setup()
        self.logic = HippoADLogic()
        self.panel = AnalysisPanel(self.layout, self.logic)


class HippoADTest(ScriptedLoadableModuleTest):
    def runTest(self) -> None:
        self.test_the_sample_is_analysed()

    def test_the_sample_is_analysed(self) -> None:
        slicer.mrmlScene.Clear(False)
        logic = HippoADLogic()
        try:
            case = logic.analyse(storage.load_sample())
        finally:
            logic.cancel()
        left, right = (slicer.util.arrayFromModelPoints(node) for node in case.parts("mesh"))
        self.assertLess(left[:, 0].max(), 0)
        self.assertGreater(right[:, 0].min(), 0)
        assert case.result
        self.assertAlmostEqual(case.result.measurements["left_mm3"] or 0, 4500, delta=1000)
        self.assertLess(case.result.predictions[0]["score"], 0.5)
