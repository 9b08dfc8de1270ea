"""The Python process that runs commands for Slicer."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

import slicer

from HippoADLib.gui.process.interpreter import outside_python, python_command

NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)


def temporary_folder() -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(
        prefix="HippoAD-", dir=slicer.app.temporaryPath, ignore_cleanup_errors=True
    )


class Child:
    """It writes to a file and not a pipe, which could fill up and stall it."""

    # An idle child holds half a gigabyte, so all of a script's logics share one.
    _resting: ClassVar["Child | None"] = None

    def __init__(self) -> None:
        command = python_command(f"from HippoADLib.cli.serve import serve; serve({os.getpid()})")
        self._setting, self._folder = _setting(), temporary_folder()
        log = Path(self._folder.name, "log.txt")
        with log.open("ab") as output:
            self._process = subprocess.Popen(
                command.words,
                env=command.environment,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                creationflags=NO_WINDOW,
            )
        self._log, self.unfinished_line = log.open("rb"), b""

    @classmethod
    def warm(cls) -> "Child":
        """The resting one, if it lives and a new one would be no different."""
        child = cls._resting
        if child and child.status is None and child._setting == _setting():
            cls._resting = None
            return child
        cls.end_resting()
        return cls()

    @classmethod
    def end_resting(cls) -> None:
        child, cls._resting = cls._resting, None
        if child:
            child.end()

    def rest(self) -> None:
        self.end_resting()
        Child._resting = self

    @property
    def status(self) -> int | None:
        return self._process.poll()

    def send(self, words: Sequence[str]) -> None:
        assert self._process.stdin
        with suppress(OSError):  # it is dead already, which `status` tells
            self._process.stdin.write(json.dumps(list(words)).encode() + b"\n")

    def new_lines(self) -> list[str]:
        *lines, self.unfinished_line = (self.unfinished_line + self._log.read()).split(b"\n")
        return [line.decode(errors="replace").strip() for line in lines]

    def end(self) -> None:
        """The whole tree, since PythonSlicer is only a launcher."""
        process = self._process
        if sys.platform == "win32":
            command = ["taskkill", "/F", "/T", "/PID", str(process.pid)]
            subprocess.run(command, capture_output=True, creationflags=NO_WINDOW)
        else:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        assert process.stdin
        process.stdin.close()
        self._log.close()
        self._folder.cleanup()


def _setting() -> tuple[Path, str]:
    return Path.cwd(), outside_python()
