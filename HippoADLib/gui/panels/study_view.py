"""The HippoADTrain panel's results: a table, and a choice of plots, live ones among them."""

import html
from functools import partial
from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.i18n import tr

from HippoADLib.gui.panels.base import BasePanel, warning
from HippoADLib.gui.panels.form import fill_table, set_items
from HippoADLib.gui.scene import charts, plot_view, views
from HippoADLib.gui.scene.current import current_case, person, set_input
from HippoADLib.gui.scene.look import SHOWN_MAP
from HippoADLib.results import files, wording
from HippoADLib.results.study import Study

_CHART = "HippoAD study"


class StudyView:
    def __init__(self, panel: BasePanel) -> None:
        self._ui = ui = panel.ui
        self._logic, self._compared = panel.logic, False
        self._plots: dict[str, dict[str, Any]] = {}
        self._histories: dict[str, dict[int, list[dict[str, Any]]]] = {}
        self._chart: Any = None
        self._folder = Path()
        ui.plotChoice.connect("currentIndexChanged(int)", lambda _index: self._draw())
        # A case may have taken the plot view since, so choosing the same plot shows it again.
        ui.plotChoice.connect("activated(int)", lambda _index: self._draw())
        ui.mapChoice.connect(
            "activated(int)", lambda index: panel.guarded(partial(self._map, index))
        )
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
        warnings = [text for text in study.sentences if text in wording.WARNINGS]
        said = " ".join(text for text in study.sentences if text not in warnings)
        title = f"<div><b>{html.escape(study.title)}</b></div>"
        self._ui.studyLabel.text = "".join([title, *map(warning, warnings)])
        self._ui.sentencesLabel.text = "".join(
            f"<p>{html.escape(text)}</p>" for text in (said, *refused[:3])
        )
        self._compared = not study.metrics and (folder / files.COMPARISON).exists()
        set_items(self._ui.mapChoice, [tr("Effect"), "t", tr("Corrected p")], 0)
        fill_table(self._ui.studyTable, next(iter(study.tables.values())))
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
        for widget in (ui.studyLabel, ui.studyTable, ui.reportButton, ui.sentencesLabel):
            widget.visible = finished
        ui.plotChoice.visible = bool(self._plots)
        ui.mapChoice.visible = finished and self._compared

    def _map(self, index: int) -> None:
        """The study is opened again, since a person may have taken the views."""
        self._logic.open(self._folder)
        set_input(person(), SHOWN_MAP, files.COMPARISON_SCALARS[index])
        views.follow(current_case())

    def _on_report(self) -> None:
        qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(str(self._folder / files.REPORT)))
