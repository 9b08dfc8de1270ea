"""Running `hippoad` commands in a child process, without threads and without blocking."""

import json
import logging
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import qt
import slicer
from slicer.i18n import tr

from HippoADLib.errors import HippoADError
from HippoADLib.gui.process.child import Child
from HippoADLib.gui.process.interpreter import outside_python

POLL_MS = 30
IDLE_MS = 10 * 60 * 1000

Event = dict[str, Any]


class Worker:
    """One command at a time. If `warm`, the child stays for the next, which then starts at once."""

    def __init__(self, warm: bool = False) -> None:
        self._warm = warm
        self._child: Child | None = None
        self._lines: deque[str] = deque()
        self._poller, self._idler = qt.QTimer(), qt.QTimer()
        self._poller.connect("timeout()", self._poll)
        self._idler.connect("timeout()", self.stop)

    @property
    def busy(self) -> bool:
        return self._child is not None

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
        self._lines.clear()
        self._child = Child.warm() if self._warm else Child()
        self._on_event, self._on_done, self._problem, self._output = on_event, on_done, "", ""
        self._child.send(words)
        self._poller.start(POLL_MS)

    def wait(self) -> None:
        while self.busy:
            slicer.app.processEvents()
            time.sleep(0.01)

    def stop(self) -> None:
        """No callback follows."""
        self._poller.stop()
        self._idler.stop()
        self._lines.clear()
        child, self._child = self._child, None
        if child:
            child.end()
        if self._warm:
            Child.end_resting()

    def _poll(self) -> None:
        child = self._child
        if child is None:
            return
        status = child.status
        self._lines.extend(child.new_lines())
        while self._lines:  # one at a time, so that an error in a listener loses no later line
            line = self._lines.popleft()
            if not (line.startswith('{"event"') and line.endswith("}")):
                self._output += f"{line}\n"
            elif (event := json.loads(line))["event"] == "exit":
                if self._output.strip():  # the tracebacks of failed scans, for a bug report
                    logging.getLogger(__name__).debug("HippoAD's child wrote:\n%s", self._output)
                self._finish(self._problem, keep=self._warm)
                return
            elif event["event"] == "error":
                self._problem = event["message"]
            elif self.busy:  # a listener may have stopped it
                self._on_event(event)
        if status is not None and self._child is child:
            output = self._output + child.unfinished_line.decode(errors="replace")
            self._finish(_crash(status, output), keep=False)

    def _finish(self, problem: str, keep: bool) -> None:
        if self._child is None:
            return
        if keep:
            self._child.rest()
            self._child = None
            self._poller.stop()
            self._idler.start(IDLE_MS)
        else:
            self.stop()
        self._on_done(problem)


def _crash(status: int, output: str) -> str:
    logging.getLogger(__name__).error("HippoAD's child ended with status %s:\n%s", status, output)
    last_line = output.strip().rpartition("\n")[2]
    if outside_python() and last_line.startswith("ModuleNotFoundError"):
        advice = tr("Install HippoAD into the Python that is chosen under Other inputs.")
    else:  # the status is not told, since Slicer's launcher turns every crash into 1
        advice = tr(
            "The work crashed. If memory ran short, close other programs, choose fewer processes "
            "and start it again: what was finished is kept. The application's log has the details."
        )
    return f"{advice} {last_line}"
