"""The HippoADTrain panel's results: a table, and a choice of plots, live ones among them."""

import html
from pathlib import Path
from typing import Any

import qt
import slicer

from HippoADLib.gui.panels.base import BasePanel
from HippoADLib.gui.panels.form import fill_table
from HippoADLib.gui.scene import charts, plot_view
from HippoADLib.results import files, wording
from HippoADLib.results.study import Study

_CHART = "HippoAD study"


class StudyView:
    def __init__(self, panel: BasePanel) -> None:
        self._ui = ui = panel.ui
        self._plots: dict[str, dict[str, Any]] = {}
        self._histories: dict[str, dict[int, list[dict[str, Any]]]] = {}
        self._chart: Any = None
        self._folder = Path()
        ui.plotChoice.connect("currentIndexChanged(int)", lambda _index: self._draw())
        # A case may have taken the plot view since, so choosing the same plot shows it again.
        ui.plotChoice.connect("activated(int)", lambda _index: self._draw())
        panel.on_click(ui.reportButton, self._on_report)
        self.clear()

    def clear(self) -> None:
        self._plots, self._histories = {}, {}
        self._ui.plotChoice.clear()
        self._ui.studyLabel.text = ""
        self._show_parts(finished=False)

    def add_epochs(self, model: str, fold: int, history: list[dict[str, Any]]) -> None:
        folds = self._histories.setdefault(model, {})
        folds[fold] = history
        self._offer(wording.learning_plot(model, folds))
        self._show_parts(finished=False)

    def show(self, study: Study, folder: Path) -> None:
        self.clear()
        self._folder = folder
        refused = [f"{each['id']}: {each['reason']}" for each in study.left_out if each["refused"]]
        paragraphs = (
            f"<p>{html.escape(text)}</p>" for text in (" ".join(study.sentences), *refused[:3])
        )
        self._ui.studyLabel.text = f"<b>{html.escape(study.title)}</b>{''.join(paragraphs)}"
        fill_table(self._ui.studyTable, list(study.tables.values())[-1 if not study.metrics else 0])
        for plot in (*study.plots, *study.learning):
            self._offer(plot)
        self._show_parts(finished=True)

    def _offer(self, plot: dict[str, Any]) -> None:
        title, known = plot["title"], plot["title"] in self._plots
        self._plots[title] = plot
        if not known:
            self._ui.plotChoice.addItem(title)  # the first one draws itself
        elif title == self._ui.plotChoice.currentText:
            self._draw(bring_up=False)

    def _draw(self, bring_up: bool = True) -> None:
        if plot := self._plots.get(self._ui.plotChoice.currentText):
            if not (self._chart and slicer.mrmlScene.IsNodePresent(self._chart)):
                self._chart = charts.new_chart(_CHART)
            charts.draw(self._chart, plot)
            if bring_up:
                plot_view.show(self._chart)

    def _show_parts(self, finished: bool) -> None:
        ui = self._ui
        ui.resultSection.visible = finished or bool(self._plots)
        ui.studyLabel.visible = ui.studyTable.visible = ui.reportButton.visible = finished
        ui.plotChoice.visible = bool(self._plots)

    def _on_report(self) -> None:
        qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(str(self._folder / files.REPORT)))
