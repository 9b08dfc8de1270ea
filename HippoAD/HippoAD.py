"""The Slicer module that analyses a scan. The work is in HippoADLib."""

import sys
from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.ScriptedLoadableModule import ScriptedLoadableModule, ScriptedLoadableModuleWidget

# Installed, the library lies beside this file. In a checkout it is one level up.
_CHECKOUT = Path(__file__).resolve().parent.parent
if (_CHECKOUT / "HippoADLib").is_dir() and str(_CHECKOUT) not in sys.path:
    sys.path.append(str(_CHECKOUT))


class HippoAD(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        from HippoADLib import resources
        from HippoADLib.gui.views import restore_after_import

        parent.title = "HippoAD"
        parent.categories = ["Quantification"]
        parent.contributors = ["The HippoAD developers"]
        parent.icon = qt.QIcon(str(resources.ICON))
        parent.helpText = (
            "Choose a T1-weighted scan, or load the sample, and press Apply. HippoAD outlines and "
            "measures both hippocampi, scores the scan for dementia, and colours what raised the "
            "score red and what lowered it blue. Grey is what the model did not see. "
            "For research use only."
        )
        parent.acknowledgementText = (
            "The method follows Sarasua, Pölsterl and Wachinger, Scientific Reports, 2022. "
            "The template and the sample are from the McConnell Brain Imaging Centre, McGill "
            "University. The report of each result credits the model's data, and the NOTICE file "
            "credits the segmenter's."
        )
        # Here and not in the panel, since a saved scene can be opened before the panel is.
        slicer.mrmlScene.AddObserver(slicer.vtkMRMLScene.EndImportEvent, restore_after_import)


class HippoADWidget(ScriptedLoadableModuleWidget):
    def setup(self) -> None:
        super().setup()
        from HippoADLib.gui.panel import Panel

        self.panel = Panel(self.layout)

    def cleanup(self) -> None:
        self.panel.close()

    def onReload(self) -> None:
        """Slicer runs only this file again, so the library is dropped for it to be read anew."""
        for name in [name for name in sys.modules if name.partition(".")[0] == "HippoADLib"]:
            del sys.modules[name]
        super().onReload()
