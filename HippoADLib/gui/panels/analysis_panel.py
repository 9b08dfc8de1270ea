"""The HippoAD module's panel."""

from collections.abc import Callable
from typing import Any

import slicer
from slicer.i18n import tr

from HippoADLib.catalogue import choices
from HippoADLib.catalogue.representations import REPRESENTATIONS, SPATIAL
from HippoADLib.errors import HippoADError
from HippoADLib.gui.analysis import batch_folder_of
from HippoADLib.gui.panels import person_section
from HippoADLib.gui.panels.base import BasePanel
from HippoADLib.gui.panels.batch_section import COMMANDS, BatchSection
from HippoADLib.gui.panels.model_picker import ModelPicker
from HippoADLib.gui.panels.result_section import ResultSection
from HippoADLib.gui.panels.review_section import ReviewSection
from HippoADLib.gui.process import interpreter
from HippoADLib.gui.process.worker import Event
from HippoADLib.gui.scene import views
from HippoADLib.gui.scene.case import Case
from HippoADLib.gui.scene.colouring import COLOURINGS
from HippoADLib.gui.scene.current import current_case
from HippoADLib.gui.scene.following import Follower
from HippoADLib.gui.scene.observers import LAST

_CHOICES: dict[str, Any] = {
    "baseline": choices.SALIENCY_BASELINES,
    "device": choices.DEVICES,
    "command": COMMANDS,
    "scaling": choices.SCALINGS,
    "surface": choices.SURFACES,
    "show": [REPRESENTATIONS[name].label for name in SPATIAL],
    "colouring": COLOURINGS,
}
# A scene that came from elsewhere must not name a program to run, so the Python is not saved in it.
_NOT_SAVED = (*person_section.PERSONAL, "python")


class AnalysisPanel(BasePanel):
    """Shows the current case."""

    def __init__(self, layout: Any, logic: Any) -> None:
        super().__init__(layout, "HippoAD", logic, _CHOICES, _NOT_SAVED)
        scene, form = slicer.mrmlScene, self.form
        self._follower, self._case = Follower(), current_case()
        self._models = ModelPicker(self)
        self._person = person_section.PersonSection(self)
        self._result = ResultSection(self)
        self._review = ReviewSection(self)
        self._batch = BatchSection(self, self._options, self._review)
        form.put("python", interpreter.outside_python())
        form.on_change("python", lambda: interpreter.set_outside_python(form.value("python")))
        self.on_click(self.ui.applyButton, self._on_apply)
        self.observers.add(scene, scene.StartCloseEvent, self._on_close)
        for event in (scene.EndImportEvent, scene.EndCloseEvent):
            self.observers.add(scene, event, self._models.fill, LAST)
        form.load()
        self.say("")

    def close(self) -> None:
        self._follower.close()
        self._person.close()
        super().close()

    def enter(self) -> None:
        self._models.fill()
        self.refresh()

    def hear(self, event: Event) -> None:
        super().hear(event)
        self._batch.hear(event)

    def refresh(self) -> None:
        ui, case = self.ui, current_case()
        if case != self._case:  # a message is about one scan
            self._case, ui.problemLabel.text = case, ""
        super().refresh()
        self._person.refresh()
        self._result.refresh()
        self._review.refresh()
        for widget in (
            ui.scanSelector,
            ui.sampleButton,
            ui.inputSection,
            ui.changeSection,
            ui.runButton,
            ui.openButton,
        ):
            widget.enabled = not self.busy
        ui.applyButton.enabled = bool(self._person.scan) and not self.busy
        self.form.fit_labels()

    def _options(self, command: str) -> dict[str, Any]:
        options = self.form.options("aligned", "axes", "series", "device", "norms")
        if command != "predict":
            return options
        if not self._models.ticked:
            raise HippoADError(tr("No model is ticked"), tr("Tick one under Models"))
        return options | self.form.options("anySource", "baseline") | {"model": self._models.ticked}

    def _on_close(self) -> None:
        """An analysis is for this scene. A batch, like a study, is for its folder, and goes on."""
        if self.logic.analysis and self.logic.analysis.running:
            self.cancel()

    def _on_apply(self) -> None:
        person, case = self._person, current_case()
        self._batch.stop_listening()
        about = {"covariates": person.covariates}
        if person.earlier:
            if person.outline:
                cause = tr("A change is measured with the built-in outlines")
                raise HippoADError(cause, tr("Clear the outline, or the earlier scan"))
            options = self._options("change") | about | {"interval": person.interval}
            self.logic.start_change(person.earlier, person.scan, options, self._shown_after())
        elif case and (folder := batch_folder_of(case, person.outline)):
            done = self._shown_after(lambda _case: self._review.update(folder))
            self.logic.start_correction(case, folder, done)
        else:
            done = self._shown_after(None if case else person.handover())
            options = self._options("predict") | about
            self.logic.start_analysis(person.scan, person.outline, options, done)

    def _shown_after(self, prepare: Callable[[Case], None] | None = None) -> Callable[[str], None]:
        def show() -> None:
            case = self.logic.analysis.case
            if prepare:
                prepare(case)
            views.show_case(case)

        return self.then(show)
