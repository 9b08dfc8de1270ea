"""One analysis of a volume or a file: from there, through the child process, to its case."""

from pathlib import Path

import slicer
from slicer.i18n import tr

from HippoADLib.errors import HippoADError
from HippoADLib.gui.job import Job
from HippoADLib.gui.process.worker import Event
from HippoADLib.gui.scene import loading, storage, views
from HippoADLib.gui.scene.case import Case, Node, outline_checksum
from HippoADLib.gui.scene.current import current_case
from HippoADLib.gui.scene.outlines import is_built_in
from HippoADLib.results import files
from HippoADLib.results.folder import stored_result


class Analysis(Job):
    """`scan` and `outline` are nodes or paths. The files are temporary; the case holds all of them.

    The corrected outline of a batch's case goes back into its `batch_folder` instead, where the
    batch's own options hold.
    """

    def __init__(
        self, scan: Node | Path, outline: Node | Path | None, batch_folder: Path | None = None
    ) -> None:
        super().__init__()
        self._scan, self._outline, self._batch_folder = scan, outline, batch_folder
        self._state = None if isinstance(scan, Path) else _state(scan)
        self._drawn = ""

    def _command(self) -> list[str]:
        if self._batch_folder:
            return ["update", str(self._batch_folder), *self._outline_words()]
        scan = self._file_of(self._scan, "scan")
        # Slicer itself cannot show a DICOM folder without its database.
        images = [] if scan.name.lower().endswith(loading.SLICER_READS) else ["--save-images"]
        return ["predict", str(scan), f"--out={self._out}", *images, *self._outline_words()]

    def _outline_words(self) -> list[str]:
        outline = self._outline
        if outline is None or isinstance(outline, Path):
            return [f"--segmentation={outline}"] if outline else []
        path = self._folder / "outline" / "outline.seg.nrrd"
        path.parent.mkdir()
        storage.write_segmentation(outline, self._volume(), path)
        self._names[str(path)], self._drawn = tr("The outline"), outline_checksum(outline)
        corrected = is_built_in(outline) and not self._batch_folder
        return [f"--segmentation={path}", *(["--corrected"] if corrected else [])]

    def _volume(self) -> Node | None:
        return None if isinstance(self._scan, Path) else self._scan

    def _load(self, result: Event) -> str:
        volume = self._volume()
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
        folder = self._batch_folder or self._out / result["id"]
        self.case = (
            loading.load_result(folder, volume)
            if volume
            else loading.open_result(folder, self._outline)
        )
        if self._batch_folder:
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
