"""Running `hippoad` commands in a child process, without threads and without blocking."""

import json
import logging
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.i18n import tr

import HippoADLib
from HippoADLib.errors import HippoADError

POLL_MS = 30
# An idle child holds half a gigabyte.
IDLE_MS = 10 * 60 * 1000
NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)

Event = dict[str, Any]


def python_command(code: str) -> list[str]:
    """Slicer's own Python, running `code` with this library on its path."""
    python = shutil.which("PythonSlicer")
    if python is None:
        raise HippoADError(
            tr("PythonSlicer was not found"), tr("Start Slicer through its launcher")
        )
    root = str(Path(HippoADLib.__file__).resolve().parent.parent)
    # The first entry is the current folder, whose files could pass for libraries.
    return [python, "-X", "utf8", "-c", f"import sys; sys.path[0] = {root!a}; {code}"]


class Worker:
    """One command at a time. If `warm`, the child stays for the next, which then starts at once.

    The child writes to a file that a timer reads, so a full pipe can never stall it.
    """

    def __init__(self, warm: bool = False) -> None:
        self.busy, self._warm = False, warm
        self._process: Any = None
        self._lines: deque[str] = deque()
        self._poller, self._idler = qt.QTimer(), qt.QTimer()
        self._poller.connect("timeout()", self._poll)
        self._idler.connect("timeout()", self.stop)

    def start(
        self,
        words: Sequence[str],
        on_event: Callable[[Event], None],
        on_done: Callable[[str], None],
    ) -> None:
        """`on_event` gets each JSON line. `on_done` gets what stopped the command, or ""."""
        if self.busy:
            raise HippoADError(tr("HippoAD is still at work"), tr("Wait for it, or cancel it"))
        self._idler.stop()
        if self._process is None or self._process.poll() is not None:
            self._launch()
        self._on_event, self._on_done, self._problem, self._output = on_event, on_done, "", ""
        self.busy = True
        with suppress(OSError):  # the child is dead already, which the next poll reports
            self._process.stdin.write(json.dumps(list(words)).encode() + b"\n")
        self._poller.start(POLL_MS)

    def wait(self) -> None:
        while self.busy:
            slicer.app.processEvents()
            time.sleep(0.01)

    def stop(self) -> None:
        """End the whole tree, since PythonSlicer is only a launcher. No callback follows."""
        self._poller.stop()
        self._idler.stop()
        self._lines.clear()
        self.busy, process, self._process = False, self._process, None
        if process is None:
            return
        if sys.platform == "win32":
            command = ["taskkill", "/F", "/T", "/PID", str(process.pid)]
            subprocess.run(command, capture_output=True, creationflags=NO_WINDOW)
        else:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        process.stdin.close()
        self._log.close()
        self._folder.cleanup()

    def _launch(self) -> None:
        self.stop()
        command = python_command(f"from HippoADLib.cli.serve import serve; serve({os.getpid()})")
        self._folder = temporary_folder()
        log = Path(self._folder.name, "log.txt")
        with log.open("ab") as output:
            self._process = subprocess.Popen(
                command,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                creationflags=NO_WINDOW,
            )
        self._log, self._unfinished = log.open("rb"), b""

    def _poll(self) -> None:
        if not self.busy:
            return
        status = self._process.poll()
        *lines, self._unfinished = (self._unfinished + self._log.read()).split(b"\n")
        self._lines.extend(each.decode(errors="replace").strip() for each in lines)
        while self._lines:  # one at a time, so that an error in a listener loses no later line
            line = self._lines.popleft()
            if not (line.startswith('{"event"') and line.endswith("}")):
                self._output += f"{line}\n"
            elif (event := json.loads(line))["event"] == "exit":
                self._finish(self._problem, keep=self._warm)
                return
            elif event["event"] == "error":
                self._problem = event["message"]
            elif self.busy:  # a listener may have stopped it
                self._on_event(event)
        if status is not None and self.busy:
            self._finish(
                _crash(status, self._output + self._unfinished.decode(errors="replace")), keep=False
            )

    def _finish(self, problem: str, keep: bool) -> None:
        if not self.busy:
            return
        self.busy = False
        self._poller.stop()
        if keep:
            self._idler.start(IDLE_MS)
        else:
            self.stop()
        self._on_done(problem)


def temporary_folder() -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(
        prefix="HippoAD-", dir=slicer.app.temporaryPath, ignore_cleanup_errors=True
    )


def _crash(status: int, output: str) -> str:
    logging.getLogger(__name__).error("HippoAD's child ended with status %s:\n%s", status, output)
    advice = tr(
        "The work stopped with status {status}. If memory ran short, close other programs, choose "
        "fewer processes and start it again: what was finished is kept. The application's log has "
        "the details."
    )
    return f"{advice.format(status=status)} {output.strip().rpartition(chr(10))[2]}"
