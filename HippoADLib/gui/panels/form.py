"""A .ui form whose inputs are kept in the module's parameter node.

A widget's name says its kind by its ending. The rest of the name is the parameter's and, where it
stands for one, the command line option's: `anySourceCheck` is `--any-source`.
"""

import html
import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import qt
import slicer
import vtk
from slicer.i18n import tr

from HippoADLib import resources
from HippoADLib.gui.scene.observers import Observers
from HippoADLib.gui.scene.parameters import decoded

# Each kind's property, and the signal of its change.
_KINDS = {
    "Box": ("currentIndex", "currentIndexChanged(int)"),
    "Menu": ("currentText", "currentIndexChanged(int)"),
    "Check": ("checked", "toggled(bool)"),
    "Spin": ("value", "valueChanged(int)"),
    "Number": ("value", "valueChanged(double)"),
    "Slider": ("value", "valueChanged(int)"),
    "Edit": ("text", "textChanged(QString)"),
    "Path": ("text", "textChanged(QString)"),
}
_NAME = re.compile(f"([a-z]\\w*?)({'|'.join(_KINDS)})")
# Of a label inside its sections, on both sides together, and of a scroll bar that may appear.
INSET_PIXELS = 40


class Form:
    """`choices` fill the boxes. The inputs that are `not_saved` are left to the panel."""

    def __init__(
        self,
        layout: Any,
        name: str,
        logic: Any,
        choices: dict[str, Sequence[str]],
        not_saved: Sequence[str],
    ) -> None:
        self.widget = slicer.util.loadUI(str(resources.FORMS / f"{name}.ui"))
        layout.addWidget(self.widget)
        self.ui = ui = slicer.util.childWidgetVariables(self.widget)
        self.on_load: Callable[[], None] = lambda: None
        self._logic, self._not_saved, self._quiet = logic, not_saved, False
        self._node_observers = Observers()
        self._inputs: dict[str, tuple[Any, str]] = {}
        self._defaults: dict[str, Any] = {}
        for box, items in choices.items():
            getattr(ui, f"{box}Box").addItems(list(items))
        for each in list(vars(ui)):
            if not each.startswith("qt_") and _NAME.fullmatch(each):
                self.add(each, getattr(ui, each))

    def add(self, widget_name: str, widget: Any) -> None:
        """Take in an input. Those of the .ui file are found by their names."""
        match = _NAME.fullmatch(widget_name)
        assert match
        name, kind = match.groups()
        setattr(self.ui, widget_name, widget)
        self._inputs[name] = (widget, kind)
        self._defaults[name] = self.held(name)
        if name not in self._not_saved:
            self.on_change(name, lambda: self.set_parameter(name, self.held(name)))
        for ending, ask in (("FileButton", self.ask_file), ("FolderButton", self.ask_folder)):
            if button := getattr(self.ui, name + ending, None):
                button.connect("clicked()", partial(self._browse, name, ask))

    def close(self) -> None:
        self._quiet = True
        self._node_observers.remove()

    def on_change(self, name: str, action: Callable[[], None]) -> None:
        """For a change by the user, and not one by `put`."""
        widget, kind = self._inputs[name]
        widget.connect(_KINDS[kind][1], lambda _value: None if self._quiet else action())

    def held(self, name: str) -> Any:
        widget, kind = self._inputs[name]
        return getattr(widget, _KINDS[kind][0])

    def default(self, name: str) -> Any:
        return self._defaults[name]

    def put(self, name: str, value: Any) -> None:
        widget, kind = self._inputs[name]
        if value != self.held(name):  # or the cursor would jump while the user types
            with self._quietly():
                setattr(widget, _KINDS[kind][0], value)

    def value(self, name: str) -> Any:
        """A box gives its text, and a path is without the quotes that Windows copies."""
        widget, kind = self._inputs[name]
        if kind == "Box":
            return widget.currentText
        return widget.text.strip().strip('"') if kind in ("Edit", "Path") else self.held(name)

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
        return decoded(self._logic.getParameterNode().GetParameter(name), default)

    def set_parameter(self, name: str, value: Any) -> None:
        with self._quietly():
            self._logic.getParameterNode().SetParameter(name, json.dumps(value))

    def load(self) -> None:
        """Follow the parameter node, from now on."""
        if self._quiet or slicer.mrmlScene.IsBatchProcessing():
            return
        self._node_observers.remove()
        node = self._logic.getParameterNode()
        self._node_observers.add(node, vtk.vtkCommand.ModifiedEvent, self.load)
        for name in self._saved():
            self.put(name, self.parameter(name, self._defaults[name]))
        self.on_load()

    def save(self) -> None:
        """Give the parameter node what the widgets hold."""
        for name in self._saved():
            self.set_parameter(name, self.held(name))

    def fit_labels(self) -> None:
        """Slicer's panel does not always give wrapped text its height, and would cut it short."""
        width = self.widget.width - INSET_PIXELS
        for name, label in vars(self.ui).items():
            if name.endswith("Label") and label.wordWrap:
                label.minimumHeight = 0
                label.minimumHeight = max(label.heightForWidth(width), 0)

    def ask_file(self, kinds: str = "") -> str:
        return str(qt.QFileDialog.getOpenFileName(self.widget, tr("Choose a file"), "", kinds))

    def ask_folder(self) -> str:
        return str(qt.QFileDialog.getExistingDirectory(self.widget, tr("Choose a folder")))

    def ask_where(self, name: str, kinds: str) -> str:
        return str(qt.QFileDialog.getSaveFileName(self.widget, tr("Save as"), name, kinds))

    def _browse(self, name: str, choose: Any) -> None:
        if path := choose():
            self._inputs[name][0].text = path

    def _saved(self) -> list[str]:
        return [name for name in self._inputs if name not in self._not_saved]

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        before, self._quiet = self._quiet, True
        try:
            yield
        finally:
            self._quiet = before


def set_items(box: Any, items: Sequence[str], index: int) -> None:
    """Without a signal."""
    box.blockSignals(True)
    if list(items) != [box.itemText(n) for n in range(box.count)]:
        box.clear()
        box.addItems(list(items))
    box.currentIndex = index
    box.blockSignals(False)


def fill_table(table: Any, rows: Sequence[Sequence[str]]) -> None:
    """The first row is the header. Cells are plain text."""
    table.setRowCount(0)
    table.setColumnCount(len(rows[0]))
    table.setHorizontalHeaderLabels(list(rows[0]))
    for row in rows[1:]:
        add_row(table, row)
    table.resizeColumnsToContents()


def add_row(table: Any, cells: Sequence[str]) -> None:
    table.setRowCount(table.rowCount + 1)
    set_row(table, table.rowCount - 1, cells)


def set_row(table: Any, row: int, cells: Sequence[str]) -> None:
    for column, cell in enumerate(cells):
        item = qt.QTableWidgetItem(cell)
        item.setToolTip(f"<p>{html.escape(cell)}</p>")
        table.setItem(row, column, item)
