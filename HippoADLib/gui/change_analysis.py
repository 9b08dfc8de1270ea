"""The change from an earlier volume to a later one."""

from pathlib import Path

from HippoADLib.gui.job import Job
from HippoADLib.gui.process.worker import Event
from HippoADLib.gui.scene import loading
from HippoADLib.gui.scene.case import Node
from HippoADLib.results import files


class ChangeAnalysis(Job):
    """Its case is a new one, in the space halfway between the scans. Theirs stay as they are."""

    def __init__(self, earlier: Node | Path, later: Node | Path) -> None:
        super().__init__()
        self._scans = {"earlier": earlier, "later": later}

    def _command(self) -> list[str]:
        scans = (str(self._file_of(scan, role)) for role, scan in self._scans.items())
        return ["change", *scans, f"--out={self._out}"]

    def _load(self, result: Event) -> str:
        if result["status"] != "ok":
            return str(result["message"])
        self.case = loading.open_result(self._out / files.PEOPLE / result["id"])
        return ""
