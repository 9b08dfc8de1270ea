"""The HippoAD panel's batch section: many scans in, and their rows out to the review."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from slicer.i18n import tr

from HippoADLib.gui.logic import absolute, option_words
from HippoADLib.gui.panels.base import BasePanel
from HippoADLib.gui.panels.review_section import ReviewSection
from HippoADLib.gui.process.worker import Event
from HippoADLib.results import files
from HippoADLib.results.listing import folder_row, read_rows

COMMANDS = ("predict", "extract", "segment")


class BatchSection:
    """`options` gives the panel's other options for a command."""

    def __init__(
        self, panel: BasePanel, options: Callable[[str], dict[str, Any]], review: ReviewSection
    ) -> None:
        self._panel, self._options, self._review = panel, options, review
        self._out, self._running = Path(), False
        panel.on_click(panel.ui.runButton, self._on_run)
        panel.on_click(panel.ui.openButton, self._on_open)

    def hear(self, event: Event) -> None:
        if event["event"] == "result" and self._running:
            ok = event["status"] == "ok"
            self._review.add(folder_row(self._out / event["id"]) if ok else event)

    def stop_listening(self) -> None:
        self._running = False

    def _on_run(self) -> None:
        panel, command = self._panel, self._panel.form.value("command")
        scans = absolute(panel.needed("scans", tr("the scans")))
        out = Path(absolute(panel.needed("out", tr("a folder for the results"))))
        names = ["jobs", "scheduler", "saveImages"]
        if command == "extract":
            names += ["scaling", "surface", "seed"]
        options = self._options(command) | panel.form.options(*names) | {"out": out}
        panel.logic.start([command, scans, *option_words(options)], panel.then(self._on_finished))
        self._out, self._running = out, True
        self._review.show(out, [])

    def _on_finished(self) -> None:
        self._running, rows = False, self._review.rows
        if left := sum(row["status"] != "ok" for row in rows):
            text = tr("{left} of {count} scans have no result. The table says why.")
            self._panel.say(text.format(left=left, count=len(rows)))

    def _on_open(self) -> None:
        if chosen := self._panel.form.ask_folder():
            folder = Path(chosen)
            if (folder / files.RESULT).exists():
                self._panel.logic.open(folder)
            else:
                self._review.show(folder, read_rows(folder))
