"""One analysis of a volume or a file: from there, through the child process, to its case."""

from collections.abc import Callable, Sequence
from pathlib import Path

import slicer
from slicer.i18n import tr

from HippoADLib.errors import HippoADError
from HippoADLib.gui.process.child import temporary_folder
from HippoADLib.gui.process.worker import Event, Worker
from HippoADLib.gui.scene import loading, storage, views
from HippoADLib.gui.scene.case import Case, Node, outline_checksum
from HippoADLib.gui.scene.current import current_case
from HippoADLib.gui.scene.outlines import is_built_in
from HippoADLib.results import files
from HippoADLib.results.folder import stored_result
from HippoADLib.results.ids import safe_name


class Analysis:
    """Starts at once. `on_done` gets what went wrong, or "" once `case` is in the scene.

    `scan` and `outline` are nodes or paths. The files are temporary; the case holds all of them.
    The corrected outline of a batch's case goes back into its `batch_folder` instead, where the
    batch's own options hold.
    """

    def __init__(
        self,
        worker: Worker,
        scan: Node | Path,
        outline: Node | Path | None,
        words: Sequence[str],
        on_event: Callable[[Event], None],
        on_done: Callable[[str], None],
        batch_folder: Path | None = None,
    ) -> None:
        self.case: Case | None = None
        self.running, self.from_disk = True, isinstance(scan, Path)
        self._scan, self._outline, self._on_event, self._on_done = scan, outline, on_event, on_done
        self._temporary = temporary_folder()
        self._folder = Path(self._temporary.name)
        self._results: list[Event] = []
        self._names: dict[str, str] = {}  # what a message calls each temporary file
        self._drawn, self.batch_folder = "", batch_folder
        self._state = None if self.from_disk else _state(scan)
        try:
            worker.start(
                [*self._command(), *self._outline_words(), *words], self._heard, self._ended
            )
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.running = False
        self._temporary.cleanup()

    def _command(self) -> list[str]:
        if self.batch_folder:
            return ["update", str(self.batch_folder)]
        scan, words = self._scan, ["predict", f"--out={self._folder / 'results'}"]
        if isinstance(scan, Path):
            # Slicer itself cannot show a DICOM folder without its database.
            if not scan.name.lower().endswith(loading.SLICER_READS):
                words.append("--save-images")
        else:
            name = scan.GetName()
            # The DICOM browser names a volume by its description, which can hold a person's name.
            plain = "scan" if scan.GetAttribute("DICOM.instanceUIDs") else safe_name(name)
            scan = self._folder / f"{plain}.nrrd"
            storage.write_scan(self._scan, scan)
            self._names[str(scan)] = name
        return [*words, str(scan)]

    def _outline_words(self) -> list[str]:
        outline = self._outline
        if outline is None or isinstance(outline, Path):
            return [f"--segmentation={outline}"] if outline else []
        path = self._folder / "outline" / "outline.seg.nrrd"
        path.parent.mkdir()
        storage.write_segmentation(outline, self._volume(), path)
        self._names[str(path)], self._drawn = tr("The outline"), outline_checksum(outline)
        corrected = is_built_in(outline) and not self.batch_folder
        return [f"--segmentation={path}", *(["--corrected"] if corrected else [])]

    def _volume(self) -> Node | None:
        return None if isinstance(self._scan, Path) else self._scan

    def _heard(self, event: Event) -> None:
        if event["event"] == "result":
            self._results.append(event)
        self._on_event(event)

    def _ended(self, problem: str) -> None:
        try:
            problem = problem or self._load()
        except (HippoADError, OSError) as error:
            problem = str(error)
        finally:
            self.close()
        for path, name in self._names.items():
            problem = problem.replace(path, name)
        self._on_done(problem)

    def _load(self) -> str:
        volume, (result, *more) = self._volume(), self._results
        if more:
            raise HippoADError(tr("That is more than one scan"), tr("Use the Batch section"))
        if volume and not slicer.mrmlScene.IsNodePresent(volume):
            raise HippoADError(
                tr("The volume was removed while it was analysed"), tr("Load it again")
            )
        if volume and _state(volume) != self._state:
            raise HippoADError(
                tr("The volume was changed while it was analysed"), tr("Apply again")
            )
        if self._drawn and self._drawn != outline_checksum(self._outline):
            raise HippoADError(
                tr("The outline was edited while it was measured"), tr("Apply again")
            )
        earlier = Case(volume) if volume else loading.case_of(result["input"])
        # An older result must not pass for this one, but a refused outline stays to be corrected.
        if earlier and (result["status"] == "ok" or not self._outline):
            earlier.clear(keep=self._outline)
        if result["status"] != "ok":
            if earlier and earlier == current_case():
                views.follow(earlier)
            return str(result["message"])
        folder = self.batch_folder or self._folder / "results" / result["id"]
        self.case = (
            loading.load_result(folder, volume)
            if volume
            else loading.open_result(folder, self._outline)
        )
        if self.batch_folder:
            self.case.set_result_folder(folder)
        return ""


def batch_folder_of(case: Case, outline: Node | str | None) -> Path | None:
    """The case's folder, if `outline` is the case's own and a batch there has the same scan."""
    folder, shown = case.result_folder, case.result
    if not (folder and shown and outline and outline is case.part("segmentation")):
        return None
    stored = stored_result(folder)
    same = stored and stored.keys.get("scan") == shown.keys.get("scan")
    return folder if same and (folder.parent / files.LEDGER).exists() else None


def _state(volume: Node) -> tuple[str, int]:
    data = volume.GetImageData()
    return storage.placement(volume), data.GetPointData().GetScalars().GetMTime() if data else 0
