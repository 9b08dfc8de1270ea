"""What the two modules do, for their panels and for Slicer's Python console.

Each method waits for its work, while the window stays alive, and raises `HippoADError` if it
fails. Keywords are the command line's options: `jobs=2`, `aligned=True`, `covariates="age,sex"`.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from slicer.i18n import tr

from HippoADLib.errors import HippoADError
from HippoADLib.gui import model_list
from HippoADLib.gui.analysis import Analysis
from HippoADLib.gui.change_analysis import ChangeAnalysis
from HippoADLib.gui.job import Job
from HippoADLib.gui.process import installer
from HippoADLib.gui.process.extras import extras_of
from HippoADLib.gui.process.worker import Event, Worker
from HippoADLib.gui.scene import loading, views
from HippoADLib.gui.scene.case import Case, Node
from HippoADLib.results import files, wording
from HippoADLib.results.card import caveat
from HippoADLib.results.listing import read_rows
from HippoADLib.results.model_header import model_path
from HippoADLib.results.study import Study, read_study

AnyPath = str | PathLike[str]


def option_words(options: Mapping[str, Any]) -> list[str]:
    """What is None, False or "" is left out; a list repeats its option."""
    words = []
    for name, given in options.items():
        flag = f"--{name.replace('_', '-')}"
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is not None and value is not False and value != "":
                words.append(flag if value is True else f"{flag}={value}")
    return words


def absolute(path: AnyPath) -> str:
    return str(Path(path).expanduser().absolute())


class Logic:
    """A panel hears of the work through `on_event`, and calls `cancel` to end it."""

    def __init__(self, warm: bool = False) -> None:
        self.worker = Worker(warm)
        self.on_event: Callable[[Event], None] = lambda event: None
        self.installing = False

    @property
    def busy(self) -> bool:
        return self.installing or self.worker.busy

    def start(self, words: Sequence[str], on_done: Callable[[str], None]) -> None:
        """Any `hippoad` command, without waiting. `on_done` gets what went wrong, or ""."""
        self.install_for(words)
        self.worker.start(words, lambda event: self.on_event(event), on_done)

    def cancel(self) -> None:
        self.worker.stop()

    def run(self, *words: str, **options: Any) -> None:
        self._waited(lambda done: self.start([*words, *option_words(options)], done))

    def install_for(self, words: Sequence[str]) -> None:
        """The window stays alive meanwhile, so the panel must know that it is busy."""
        extras = extras_of(words)
        if installer.is_installed(extras):
            return
        before, self.installing = self.installing, True
        try:
            step = tr("Installing the Python packages")
            self.on_event({"event": "step", "name": step, "done": 0.0, "seconds_left": None})
            installer.ensure_dependencies(extras)
        finally:
            self.installing = before

    def _waited(self, start: Callable[[Callable[[str], None]], None]) -> None:
        problems: list[str] = []
        start(problems.append)
        self.worker.wait()
        if problems != [""]:
            cause = problems[0] if problems else tr("The work was cancelled")
            raise HippoADError(cause.removesuffix("."), tr("Nothing was changed in the scene"))


class AnalysisLogic(Logic):
    def __init__(self) -> None:
        super().__init__(warm=True)
        self.analysis: Job | None = None

    def analyse(
        self, scan: Node | AnyPath, outline: Node | AnyPath | None = None, **options: Any
    ) -> Case:
        """A volume or a file, with a segmentation node or another tool's file if there is one."""
        return self._shown_when_done(partial(self.start_analysis, scan, outline, options))

    def change(self, earlier: Node | AnyPath, later: Node | AnyPath, **options: Any) -> Case:
        """Two scans of one person. `interval` is the years between them."""
        return self._shown_when_done(partial(self.start_change, earlier, later, options))

    def start_analysis(
        self, scan: Any, outline: Any, options: Mapping[str, Any], on_done: Callable[[str], None]
    ) -> None:
        self._start_job(Analysis(_as_input(scan), _as_input(outline)), options, on_done)

    def start_correction(self, case: Case, folder: Path, on_done: Callable[[str], None]) -> None:
        """The case's edited outline goes into its folder of a batch."""
        self._start_job(Analysis(case.scan, case.part("segmentation"), folder), {}, on_done)

    def start_change(
        self, earlier: Any, later: Any, options: Mapping[str, Any], on_done: Callable[[str], None]
    ) -> None:
        self._start_job(ChangeAnalysis(_as_input(earlier), _as_input(later)), options, on_done)

    def _start_job(
        self, job: Job, options: Mapping[str, Any], on_done: Callable[[str], None]
    ) -> None:
        words = option_words(options)
        self.install_for(["predict", "--sample", *words])
        job.start(self.worker, words, lambda event: self.on_event(event), on_done)
        self.analysis = job

    def _shown_when_done(self, start: Callable[[Callable[[str], None]], None]) -> Case:
        self._waited(start)
        assert self.analysis and self.analysis.case
        views.show_case(self.analysis.case)
        return self.analysis.case

    def cancel(self) -> None:
        super().cancel()
        if self.analysis:
            self.analysis.close()

    def batch(
        self, scans: AnyPath, out: AnyPath, command: str = "predict", **options: Any
    ) -> list[dict[str, str]]:
        """A folder or a cohort table. Returns the rows of results.csv."""
        self.run(command, absolute(scans), out=absolute(out), **options)
        return read_rows(Path(absolute(out)))

    def open(self, folder: AnyPath) -> Case:
        """One scan's result folder."""
        case = loading.open_saved(Path(absolute(folder)))
        views.show_case(case)
        return case

    def export_report(self, case: Case, path: AnyPath) -> None:
        report = case.part("report")
        if report is None:
            raise HippoADError(tr("This scan has no report"), tr("Press Apply"))
        files.write_whole(Path(path), report.GetText().encode())


class TrainingLogic(Logic):
    def simulate(self, out: AnyPath, **options: Any) -> Path:
        """Returns the cohort's table."""
        self.run("simulate", out=absolute(out), **options)
        return Path(absolute(out), files.COHORT)

    def train(self, cohort: AnyPath, out: AnyPath, **options: Any) -> Study:
        """The models join HippoAD's list."""
        self.run("train", absolute(cohort), out=absolute(out), **options)
        return self.open(out)

    def evaluate(self, model: AnyPath, cohort: AnyPath, out: AnyPath, **options: Any) -> Study:
        self.run(
            "evaluate", str(model_path(str(model))), absolute(cohort), out=absolute(out), **options
        )
        return self.open(out)

    def explain(self, model: AnyPath, cohort: AnyPath, out: AnyPath, **options: Any) -> Study:
        """Shows the population's saliency on the template."""
        self.run(
            "explain", str(model_path(str(model))), absolute(cohort), out=absolute(out), **options
        )
        return self.open(out)

    def compare(self, cohort: AnyPath, out: AnyPath, by: str, **options: Any) -> Study:
        """Shows the effect on the groups' mean surfaces."""
        self.run("compare", absolute(cohort), out=absolute(out), by=by, **options)
        return self.open(out)

    def open(self, folder: AnyPath) -> Study:
        """What any of these wrote, wherever it ran."""
        place = Path(absolute(folder))
        study = read_study(place)
        for name in study.models:
            model_list.add_model(place / Path(name).name)
        if not study.metrics:
            views.show_case(loading.open_population(place, _caveat(study)))
        return study


def _as_input(given: Any) -> Any:
    """A node, or an absolute path."""
    return Path(absolute(given)) if isinstance(given, str | PathLike) else given


def _caveat(study: Study) -> str:
    simulated = study.simulated or wording.SIMULATED_COHORT in study.sentences
    return caveat(simulated, at_chance=wording.AT_CHANCE in study.sentences)
