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
from HippoADLib.results.ids import safe_name


class Analysis:
    """Starts at once. `on_done` gets what went wrong, or "" once `case` is in the scene.

    `scan` and `outline` are nodes or paths. The files are temporary; the case holds all of them.
    """

    def __init__(
        self,
        worker: Worker,
        scan: Node | Path,
        outline: Node | Path | None,
        words: Sequence[str],
        on_event: Callable[[Event], None],
        on_done: Callable[[str], None],
    ) -> None:
        self.case: Case | None = None
        self.running, self.from_disk = True, isinstance(scan, Path)
        self._scan, self._outline, self._on_event, self._on_done = scan, outline, on_event, on_done
        self._temporary = temporary_folder()
        self._folder = Path(self._temporary.name)
        self._results: list[Event] = []
        self._names: dict[str, str] = {}  # what a message calls each temporary file
        self._drawn = ""
        try:
            worker.start([*self._written_inputs(), *words], self._heard, self._ended)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.running = False
        self._temporary.cleanup()

    def _written_inputs(self) -> list[str]:
        scan, outline = self._scan, self._outline
        words = ["predict", f"--out={self._folder / 'results'}"]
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
            self._names[str(scan)], self._state = name, _state(self._scan)
        if outline and not isinstance(outline, Path):
            outline = self._folder / "outline" / "outline.seg.nrrd"
            outline.parent.mkdir()
            storage.write_segmentation(self._outline, self._volume(), outline)
            self._names[str(outline)] = tr("The outline")
            self._drawn = outline_checksum(self._outline)
            if is_built_in(self._outline):
                words.append("--corrected")
        return [*words, str(scan), *([f"--segmentation={outline}"] if outline else [])]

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
        folder = self._folder / "results" / result["id"]
        self.case = (
            loading.load_result(folder, volume)
            if volume
            else loading.open_result(folder, self._outline)
        )
        return ""


def _state(volume: Node) -> tuple[str, int]:
    data = volume.GetImageData()
    return storage.placement(volume), data.GetPointData().GetScalars().GetMTime() if data else 0
