"""Going through a batch: a table whose rows open their cases, and a verdict on each."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import slicer
from slicer.i18n import tr

from HippoADLib.catalogue import measurements
from HippoADLib.errors import HippoADError, writing
from HippoADLib.gui.panels.base import BasePanel
from HippoADLib.gui.panels.form import add_row, fill_table, set_row
from HippoADLib.gui.scene import loading, views
from HippoADLib.gui.scene.case import Case
from HippoADLib.gui.scene.current import current_case
from HippoADLib.results import review
from HippoADLib.results.listing import folder_row, list_reviews

# Each case holds a whole scan, so the scene keeps only the last few of a cohort's hundreds.
CASES_KEPT = 3
# Fitting the columns reads every row.
MAX_ROWS_FITTED = 20

Row = Mapping[str, Any]


class ReviewSection:
    """The marked row is the current case's, or that of a scan which has no result to show."""

    def __init__(self, panel: BasePanel) -> None:
        self._panel, self._ui, self._table = panel, panel.ui, panel.ui.resultsTable
        self.rows: list[Row] = []
        self._out, self._place, self._judged = Path(), -1, -1
        self._opened: list[Case] = []
        self._ui.reviewSection.visible = False
        for signal in ("cellClicked(int,int)", "currentCellChanged(int,int,int,int)"):
            self._table.connect(signal, self._on_row)
        panel.on_click(self._ui.previousButton, partial(self._step, -1))
        panel.on_click(self._ui.nextButton, partial(self._step, 1))
        panel.on_click(self._ui.acceptButton, partial(self._judge, review.ACCEPTED))
        panel.on_click(self._ui.rejectButton, self._on_reject)
        self._ui.reasonField.connect("returnPressed()", lambda: self._ui.rejectButton.click())

    def show(self, out: Path, rows: Sequence[Row]) -> None:
        self._out, self.rows, self._place = out, [*rows], -1
        fill_table(self._table, [[*_columns().values()], *map(_cells, rows)])
        self._ui.reviewSection.visible = self._ui.batchSection.collapsed = True
        self._ui.reviewSection.collapsed = False

    def add(self, row: Row) -> None:
        self.rows.append(row)
        add_row(self._table, _cells(row))
        if len(self.rows) < MAX_ROWS_FITTED:
            self._table.resizeColumnsToContents()
        self.refresh()

    def update(self, folder: Path) -> None:
        """Its row, if it has one here."""
        if (row := self._row_of(folder)) >= 0:
            self.rows[row] = folder_row(folder)
            set_row(self._table, row, _cells(self.rows[row]))
            self._table.resizeColumnToContents([*_columns()].index(review.COLUMN))

    def refresh(self) -> None:
        ui, shown = self._ui, self._shown_row()
        if shown >= 0:
            self._place = shown
        unopened = self._place >= 0 and self.rows[self._place]["status"] != "ok"
        marked = self._place if unopened and not current_case() else shown
        if marked != self._table.currentRow():
            self._table.blockSignals(True)
            self._table.setCurrentCell(marked, 0 if marked >= 0 else -1)
            self._table.blockSignals(False)
        if shown != self._judged:  # a reason is about one scan
            self._judged, ui.reasonField.text = shown, ""
        for widget in (ui.acceptButton, ui.rejectButton, ui.reasonField):
            widget.enabled = shown >= 0
        ui.previousButton.enabled = self._place > 0
        ui.nextButton.enabled = self._place < len(self.rows) - 1

    def _folder(self, row: int) -> Path:
        return self._out / Path(self.rows[row]["id"]).name

    def _shown_row(self) -> int:
        case = current_case()
        return self._row_of(case.result_folder if case else None)

    def _row_of(self, folder: Path | None) -> int:
        if folder is None or folder.parent != self._out:
            return -1
        return next((n for n, row in enumerate(self.rows) if row["id"] == folder.name), -1)

    def _on_row(self, row: int, *_others: int) -> None:
        if row >= 0 and row != self._shown_row():
            self._panel.guarded(partial(self._open, row))

    def _on_reject(self) -> None:
        reason = self._ui.reasonField.text.strip()
        if not reason:
            self._ui.reasonField.setFocus()
            raise HippoADError(tr("A rejection needs a reason"), tr("Type it, and press Enter"))
        self._judge(review.REJECTED, reason)

    def _judge(self, verdict: str, reason: str = "") -> None:
        case, row = current_case(), self._shown_row()
        if case and case.is_edited and verdict == review.ACCEPTED:
            raise HippoADError(tr("Your edit of the outline is not saved"), tr("Press Apply first"))
        review.write_review(self._folder(row), verdict, reason)
        self.update(self._folder(row))
        with writing(self._out):
            list_reviews(self._out)
        if row < len(self.rows) - 1:
            self._step(1)

    def _step(self, by: int) -> None:
        self._open(self._place + by)

    def _open(self, row: int) -> None:
        self._place = row
        try:
            if self.rows[row]["status"] != "ok":
                reason = self.rows[row]["message"].removesuffix(".")
                raise HippoADError(tr("This scan has no result"), reason)
            case = loading.open_saved(self._folder(row))
        except (HippoADError, OSError):
            views.show_case(None)  # the last person must not pass for this one
            raise
        views.show_case(case)
        self._unload_earlier(case)

    def _unload_earlier(self, case: Case) -> None:
        """But for those with work that is only in the scene."""
        present = (each for each in self._opened if slicer.mrmlScene.IsNodePresent(each.scan))
        opened = [*(each for each in present if each != case), case]
        for earlier in opened[:-CASES_KEPT]:
            if earlier.result_folder and not earlier.is_edited:
                earlier.unload()
        self._opened = opened[-CASES_KEPT:]


def _columns() -> dict[str, str]:
    """Their headers, by their names in results.csv."""
    measured = [each for each in measurements.columns() if each.measurement.headline]
    return {
        "id": tr("Scan"),
        review.COLUMN: tr("Review"),
        "status": tr("Status"),
        **{each.name: each.name for each in measured},
        **{each.percentile: each.percentile for each in measured if each.measurement.norm},
        "score": tr("Score"),
        "model": tr("Model"),
        "message": tr("Message"),
    }


def _cells(row: Row) -> list[str]:
    shown = {**row, "message": row["message"].removeprefix(f"{row['input']}: ")}
    return ["" if shown.get(name) is None else str(shown[name]) for name in _columns()]
