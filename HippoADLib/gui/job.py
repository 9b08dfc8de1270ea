"""A command whose inputs and results are temporary files, and which ends as a case."""

from collections.abc import Callable, Sequence
from pathlib import Path

from slicer.i18n import tr

from HippoADLib.errors import HippoADError
from HippoADLib.gui.process.child import temporary_folder
from HippoADLib.gui.process.worker import Event, Worker
from HippoADLib.gui.scene import storage
from HippoADLib.gui.scene.case import Case, Node
from HippoADLib.results.ids import safe_name


class Job:
    """`on_done` gets what went wrong, or "" once `case` is in the scene."""

    def __init__(self) -> None:
        self.case: Case | None = None
        self.running = False
        self._results: list[Event] = []
        self._names: dict[str, str] = {}  # what a message calls each temporary file

    def start(
        self,
        worker: Worker,
        options: Sequence[str],
        on_event: Callable[[Event], None],
        on_done: Callable[[str], None],
    ) -> None:
        self._on_event, self._on_done, self.running = on_event, on_done, True
        self._temporary = temporary_folder()
        self._folder = Path(self._temporary.name)
        self._out = self._folder / "results"
        try:
            worker.start([*self._command(), *options], self._heard, self._ended)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.running = False
        self._temporary.cleanup()

    def _command(self) -> list[str]:
        """Write the inputs, and return the words that name them."""
        raise NotImplementedError

    def _load(self, result: Event) -> str:
        """Set `case`, or return why there is none."""
        raise NotImplementedError

    def _file_of(self, scan: Node | Path, role: str) -> Path:
        """Each `role` has a folder of its own, since two volumes may share a name."""
        if isinstance(scan, Path):
            return scan
        # The DICOM browser names a volume by its description, which can hold a person's name.
        plain = "scan" if scan.GetAttribute("DICOM.instanceUIDs") else safe_name(scan.GetName())
        path = self._folder / role / f"{plain}.nrrd"
        path.parent.mkdir()
        storage.write_scan(scan, path)
        self._names[str(path)] = scan.GetName()
        return path

    def _heard(self, event: Event) -> None:
        if event["event"] == "result":
            self._results.append(event)
        self._on_event(event)

    def _ended(self, problem: str) -> None:
        try:
            if len(self._results) > 1:
                raise HippoADError(tr("That is more than one scan"), tr("Use the Batch section"))
            problem = problem or self._load(self._results[0])
        except (HippoADError, OSError) as error:
            problem = str(error)
        finally:
            self.close()
        for path, name in self._names.items():
            problem = problem.replace(path, name)
        self._on_done(problem)
