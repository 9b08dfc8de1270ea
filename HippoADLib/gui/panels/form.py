"""A .ui form whose inputs are kept in the module's parameter node.

A widget's name says its kind by its ending. The rest of the name is the parameter's and, where it
stands for one, the command line option's: `anySourceCheck` is `--any-source`.
"""

import html
import json
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import qt
import slicer
import vtk
from slicer.i18n import tr

from HippoADLib import resources

# Each kind's property, and the signal of its change.
_KINDS = {
    "Box": ("currentIndex", "currentIndexChanged(int)"),
    "Check": ("checked", "toggled(bool)"),
    "Spin": ("value", "valueChanged(int)"),
    "Number": ("value", "valueChanged(double)"),
    "Slider": ("value", "valueChanged(int)"),
    "Edit": ("text", "textChanged(QString)"),
    "Path": ("text", "textChanged(QString)"),
    "Selector": ("", "currentNodeChanged(vtkMRMLNode*)"),
}
_NAME = re.compile(f"([a-z]\\w*?)({'|'.join(_KINDS)})")


class Form:
    """`choices` fill the boxes. `on_load` is called once the widgets follow the node again."""

    def __init__(
        self, layout: Any, name: str, logic: Any, choices: dict[str, Sequence[str]]
    ) -> None:
        self.widget = slicer.util.loadUI(str(resources.FORMS / f"{name}.ui"))
        layout.addWidget(self.widget)
        self.ui = ui = slicer.util.childWidgetVariables(self.widget)
        self._logic, self.loading, self._node, self._node_tag = logic, False, None, 0
        self.on_load = lambda: None
        matches = (_NAME.fullmatch(each) for each in vars(ui) if not each.startswith("qt_"))
        self._inputs = {m[1]: (getattr(ui, m[0]), m[2]) for m in matches if m}
        for box, items in choices.items():
            self._inputs[box][0].addItems(list(items))
        self._defaults = {name: self._held(name) for name in self._inputs}
        for name, (widget, kind) in self._inputs.items():
            if kind == "Selector":
                widget.setMRMLScene(slicer.mrmlScene)
            widget.connect(_KINDS[kind][1], partial(self._store, name))
            for ending, choose in (
                ("FileButton", self.ask_file),
                ("FolderButton", self.ask_folder),
            ):
                if hasattr(ui, name + ending):
                    getattr(ui, name + ending).connect(
                        "clicked()", partial(self._browse, name, choose)
                    )
        events = (slicer.vtkMRMLScene.EndImportEvent, slicer.vtkMRMLScene.EndCloseEvent)
        self._tags = [slicer.mrmlScene.AddObserver(event, self.load) for event in events]

    def close(self) -> None:
        self.loading = True
        for tag in self._tags:
            slicer.mrmlScene.RemoveObserver(tag)
        if self._node:
            self._node.RemoveObserver(self._node_tag)

    def value(self, name: str) -> Any:
        """A box gives its text, and a path is without the quotes that Windows copies."""
        widget, kind = self._inputs[name]
        if kind == "Box":
            return widget.currentText
        return widget.text.strip().strip('"') if kind in ("Edit", "Path") else self._held(name)

    def options(self, *names: str) -> dict[str, Any]:
        """By the command line's names. A spin box at its special value stands for the default."""
        found = {}
        for name in names:
            widget, kind = self._inputs[name]
            unset = kind == "Spin" and widget.specialValueText and widget.value == widget.minimum
            default = kind == "Box" and not widget.currentIndex
            found[re.sub("([A-Z])", r"_\1", name).lower()] = (
                None if unset or default else self.value(name)
            )
        return found

    def parameter(self, name: str, default: Any) -> Any:
        """One that no single widget holds."""
        text = self._logic.getParameterNode().GetParameter(name)
        try:
            return json.loads(text) if text else default
        except ValueError:
            return text  # as someone set it from the Python console

    def set_parameter(self, name: str, value: Any) -> None:
        if not self.loading:
            self.loading = True
            self._logic.getParameterNode().SetParameter(name, json.dumps(value))
            self.loading = False

    def load(self, *_: object) -> None:
        if self.loading:
            return
        self.loading, node = True, self._logic.getParameterNode()
        try:
            if node is not self._node:
                if self._node:
                    self._node.RemoveObserver(self._node_tag)
                self._node, self._node_tag = (
                    node,
                    node.AddObserver(vtk.vtkCommand.ModifiedEvent, self.load),
                )
            for name, (widget, kind) in self._inputs.items():
                if kind != "Selector":
                    setattr(widget, _KINDS[kind][0], self.parameter(name, self._defaults[name]))
                elif (chosen := node.GetNodeReference(name)) or widget.noneEnabled:
                    widget.setCurrentNode(chosen)
        finally:
            self.loading = False
        self.on_load()

    def ask_file(self, kinds: str = "") -> str:
        return str(qt.QFileDialog.getOpenFileName(self.widget, tr("Choose a file"), "", kinds))

    def ask_folder(self) -> str:
        return str(qt.QFileDialog.getExistingDirectory(self.widget, tr("Choose a folder")))

    def ask_where(self, name: str, kinds: str) -> str:
        return str(qt.QFileDialog.getSaveFileName(self.widget, tr("Save as"), name, kinds))

    def _browse(self, name: str, choose: Any) -> None:
        if path := choose():
            self._inputs[name][0].text = path

    def _held(self, name: str) -> Any:
        widget, kind = self._inputs[name]
        return widget.currentNode() if kind == "Selector" else getattr(widget, _KINDS[kind][0])

    def _store(self, name: str, _value: object = None) -> None:
        scene, held = slicer.mrmlScene, self._held(name)
        if self.loading or scene.IsImporting() or scene.IsClosing():
            return
        if self._inputs[name][1] != "Selector":
            self.set_parameter(name, held)
            return
        self.loading = True
        self._logic.getParameterNode().SetNodeReferenceID(name, held.GetID() if held else None)
        self.loading = False


def fill_table(table: Any, rows: Sequence[Sequence[str]]) -> None:
    """The first row is the header. Cells are plain text."""
    table.setRowCount(0)
    table.setColumnCount(len(rows[0]))
    table.setHorizontalHeaderLabels(list(rows[0]))
    for row in rows[1:]:
        add_row(table, row)
    table.resizeColumnsToContents()


def add_row(table: Any, cells: Sequence[str]) -> None:
    row = table.rowCount
    table.setRowCount(row + 1)
    for column, cell in enumerate(cells):
        item = qt.QTableWidgetItem(cell)
        item.setToolTip(f"<p>{html.escape(cell)}</p>")
        table.setItem(row, column, item)
