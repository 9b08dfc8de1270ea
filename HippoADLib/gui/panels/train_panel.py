"""The HippoADTrain module's panel."""

from functools import partial
from pathlib import Path
from typing import Any

import qt
from slicer.i18n import tr

from HippoADLib.catalogue import choices
from HippoADLib.catalogue.representations import NETWORK_LABELS, REPRESENTATIONS, SPATIAL, VOLUME
from HippoADLib.catalogue.tasks import TASKS
from HippoADLib.errors import HippoADError
from HippoADLib.gui import model_list
from HippoADLib.gui.logic import Logic, absolute, option_words
from HippoADLib.gui.panels.base import BasePanel
from HippoADLib.gui.panels.study_view import StudyView
from HippoADLib.gui.process import installer
from HippoADLib.gui.process.worker import Event
from HippoADLib.results import files
from HippoADLib.results.ids import safe_name

# The table is read once the typing has paused for so long.
CHECK_DELAY_MS = 300
CHECKS_IN_A_ROW = 3
_PRESET = "default"
_CHOICES: dict[str, Any] = {
    "task": choices.TASKS,
    "preset": choices.PRESETS,
    "sides": (_PRESET, *choices.SIDES),
    "network": (*choices.NETWORKS, ",".join(choices.NETWORKS)),
    "augmentation": (_PRESET, *choices.AUGMENTATIONS, "mild,none", "paper,none"),
    "surface": (*choices.SURFACES, ",".join(choices.SURFACES)),
    "mci": (_PRESET, *choices.MCI),
    "device": choices.DEVICES,
    "baseline": choices.SALIENCY_BASELINES,
}
_RUNNING = ("aligned", "axes", "series", "device", "jobs", "scheduler", "mci")
_PLAN = (
    "task",
    "preset",
    "sides",
    "covariates",
    "network",
    "augmentation",
    "surface",
    "epochs",
    "folds",
    "seed",
)


class TrainPanel(BasePanel):
    def __init__(self, layout: Any, logic: Any) -> None:
        super().__init__(layout, "HippoADTrain", logic, _CHOICES)
        ui = self.ui
        self._study, self._checker, self._delay = StudyView(self), Logic(), qt.QTimer()
        self._models: dict[str, tuple[str, str]] = {}
        self._notes: list[str] = []
        self._checker.on_event = self._note
        self._offer_representations()
        self._delay.setSingleShot(True)
        self._delay.connect("timeout()", self._check_if_possible)
        for edit in (
            ui.cohortPath,
            ui.covariatesEdit,
            ui.imagesPath,
            ui.reviewsPath,
            ui.targetEdit,
        ):
            edit.connect("textChanged(QString)", self._on_cohort_changed)
        for box in (ui.taskBox, ui.mciBox):
            box.connect("currentIndexChanged(int)", self._on_cohort_changed)
        ui.foldsSpin.connect("valueChanged(int)", self._on_cohort_changed)
        self.on_click(ui.checkButton, self._check)
        self.on_click(ui.simulateButton, self._on_simulate)
        self.on_click(ui.trainButton, self._on_train)
        self.on_click(ui.compareButton, self._on_compare)
        self.on_click(ui.openButton, self._on_open)
        self.on_click(ui.evaluateButton, partial(self._use_model, "evaluate"))
        self.on_click(ui.explainButton, partial(self._use_model, "explain"))
        self.form.load()
        self.say("")

    def _offer_representations(self) -> None:
        grid = qt.QGridLayout(self.ui.representationsWidget)
        grid.setContentsMargins(0, 0, 0, 0)
        for place, name in enumerate(SPATIAL):
            kind = REPRESENTATIONS[name]
            check = qt.QCheckBox(kind.label)
            check.checked = True
            check.toolTip = tr("Read by {network}.").format(
                network=NETWORK_LABELS[kind.networks[0]]
            )
            grid.addWidget(check, *divmod(place, CHECKS_IN_A_ROW))
            self.form.add(f"{name}Check", check)

    def close(self) -> None:
        self._delay.stop()
        self._checker.cancel()
        super().close()

    def enter(self, chosen: str = "") -> None:
        keys, index = list(self._models), self.ui.modelChoice.currentIndex
        chosen = chosen or (keys[index] if index >= 0 else "")
        self._models = model_list.known_models()
        self.ui.modelChoice.clear()
        self.ui.modelChoice.addItems([name for name, _ in self._models.values()])
        if chosen in self._models:
            self.ui.modelChoice.currentIndex = list(self._models).index(chosen)

    def hear(self, event: Event) -> None:
        super().hear(event)
        if event["event"] == "epochs":
            self._study.add_epochs(event["model"], event["fold"], event["history"])
        elif event["event"] == "note" and event["message"] not in self._notes:
            self._note(event)

    def refresh(self) -> None:
        super().refresh()
        ui = self.ui
        for widget in (
            ui.inputWidget,
            ui.simulateSection,
            ui.moreSection,
            ui.modelSection,
            ui.compareSection,
            ui.trainButton,
            ui.openButton,
        ):
            widget.enabled = not self.busy
        ui.targetEdit.visible = ui.targetEditCaption.visible = self._needs_target
        ui.cohortLabel.visible = bool(ui.cohortLabel.text)
        self.form.fit_labels()

    @property
    def _needs_target(self) -> bool:
        return not TASKS[self.form.value("task")].groups

    def _on_cohort_changed(self, _value: object) -> None:
        self._checker.cancel()
        self._notes, self.ui.cohortLabel.text = [], ""
        self._delay.start(CHECK_DELAY_MS)
        self.refresh()

    def _check_if_possible(self) -> None:
        """Only a button asks to install."""
        if self.form.value("cohort") and not self.busy and installer.is_installed():
            self.guarded(self._check)

    def _check(self) -> None:
        self._checker.cancel()
        self._notes = []
        words = [*self._training_words(), "--check"]
        self.logic.install_for(words)
        self._checker.start(words, self.say)

    def _note(self, event: Event) -> None:
        if event["event"] == "note":
            self._notes.append(event["message"])
            self.ui.cohortLabel.text = "\n".join(self._notes[:12])
            self.refresh()

    def _training_words(self) -> list[str]:
        names = [name for name in SPATIAL if self.form.value(name)]
        chosen = "all" if len(names) == len(SPATIAL) else ",".join(names) or VOLUME
        options = self.form.options(*_PLAN, *_RUNNING) | {
            "representation": chosen,
            "target": self.form.value("target") if self._needs_target else None,
            "from": self._path("start"),
            "images": self._path("images"),
            "reviews": self._path("reviews"),
        }
        return [
            "train",
            absolute(self.needed("cohort", tr("a cohort table"))),
            *option_words(options),
        ]

    def _path(self, name: str) -> str:
        return self.form.value(name) and absolute(self.form.value(name))

    def _on_simulate(self) -> None:
        if folder := self.form.ask_folder():
            options = self.form.options("subjects", "effect", "jobs") | {
                "out": folder,
                "seed": self.form.value("simulationSeed"),
            }
            self.logic.start(
                ["simulate", *option_words(options)], self.then(partial(self._take, Path(folder)))
            )

    def _take(self, simulated: Path) -> None:
        self.ui.cohortPath.text = str(simulated / files.COHORT)
        self._on_cohort_changed(None)

    def _out(self) -> Path:
        """By default beside the table."""
        if not self.form.value("out"):
            cohort = Path(absolute(self.needed("cohort", tr("a folder for the results"))))
            self.ui.outPath.text = str(cohort.parent / "study")
        return Path(self._path("out"))

    def _on_train(self) -> None:
        words, out = self._training_words(), self._out()
        self._start([*words, f"--out={out}"], out)

    def _on_compare(self) -> None:
        cohort = absolute(self.needed("cohort", tr("a cohort table")))
        by = self.needed("by", tr("the column to compare by"))
        out = self._out() / safe_name(f"compare by {by}")
        options = self.form.options(*_RUNNING, "groups", "permutations") | {
            "by": by,
            "covariates": self.form.value("constants"),
            "out": out,
            "cache": self._out() / files.CACHE,
            "images": self._path("images"),
            "reviews": self._path("reviews"),
        }
        self._start(["compare", cohort, *option_words(options)], out)

    def _use_model(self, command: str) -> None:
        if self.ui.modelChoice.currentIndex < 0:
            raise HippoADError(tr("There is no model"), tr("Train one"))
        key = list(self._models)[self.ui.modelChoice.currentIndex]
        own = command == "explain" and not self.form.value("outside")
        cohort = Path(
            absolute(self.needed("cohort" if own else "outside", tr("an outside cohort")))
        )
        out = self._out() / safe_name(
            f"{command} {Path(key).stem} on {cohort.parent.name} {cohort.stem}"
        )
        names = (*_RUNNING, "anySource", *(["baseline"] if command == "explain" else []))
        images = self._path("images" if own else "outsideImages")
        options = self.form.options(*names) | {
            "out": out,
            "cache": self._out() / files.CACHE,
            "images": images,
            "reviews": self._path("reviews"),
        }
        self._start([command, key, str(cohort), *option_words(options)], out)

    def _start(self, words: list[str], out: Path) -> None:
        self._delay.stop()
        self._checker.cancel()
        self.logic.start(words, self.then(partial(self._open, out)))
        self._notes = []
        self._study.clear()

    def _on_open(self) -> None:
        if folder := self.form.ask_folder():
            self._open(Path(folder))

    def _open(self, folder: Path) -> None:
        study = self.logic.open(folder)
        self._study.show(study, folder)
        self.enter(str(folder / study.models[0]) if study.models else "")
