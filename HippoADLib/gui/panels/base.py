"""What both panels do: run one job at a time, show its progress, and say what went wrong."""

import html
from collections.abc import Callable, Sequence
from typing import Any

import slicer
from slicer.i18n import tr

from HippoADLib.errors import HippoADError
from HippoADLib.gui.panels.form import Form
from HippoADLib.gui.process.worker import Event
from HippoADLib.gui.scene.observers import FIRST, LAST, Observers
from HippoADLib.results import wording


def warning(text: str) -> str:
    """As rich text, in the red of the forms' problems."""
    return f'<div style="color: #c0392b">{html.escape(text)}</div>'


class BasePanel:
    """Its form has a `progressBar`, a `cancelButton` and a `problemLabel`."""

    def __init__(
        self,
        layout: Any,
        name: str,
        logic: Any,
        choices: dict[str, Sequence[str]],
        not_saved: Sequence[str] = (),
    ) -> None:
        self.logic, self.form = logic, Form(layout, name, logic, choices, not_saved)
        self.ui, self.observers, scene = self.form.ui, Observers(), slicer.mrmlScene
        logic.on_event, self.form.on_load = self.hear, self.refresh
        self.on_click(self.ui.cancelButton, self.cancel)
        for event in (scene.EndCloseEvent, scene.EndImportEvent):
            self.observers.add(scene, event, self._keep_form, FIRST)
        self.observers.add(scene, scene.EndBatchProcessEvent, self.form.load, LAST)

    def close(self) -> None:
        self.observers.remove()
        self.logic.cancel()
        self.form.close()

    def _keep_form(self) -> None:
        """Work that outlasts the scene keeps the form that describes it."""
        if self.busy:
            self.form.save()

    def enter(self) -> None:
        """The user has come to this module."""

    @property
    def busy(self) -> bool:
        return bool(self.logic.busy)

    def on_click(self, button: Any, action: Callable[[], None]) -> None:
        button.connect("clicked()", lambda: self.guarded(action))

    def guarded(self, action: Callable[[], object]) -> None:
        """What goes wrong in it is shown in the panel, not only in the console."""
        if not self.busy:
            self.hear({"event": "step", "name": tr("Starting"), "done": 0.0, "seconds_left": None})
        self.say("")
        try:
            action()
        except (HippoADError, OSError) as error:
            self.say(str(error))
        finally:
            self.refresh()

    def then(self, action: Callable[[], object]) -> Callable[[str], None]:
        """An `on_done` that shows the problem, or else goes on with `action`."""
        return lambda problem: self.say(problem) if problem else self.guarded(action)

    def cancel(self, *_: object) -> None:
        if self.logic.worker.busy:
            self.logic.cancel()
        self.say("")

    def hear(self, event: Event) -> None:
        if event["event"] == "step":
            left = f", {wording.time_left(event['seconds_left'])}" if event["seconds_left"] else ""
            self.ui.progressBar.value = round(100 * event["done"])
            self.ui.progressBar.format = event["name"] + left
            if self.logic.installing:
                self.refresh()

    def say(self, problem: str) -> None:
        self.ui.problemLabel.text = problem
        self.refresh()

    def refresh(self) -> None:
        self.ui.progressBar.visible = self.ui.cancelButton.visible = self.busy
        self.ui.cancelButton.enabled = self.logic.worker.busy  # pip cannot be stopped safely
        self.ui.problemLabel.visible = bool(self.ui.problemLabel.text)

    def needed(self, name: str, what: str) -> str:
        """A path that must be filled in."""
        if path := self.form.value(name):
            return str(path)
        raise HippoADError(tr("Something is missing"), tr("Choose {what}").format(what=what))
