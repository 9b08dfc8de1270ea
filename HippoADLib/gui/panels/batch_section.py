"""The HippoAD panel's batch section: many scans in, and a table whose rows open their cases."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from slicer.i18n import tr

from HippoADLib.errors import HippoADError
from HippoADLib.gui.logic import absolute, option_words
from HippoADLib.gui.panels.base import BasePanel
from HippoADLib.gui.panels.form import add_row, fill_table
from HippoADLib.gui.process.worker import Event
from HippoADLib.gui.scene import loading
from HippoADLib.gui.scene.case import Case
from HippoADLib.results import files
from HippoADLib.results.listing import read_rows
from HippoADLib.results.result import read_result
from HippoADLib.results.table import as_row

COMMANDS = ("predict", "extract", "segment")
_COLUMNS = ("id", "status", "left_mm3", "right_mm3", "score", "model", "message")


class BatchSection:
    """`options` gives the panel's other options for a command. `show` takes an opened case."""

    def __init__(
        self,
        panel: BasePanel,
        options: Callable[[str], dict[str, Any]],
        show: Callable[[Case], None],
    ) -> None:
        self._panel, self._options, self._show = panel, options, show
        self._table = panel.ui.resultsTable
        self._out, self._running = Path(), False
        self._rows: list[Mapping[str, str]] = []
        self._table.visible = False
        self._table.connect("cellClicked(int,int)", self._on_row)
        panel.on_click(panel.ui.runButton, self._on_run)
        panel.on_click(panel.ui.openButton, self._on_open)

    def hear(self, event: Event) -> None:
        if event["event"] == "result" and self._running:
            ok = event["status"] == "ok"
            self._add(as_row(read_result(self._out / event["id"])) if ok else event)

    def stop_listening(self) -> None:
        self._running = False

    def _on_run(self) -> None:
        panel, command = self._panel, self._panel.form.value("command")
        scans = absolute(panel.needed("scans", tr("the scans")))
        out = Path(absolute(panel.needed("out", tr("a folder for the results"))))
        names = [
            "jobs",
            "scheduler",
            "saveImages",
            *(("scaling", "surface", "seed") * (command == "extract")),
        ]
        options = self._options(command) | panel.form.options(*names) | {"out": out}
        panel.logic.start([command, scans, *option_words(options)], panel.then(self._on_finished))
        self._list(out, [])
        self._running = True

    def _on_finished(self) -> None:
        self._running = False
        if left := sum(row["status"] != "ok" for row in self._rows):
            text = tr("{left} of {count} scans have no result. The table says why.")
            self._panel.say(text.format(left=left, count=len(self._rows)))

    def _on_open(self) -> None:
        if chosen := self._panel.form.ask_folder():
            folder = Path(chosen)
            if (folder / files.RESULT).exists():
                self._show(loading.open_result(folder))
            else:
                self._list(folder, read_rows(folder))

    def _on_row(self, row: int, _column: int) -> None:
        def open_case() -> None:
            if self._rows[row]["status"] != "ok":
                raise HippoADError(
                    tr("This scan has no result"), self._rows[row]["message"].removesuffix(".")
                )
            self._show(loading.open_result(self._out / Path(self._rows[row]["id"]).name))

        self._panel.guarded(open_case)

    def _list(self, out: Path, rows: list[dict[str, str]]) -> None:
        headers = (
            tr("Scan"),
            tr("Status"),
            tr("Left mm³"),
            tr("Right mm³"),
            tr("Score"),
            tr("Model"),
            tr("Message"),
        )
        self._out, self._rows, self._table.visible = out, list(rows), True
        fill_table(self._table, [headers, *map(_cells, rows)])

    def _add(self, row: Mapping[str, Any]) -> None:
        self._rows.append(row)
        add_row(self._table, _cells(row))
        if len(self._rows) < 20:  # it reads every row
            self._table.resizeColumnsToContents()


def _cells(row: Mapping[str, Any]) -> list[str]:
    shown = {**row, "message": row["message"].removeprefix(f"{row['input']}: ")}
    return ["" if shown.get(name) is None else str(shown[name]) for name in _COLUMNS]
