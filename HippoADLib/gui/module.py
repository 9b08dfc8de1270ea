"""What Slicer asks of both modules: a description, and a widget that holds the panel."""

import sys
from typing import Any

import qt
import slicer
from slicer.i18n import tr
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleWidget

from HippoADLib import resources


def describe(parent: Any, title: str, icon: str, help_text: str) -> None:
    parent.title = title
    parent.categories = [slicer.i18n.translate("qSlicerAbstractCoreModule", "Quantification")]
    parent.contributors = ["The HippoAD developers"]
    parent.icon = qt.QIcon(str(resources.ICONS / f"{icon}.png"))
    parent.helpText = f"{help_text} {tr('For research use only.')}"
    parent.acknowledgementText = tr(
        "The method follows Sarasua, Pölsterl and Wachinger, Scientific Reports, 2022. "
        "The template and the sample are from the McConnell Brain Imaging Centre, McGill "
        "University. The report of each result credits the model's data, and the NOTICE file "
        "credits the segmenter's."
    )


def register_sample() -> None:
    """In the Sample Data module. It is bundled, so its button downloads nothing."""
    import SampleData

    def load(_source: object) -> None:
        from HippoADLib.gui.scene import storage, views
        from HippoADLib.gui.scene.case import Case

        views.show_case(Case(storage.load_sample()))

    SampleData.SampleDataLogic.registerCustomSampleDataSource(
        category="HippoAD",
        sampleName="Colin27",
        uris=resources.SAMPLE_SCAN.as_uri(),
        fileNames=resources.SAMPLE_SCAN.name,
        nodeNames="Colin27",
        thumbnailFileName=str(resources.ICONS / "HippoAD.png"),
        customDownloader=load,
    )


class PanelWidget(ScriptedLoadableModuleWidget):
    """Its subclass's `setup` sets `logic` and `panel`."""

    panel: Any

    def enter(self) -> None:
        self.panel.enter()

    def cleanup(self) -> None:
        self.panel.close()

    def onReload(self) -> None:
        """Slicer runs only the module's file again, so the library is dropped to be read anew."""
        for name in [name for name in sys.modules if name.partition(".")[0] == "HippoADLib"]:
            del sys.modules[name]
        super().onReload()
