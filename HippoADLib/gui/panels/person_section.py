"""The HippoAD panel's inputs that describe one person: the scan, its outline, the age and so on."""

from collections.abc import Callable
from functools import partial
from typing import Any

import slicer
from slicer.i18n import tr

from HippoADLib.errors import HippoADError
from HippoADLib.gui.panels.base import BasePanel
from HippoADLib.gui.panels.selector import Selector
from HippoADLib.gui.scene import current, storage, views
from HippoADLib.gui.scene.case import Case, Node, part_of, scan_of
from HippoADLib.gui.scene.observers import Observers
from HippoADLib.gui.scene.parameters import analysis_node

# The form's inputs that are stored with the person.
_DETAILS = ("outlineFile", "covariates", "age", "sex", "interval")
PERSONAL = ("scanFile", *_DETAILS)


class PersonSection:
    def __init__(self, panel: BasePanel) -> None:
        self._panel, self._form, ui = panel, panel.form, panel.ui
        self._scans = Selector(ui.scanSelector, chosen_scan, self._on_scan)
        self._outlines = Selector(ui.outlineSelector, chosen_outline, self._on_outline)
        self._earlier = Selector(ui.earlierSelector, lambda: self.earlier, self._on_earlier)
        self._edits, self._watched = Observers(), None
        self._form.on_change("scanFile", self._on_scan_file)
        for name in _DETAILS:
            self._form.on_change(name, partial(self._store, name))
        panel.on_click(ui.sampleButton, lambda: views.show_case(Case(storage.load_sample())))

    def close(self) -> None:
        self._edits.remove()
        self._scans.close()
        self._outlines.close()
        self._earlier.close()

    @property
    def scan(self) -> Node | str | None:
        """What Apply would read. The aligned scans of a change are only for looking at."""
        node = chosen_scan()
        if node and Case(node).is_change:
            return None
        return node or self._form.value("scanFile")

    @property
    def earlier(self) -> Node | None:
        return current.earlier_scan(current.person())

    @property
    def interval(self) -> str:
        """In years."""
        return self._panel.needed("interval", tr("the years between the scans")).replace(",", ".")

    @property
    def outline(self) -> Node | str | None:
        node, file = chosen_outline(), self._form.value("outlineFile")
        if node and file:
            raise HippoADError(tr("There are two outlines"), tr("Clear the node or the file"))
        return node or file or None

    @property
    def covariates(self) -> str:
        """As --covariates takes them. An age may have been typed with a decimal comma."""
        value = self._form.value
        fields = {"age": value("age").replace(",", "."), "sex": value("sex")}
        given = [f"{name}={text}" for name, text in fields.items() if text]
        return ",".join(filter(None, [value("covariates"), *given]))

    def handover(self) -> Callable[[Case], None]:
        """What gives the present inputs to the case that a scan on disk becomes."""
        values: dict[str, Any] = {name: self._form.held(name) for name in _DETAILS}
        outline = chosen_outline()

        def give(case: Case) -> None:
            current.choose_outline(case.scan, outline)
            for name, value in values.items():
                if value:
                    current.set_input(case.scan, name, value)

        return give

    def refresh(self) -> None:
        """Neither a result's own volumes nor another person's outlines are offered."""
        holder, nodes = current.person(), slicer.util.getNodesByClass
        volumes, outlines = nodes("vtkMRMLVolumeNode"), nodes("vtkMRMLSegmentationNode")
        made = [node for node in volumes if part_of(node) or Case(node).is_population]
        self._scans.show(made)
        self._earlier.show([*made, *(n for n in volumes if n is holder or Case(n).is_change)])
        self._outlines.show([node for node in outlines if scan_of(node) not in (None, holder)])
        for name in PERSONAL:
            self._form.put(name, current.input_of(holder, name, self._form.default(name)))
        case = current.current_case()
        self._watch(case.part("segmentation") if case else None)

    def _watch(self, outline: Node | None) -> None:
        if outline is not self._watched:
            self._watched = outline
            self._edits.remove()
            events = slicer.vtkSegmentation
            for event in (events.SourceRepresentationModified, events.SegmentRemoved):
                if outline:
                    self._edits.add(outline, event, self._on_edited)

    def _on_edited(self) -> None:
        """To edit the outline is to choose it: Apply measures what is on the screen."""
        case = current.current_case()
        if slicer.mrmlScene.IsBatchProcessing() or chosen_outline() is self._watched:
            return
        if case and case.is_edited:
            current.choose_outline(case.scan, self._watched)
            current.set_input(case.scan, "outlineFile", "")
            self._panel.refresh()

    def _on_scan(self, scan: Node | None) -> None:
        views.show_case(Case(scan) if scan else None)

    def _on_scan_file(self) -> None:
        node, path = analysis_node(), self._form.held("scanFile")
        with slicer.util.NodeModify(node):
            current.forget_inputs(node)
            current.set_input(node, "scanFile", path)
            views.follow(None)

    def _on_earlier(self, scan: Node | None) -> None:
        current.choose_earlier_scan(current.person(), scan)

    def _on_outline(self, outline: Node | None) -> None:
        current.choose_outline(current.person(), outline)
        self._panel.refresh()

    def _store(self, name: str) -> None:
        current.set_input(current.person(), name, self._form.held(name))


def chosen_scan() -> Node | None:
    case = current.current_case()
    return case.scan if case and not case.is_population else None


def chosen_outline() -> Node | None:
    return current.chosen_outline(current.person())
