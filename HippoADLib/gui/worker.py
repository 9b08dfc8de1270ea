"""Running a `hippoad` command in a child process, without threads and without blocking."""

import json
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import qt

import HippoADLib
from HippoADLib.errors import HippoADError

POLL_MS = 100

Event = dict[str, Any]


class Worker:
    """`on_event` gets each JSON line; `on_exit` gets the status and whatever else was printed.

    The child writes to a file that a timer reads, so a full pipe can never stall it.
    """

    def __init__(
        self,
        words: Sequence[str],
        log: Path,
        on_event: Callable[[Event], None],
        on_exit: Callable[[int, str], None],
    ) -> None:
        python = shutil.which("PythonSlicer")
        if python is None:
            raise HippoADError("PythonSlicer was not found", "Start Slicer through its launcher")
        self._log, self._on_event, self._on_exit = log, on_event, on_exit
        self._lines_read, self._other_output = 0, ""
        with log.open("wb") as output:
            self._process = subprocess.Popen(
                [python, "-m", "HippoADLib", *words, "--json"],
                cwd=Path(HippoADLib.__file__).parent.parent,  # which is how -m finds the library
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        self._timer = qt.QTimer()
        self._timer.connect("timeout()", self._poll)
        self._timer.start(POLL_MS)

    def cancel(self) -> None:
        """End the whole tree, since PythonSlicer is only a launcher. No callback follows."""
        self._timer.stop()
        if self._process.poll() is not None:
            return
        if sys.platform == "win32":
            command = ["taskkill", "/F", "/T", "/PID", str(self._process.pid)]
            subprocess.run(command, capture_output=True, creationflags=subprocess.CREATE_NO_WINDOW)
        else:
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def _poll(self) -> None:
        status = self._process.poll()
        *lines, unfinished = self._log.read_text(encoding="utf-8", errors="replace").split("\n")
        new, self._lines_read = lines[self._lines_read :], len(lines)
        for line in new:
            if line.startswith('{"event"') and line.endswith("}"):
                self._on_event(json.loads(line))
            else:
                self._other_output += f"{line}\n"
        if status is not None:
            self._timer.stop()
            self._on_exit(status, self._other_output + unfinished)
