"""The HippoAD module's panel."""

import html
from typing import Any

import qt
import slicer

from HippoADLib import resources
from HippoADLib.errors import HippoADError
from HippoADLib.gui import scene, views
from HippoADLib.gui.analysis import Analysis
from HippoADLib.gui.case import Case
from HippoADLib.results import wording
from HippoADLib.results.result import Result


class Panel:
    """Shows the result of the chosen volume, and runs one analysis at a time."""

    def __init__(self, layout: Any) -> None:
        self.widget = slicer.util.loadUI(str(resources.FORMS / "HippoAD.ui"))
        layout.addWidget(self.widget)
        self.ui = ui = slicer.util.childWidgetVariables(self.widget)
        self._analysis: Analysis | None = None

        ui.colouringBox.addItems(list(views.COLOURINGS))
        ui.scanSelector.setMRMLScene(slicer.mrmlScene)
        ui.outlineSelector.setMRMLScene(slicer.mrmlScene)
        ui.scanSelector.connect("currentNodeChanged(vtkMRMLNode*)", self._on_scan_chosen)
        ui.colouringBox.connect("currentIndexChanged(int)", self._on_colouring_chosen)
        ui.sampleButton.connect("clicked()", self._on_sample)
        ui.applyButton.connect("clicked()", self._on_apply)
        ui.cancelButton.connect("clicked()", self._on_cancel)
        ui.reportButton.connect("clicked()", self._on_report)
        scene_events = {
            slicer.vtkMRMLScene.StartCloseEvent: self._on_cancel,
            slicer.vtkMRMLScene.EndImportEvent: self._refresh,
        }
        self._observers = [slicer.mrmlScene.AddObserver(*pair) for pair in scene_events.items()]
        self._say("")

    def close(self) -> None:
        self._drop_analysis()
        for observer in self._observers:
            slicer.mrmlScene.RemoveObserver(observer)

    @property
    def _running(self) -> bool:
        return self._analysis is not None and self._analysis.running

    def _on_sample(self) -> None:
        sample = scene.load_sample()
        self.ui.scanSelector.setCurrentNode(sample)
        views.show_scan(sample)

    def _on_scan_chosen(self, scan: Any) -> None:
        self.ui.outlineSelector.setCurrentNode(None)  # an outline belongs to one scan
        if scan and Case(scan).nodes and not slicer.mrmlScene.IsBatchProcessing():
            views.show_case(Case(scan), self.ui.colouringBox.currentText)
        self._say("")

    def _on_colouring_chosen(self, _index: int) -> None:
        if scan := self.ui.scanSelector.currentNode():
            views.colour_surfaces(Case(scan), self.ui.colouringBox.currentText)

    def _on_apply(self) -> None:
        self._drop_analysis()
        scan, outline = self.ui.scanSelector.currentNode(), self.ui.outlineSelector.currentNode()
        try:
            self._analysis = Analysis(scan, outline, self._on_step, self._on_done)
        except HippoADError as error:
            self._say(str(error))
            return
        self._on_step("Starting", 0.0)
        self._say("")

    def _on_cancel(self, *_: object) -> None:
        self._drop_analysis()
        self._say("")

    def _on_step(self, name: str, done: float) -> None:
        self.ui.progressBar.value = round(100 * done)
        self.ui.progressBar.format = name

    def _on_done(self, problem: str) -> None:
        if self._analysis and not problem:
            views.show_case(Case(self._analysis.scan), self.ui.colouringBox.currentText)
        self._say(problem)

    def _on_report(self) -> None:
        if self._analysis and self._analysis.report:
            qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(str(self._analysis.report)))

    def _drop_analysis(self) -> None:
        if self._analysis:
            self._analysis.close()
        self._analysis = None

    def _say(self, problem: str) -> None:
        self.ui.problemLabel.text = problem
        self.ui.problemLabel.visible = bool(problem)
        self._refresh()

    def _refresh(self, *_: object) -> None:
        ui, scan, analysis = self.ui, self.ui.scanSelector.currentNode(), self._analysis
        result = Case(scan).result if scan else None
        for widget in (ui.scanSelector, ui.outlineSelector, ui.sampleButton):
            widget.enabled = not self._running
        ui.applyButton.enabled = scan is not None and not self._running
        ui.progressBar.visible = ui.cancelButton.visible = self._running
        ui.reportButton.visible = bool(analysis and analysis.scan is scan and analysis.report)
        ui.resultSection.visible = result is not None and not self._running
        ui.resultLabel.text = _as_html(result) if result else ""


def _as_html(result: Result) -> str:
    scores = [f"<p><b>{html.escape(wording.score_sentence(p))}</b></p>" for p in result.predictions]
    rows = [
        f'<tr><td>{label}&nbsp;&nbsp;</td><td align="right">{value}</td></tr>'
        for label, value in wording.measurement_rows(result)
    ]
    notes = [
        result.message,
        *(" ".join(wording.model_sentences(p["model"])) for p in result.predictions),
    ]
    paragraphs = [f"<p>{html.escape(note)}</p>" for note in notes if note]
    return "".join([*scores, "<table>", *rows, "</table>", *paragraphs])
