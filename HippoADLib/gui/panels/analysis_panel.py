"""The HippoAD module's panel."""

import html
from typing import Any

import qt
import slicer
from slicer.i18n import tr

from HippoADLib.catalogue import choices
from HippoADLib.errors import HippoADError
from HippoADLib.gui.panels.base import BasePanel
from HippoADLib.gui.panels.batch_section import COMMANDS, BatchSection
from HippoADLib.gui.panels.model_picker import ModelPicker
from HippoADLib.gui.process.worker import Event
from HippoADLib.gui.scene import loading, storage, views
from HippoADLib.gui.scene.case import Case, result_nodes
from HippoADLib.gui.scene.colouring import COLOURINGS
from HippoADLib.results import wording
from HippoADLib.results.card import labelled_name
from HippoADLib.results.result import Result

_CHOICES: dict[str, Any] = {
    "baseline": choices.SALIENCY_BASELINES,
    "device": choices.DEVICES,
    "command": COMMANDS,
    "scaling": choices.SCALINGS,
    "surface": choices.SURFACES,
}


class AnalysisPanel(BasePanel):
    """Shows the result of the chosen volume."""

    def __init__(self, layout: Any, logic: Any) -> None:
        super().__init__(layout, "HippoAD", logic, _CHOICES)
        ui, self._chosen = self.ui, self.ui.scanSelector.currentNode()
        self._models = ModelPicker(self)
        self._batch = BatchSection(self, self._options, self._show)
        ui.scanSelector.connect("currentNodeChanged(vtkMRMLNode*)", self._on_scan_chosen)
        ui.scanFilePath.connect("textChanged(QString)", self._on_file_chosen)
        for box in (ui.modelChoice, ui.showBox, ui.colouringBox):
            box.connect("currentIndexChanged(int)", self._on_look_chosen)
        for slider in (ui.opacitySlider, ui.thresholdSlider):
            slider.connect("valueChanged(int)", self._on_look_chosen)
        self.on_click(ui.sampleButton, self._on_sample)
        self.on_click(ui.applyButton, self._on_apply)
        self.on_click(ui.reportButton, self._on_report)
        self._tag = slicer.mrmlScene.AddObserver(
            slicer.vtkMRMLScene.StartCloseEvent, self._on_close
        )
        self.form.on_load = self.enter
        self.form.load()
        self.say("")

    def close(self) -> None:
        slicer.mrmlScene.RemoveObserver(self._tag)
        super().close()

    def enter(self) -> None:
        self._models.fill()
        self.refresh()

    def hear(self, event: Event) -> None:
        super().hear(event)
        self._batch.hear(event)

    def refresh(self) -> None:
        super().refresh()
        ui, case = self.ui, self._case()
        own = [node.GetID() for node in result_nodes() if node.IsA("vtkMRMLVolumeNode")]
        if own != list(ui.scanSelector.sortFilterProxyModel().hiddenNodeIDs):
            ui.scanSelector.sortFilterProxyModel().hiddenNodeIDs = own
        result = case.result if case else None
        for widget in (
            ui.scanSelector,
            ui.sampleButton,
            ui.inputSection,
            ui.runButton,
            ui.openButton,
        ):
            widget.enabled = not self.busy
        ui.applyButton.enabled = bool(case or self.form.value("scanFile")) and not self.busy
        ui.resultSection.visible = result is not None
        ui.resultLabel.text = _as_html(result) if result else ""
        names = [labelled_name(p["model"]) for p in result.predictions] if result else []
        if names != [ui.modelChoice.itemText(n) for n in range(ui.modelChoice.count)]:
            ui.modelChoice.blockSignals(True)
            ui.modelChoice.clear()
            ui.modelChoice.addItems(names)
            ui.modelChoice.blockSignals(False)
        ui.modelChoice.visible = ui.modelLabel.visible = len(names) > 1

    def _case(self) -> Case | None:
        scan = self.ui.scanSelector.currentNode()
        return Case(scan) if scan else None

    def _look(self) -> views.Look:
        ui = self.ui
        return views.Look(
            (*loading.SHAPES, *loading.BOXES)[ui.showBox.currentIndex],
            COLOURINGS[ui.colouringBox.currentIndex],
            max(ui.modelChoice.currentIndex, 0) + 1,
            ui.opacitySlider.value / 100,
            ui.thresholdSlider.value / 100,
        )

    def _options(self, command: str) -> dict[str, Any]:
        options = self.form.options("aligned", "axes", "series", "device")
        if command != "predict":
            return options
        if not self._models.ticked:
            raise HippoADError(tr("No model is ticked"), tr("Tick one under Models"))
        return options | self.form.options("anySource", "baseline") | {"model": self._models.ticked}

    def _show(self, case: Case) -> None:
        self.ui.scanFilePath.text = ""
        if case.scan is self.ui.scanSelector.currentNode():
            self.refresh()
            views.show_case(case, self._look())
        else:
            self.ui.scanSelector.setCurrentNode(case.scan)

    def _on_close(self, *_: object) -> None:
        """An analysis is for this scene. A batch, like a study, is for its folder, and goes on."""
        if self.logic.analysis and self.logic.analysis.running:
            self.cancel()

    def _on_sample(self) -> None:
        self._show(Case(storage.load_sample()))

    def _on_scan_chosen(self, scan: Any) -> None:
        """The selector also calls this when the node is merely renamed."""
        same, self._chosen = scan is self._chosen, scan
        if same or slicer.mrmlScene.IsBatchProcessing():
            return
        if not self.form.loading:
            self.ui.scanFilePath.text = ""
            self._forget_person()
        self.say("")
        if scan:
            views.show_case(Case(scan), self._look())

    def _on_file_chosen(self, path: str) -> None:
        if path and not self.form.loading:
            self._forget_person()
        self.refresh()

    def _forget_person(self) -> None:
        """An outline, and an age, belong to one scan."""
        self.ui.outlineSelector.setCurrentNode(None)
        self.ui.outlineFilePath.text = self.ui.covariatesEdit.text = ""

    def _on_look_chosen(self, _value: int) -> None:
        if (case := self._case()) and case.nodes:
            views.dress(case, self._look())

    def _on_apply(self) -> None:
        value = self.form.value
        if value("outlineFile") and value("outline"):
            raise HippoADError(tr("There are two outlines"), tr("Clear the node or the file"))
        scan, outline = value("scanFile") or value("scan"), value("outlineFile") or value("outline")
        self._batch.stop_listening()
        done = self.then(lambda: self._show(self.logic.analysis.case))
        self.logic.start_analysis(
            scan, outline, self._options("predict") | self.form.options("covariates"), done
        )

    def _on_report(self) -> None:
        case = self._case()
        name = f"{case.result.id}.html" if case and case.result else ""
        if case and (path := self.form.ask_where(name, tr("Web pages (*.html)"))):
            self.logic.export_report(case, path)
            qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(path))


def _as_html(result: Result) -> str:
    rows = [
        f'<tr><td>{label}&nbsp;&nbsp;</td><td align="right">{value}</td></tr>'
        for label, value in wording.measurement_rows(result)
    ]
    scores = [
        f"<p><b>{html.escape(wording.score_sentence(each))}</b><br>"
        f"<small>{html.escape(' '.join(wording.model_sentences(each['model'])))}</small></p>"
        for each in result.predictions
    ]
    note = f"<p>{html.escape(result.message)}</p>" * bool(result.message)
    return "".join([*scores, "<table>", *rows, "</table>", note])
