"""One analysis of a volume in the scene: from the node, through the child process, to its case."""

import logging
import tempfile
from collections.abc import Callable
from pathlib import Path

import slicer

from HippoADLib.errors import HippoADError
from HippoADLib.gui import scene
from HippoADLib.gui.case import Case, Node
from HippoADLib.gui.installer import ensure_dependencies
from HippoADLib.gui.worker import Event, Worker
from HippoADLib.results import files
from HippoADLib.results.folder import safe_name


class Analysis:
    """Starts at once. `on_done` gets what went wrong, or "" once the case is in the scene.

    The files are temporary: the scan's copy goes when the child ends, the rest with `close`.
    """

    def __init__(
        self,
        scan: Node,
        outline: Node | None,
        on_step: Callable[[str, float], None],
        on_done: Callable[[str], None],
    ) -> None:
        self.scan, self.running = scan, False
        self._outline, self._on_step, self._on_done = outline, on_step, on_done
        self._temporary = tempfile.TemporaryDirectory(
            prefix="HippoAD-", dir=slicer.app.temporaryPath
        )
        folder = Path(self._temporary.name)
        self._scan_file = folder / "input" / f"{safe_name(scan.GetName())}.nrrd"
        self._outline_file, self._out = folder / "outline.seg.nrrd", folder / "results"
        self._outcome: Event = {}
        try:
            ensure_dependencies(folder)
            self._worker = Worker(
                self._write_inputs(), folder / "log.txt", self._heard, self._ended
            )
        except BaseException:
            self._temporary.cleanup()
            raise
        self.running = True

    @property
    def report(self) -> Path | None:
        path = self._out / self._outcome.get("id", "") / files.REPORT
        return path if path.exists() else None

    def close(self) -> None:
        """Stop the child if it still runs, and delete the files. The case stays in the scene."""
        self._worker.cancel()
        self.running = False
        self._temporary.cleanup()

    def _write_inputs(self) -> list[str]:
        self._scan_file.parent.mkdir()
        scene.write_scan(self.scan, self._scan_file)
        words = ["predict", str(self._scan_file), "--out", str(self._out)]
        if self._outline:
            scene.write_segmentation(self._outline, self.scan, self._outline_file)
            words += ["--segmentation", str(self._outline_file)]
        return words

    def _heard(self, event: Event) -> None:
        if event["event"] == "step":
            self._on_step(event["name"], event["done"])
        elif event["event"] in ("result", "error"):
            self._outcome = event

    def _ended(self, status: int, output: str) -> None:
        self.running = False
        self._scan_file.unlink()
        try:
            problem = self._load() if self._outcome else _crash(status, output)
        except HippoADError as error:
            problem = str(error)
        self._on_done(problem)

    def _load(self) -> str:
        if not slicer.mrmlScene.IsNodePresent(self.scan):
            return "The volume was removed while it was analysed."
        succeeded = self._outcome.get("status") == "ok"
        # An older result must not pass for this one, but a refused outline stays to be corrected.
        if succeeded or not self._outline:
            Case(self.scan).clear(keep=self._outline)
        if succeeded:
            scene.load_result(self._out / self._outcome["id"], self.scan)
            return ""
        message: str = self._outcome["message"].replace(str(self._scan_file), self.scan.GetName())
        return message.replace(str(self._outline_file), "The outline")


def _crash(status: int, output: str) -> str:
    logging.getLogger(__name__).error(
        "HippoAD's child process ended with status %s:\n%s", status, output
    )
    last_line = output.strip().rpartition("\n")[2]
    return (
        f"The analysis stopped with status {status}. If memory ran short, close other programs and "
        f"apply again; the application's log has the details. {last_line}"
    )
