"""The HippoAD panel's result: a few words first, and the rest a click away."""

import html
from collections.abc import Iterable
from pathlib import Path

import qt
from slicer.i18n import tr

from HippoADLib.catalogue import checks
from HippoADLib.errors import HippoADError
from HippoADLib.gui.panels.base import BasePanel, warning
from HippoADLib.gui.panels.form import set_items
from HippoADLib.gui.scene import current, look, outlines, views
from HippoADLib.gui.scene.case import Case, part_of
from HippoADLib.gui.scene.colouring import COLOURINGS
from HippoADLib.results import change, norm_wording, wording
from HippoADLib.results.card import labelled_name
from HippoADLib.results.result import RESEARCH_USE, Result


class ResultSection:
    def __init__(self, panel: BasePanel) -> None:
        self._panel, self._ui = panel, panel.ui
        for name in look.DEFAULTS:
            panel.form.on_change(name, self._redraw)
        panel.ui.modelChoice.connect("currentIndexChanged(int)", self._on_model)
        panel.ui.plotChoice.connect("currentIndexChanged(int)", self._on_plot)
        panel.on_click(panel.ui.editButton, lambda: outlines.open_editor(_shown_case()))
        panel.on_click(panel.ui.reportButton, self._on_report)

    def refresh(self) -> None:
        ui, case = self._ui, current.current_case()
        result = case.result if case else None
        ui.resultSection.visible = result is not None
        if case is None or result is None:
            ui.resultLabel.text = ui.detailsLabel.text = ""
            return
        ui.resultSection.text = tr("Result: {name}").format(name=case.scan.GetName()[:40])
        if case.is_change:
            ui.resultLabel.text, ui.detailsLabel.text = _change_summary(result), ""
        else:
            ui.resultLabel.text = _summary(result, outdated=case.is_edited)
            ui.detailsLabel.text = _details(result)
            self._panel.form.put("colouring", COLOURINGS.index(look.look_of(case).colouring))
        for widget in (ui.detailsSection, ui.showBox, ui.colouringBox, ui.thresholdSlider):
            widget.enabled = not case.is_change
        ui.editButton.enabled = bool(case.part("segmentation"))
        names = [labelled_name(each["model"]) for each in result.predictions]
        set_items(ui.modelChoice, names, look.look_of(case).model - 1)
        ui.modelChoice.visible = ui.modelLabel.visible = len(names) > 1
        charts, chosen = case.charts, look.chosen_chart(case)
        titles = [chart.GetTitle().rpartition(": ")[2].capitalize() for chart in charts]
        set_items(ui.plotChoice, titles, charts.index(chosen) if chosen else -1)
        ui.plotChoice.visible = ui.plotLabel.visible = len(charts) > 1

    def _on_plot(self, index: int) -> None:
        case = _shown_case()
        current.set_input(case.scan, look.SHOWN_CHART, part_of(case.charts[index]))
        views.follow(case)

    def _on_model(self, index: int) -> None:
        current.set_input(current.person(), look.SHOWN_MODEL, index + 1)
        self._redraw()

    def _redraw(self) -> None:
        if (case := current.current_case()) and case.nodes:
            views.dress(case)
            self._panel.refresh()

    def _on_report(self) -> None:
        case, form = _shown_case(), self._panel.form
        assert case.result
        if chosen := form.ask_where(f"{case.result.id}.html", tr("Web pages (*.html)")):
            path = _as_page(Path(chosen))
            self._panel.logic.export_report(case, path)
            qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(str(path)))


def _shown_case() -> Case:
    case = current.current_case()
    assert case
    return case


def _as_page(chosen: Path) -> Path:
    """Qt's dialog adds no ending, and so has not asked about the file that has one."""
    if chosen.suffix.lower() in (".html", ".htm"):
        return chosen
    page = chosen.with_name(f"{chosen.name}.html")
    if page.exists():
        raise HippoADError(tr("this file exists"), tr("Choose it to replace it"), page)
    return page


def _summary(result: Result, outdated: bool) -> str:
    parts = [_table(wording.headline_rows(result))]
    if "age" in result.person:
        about = norm_wording.person_sentence(result), norm_wording.reference_sentence(result)
        parts.append(f"<div><small>{html.escape(' '.join(about))}</small></div>")
    else:
        parts.append(f"<div><small>{tr('For percentiles, enter the age and Apply.')}</small></div>")
    if outdated:
        parts.insert(0, warning(tr("The outline has been edited since. Press Apply.")))
    for each in result.predictions:
        said = wording.model_sentences(each["model"])
        name, score = each["model"]["name"], wording.score_sentence(each, result.person)
        parts.append(f"<div><b>{html.escape(name)}</b>: {html.escape(score)}</div>")
        parts += [warning(text) for text in said if text in wording.WARNINGS]
    if result.message:
        parts.append(f"<div>{html.escape(result.message)}</div>")
    return "".join([*parts, f"<div><small>{RESEARCH_USE}</small></div>"])


def _change_summary(result: Result) -> str:
    said = [*change.sentences(result), *filter(None, [result.message])]
    hint = tr("To fade between the aligned scans, move the opacity under Display.")
    lines = "".join(f"<div>{html.escape(text)}</div>" for text in said)
    return f"{lines}<div><small>{hint} {RESEARCH_USE}</small></div>"


def _details(result: Result) -> str:
    cards = [" ".join(wording.model_sentences(each["model"])) for each in result.predictions]
    if "card" in result.norms:
        norms = " ".join(norm_wording.norms_sentences(result.norms["card"]))
        cards = [norm_wording.deepest_sentence(result), norms, *cards]
    passed = [
        (checks.label_of(name), f"{check['value']:,.4g}")
        for name, check in result.checks.items()
        if check["value"] is not None
    ]
    return "".join(
        [
            _table(wording.measurement_rows(result)),
            *(f"<p>{html.escape(card)}</p>" for card in cards),
            f"<p><b>{tr('Quality checks that the scan passed')}</b></p>",
            _table(passed),
        ]
    )


def _table(rows: Iterable[tuple[str, str]]) -> str:
    lines = (
        f"<tr><td>{html.escape(label)}&nbsp;&nbsp;</td><td><b>{html.escape(value)}</b></td></tr>"
        for label, value in rows
    )
    return f"<table>{''.join(lines)}</table>"
