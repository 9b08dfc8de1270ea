"""The HippoAD panel's list of models, each with a tick and a card."""

import html
from pathlib import Path

import qt
from slicer.i18n import tr

from HippoADLib import resources
from HippoADLib.gui import model_list
from HippoADLib.gui.panels.base import BasePanel


class ModelPicker:
    def __init__(self, panel: BasePanel) -> None:
        self._form, self._list, self._card = panel.form, panel.ui.modelsList, panel.ui.cardLabel
        self._models: dict[str, tuple[str, str]] = {}
        self._filling = False
        self._list.connect("itemChanged(QListWidgetItem*)", self._on_ticked)
        self._list.connect("currentRowChanged(int)", self._on_chosen)
        panel.on_click(panel.ui.addModelButton, self._on_add)
        panel.on_click(panel.ui.forgetModelButton, self._on_forget)

    @property
    def ticked(self) -> list[str]:
        states = (self._list.item(row).checkState() for row in range(self._list.count))
        return [
            key for key, state in zip(self._models, states, strict=True) if state == qt.Qt.Checked
        ]

    def fill(self) -> None:
        ticked, self._filling = self._form.parameter("models", [*resources.DEFAULT_MODELS]), True
        self._list.clear()
        self._models = model_list.known_models()
        for key, (name, card) in self._models.items():
            item = qt.QListWidgetItem(name)
            item.setToolTip(f"<p>{html.escape(card)}</p><p>{html.escape(key)}</p>")
            item.setCheckState(qt.Qt.Checked if key in ticked else qt.Qt.Unchecked)
            self._list.addItem(item)
        self._filling = False
        self._list.currentRow = 0

    def _on_ticked(self, _item: object) -> None:
        if not self._filling:
            self._form.set_parameter("models", self.ticked)

    def _on_chosen(self, row: int) -> None:
        self._card.text = list(self._models.values())[row][1] if row >= 0 else ""

    def _on_add(self) -> None:
        if path := self._form.ask_file(tr("HippoAD models (*.hippoad)")):
            self._form.set_parameter("models", [*self.ticked, model_list.add_model(Path(path))])
            self.fill()

    def _on_forget(self) -> None:
        if self._list.currentRow >= 0:
            model_list.forget_model(list(self._models)[self._list.currentRow])
            self.fill()
