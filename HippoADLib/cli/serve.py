"""Slicer's worker: it runs one command after another, and so imports its libraries only once.

Each line of the standard input is a command's words, as a JSON list. Tracebacks go to the standard
error, for Slicer's log.
"""

import contextlib
import io
import json
import sys
from pathlib import Path

from HippoADLib.cli.arguments import parse
from HippoADLib.cli.main import WRONG_USAGE, execute, main
from HippoADLib.execution.process_pool import end_with


def serve(slicer_process: int) -> None:
    end_with(slicer_process)
    for line in sys.stdin:
        print(json.dumps({"event": "exit", "status": _run(json.loads(line))}), flush=True)


def run_once(status_file: str) -> None:
    """The command in `sys.argv`. A crash, unlike any status, leaves no such file."""
    Path(status_file).write_text(str(main()), encoding="ascii")


def _run(words: list[str]) -> int:
    usage = io.StringIO()
    try:
        with contextlib.redirect_stderr(usage):
            arguments = parse([*words, "--json", "--verbose"])
    except SystemExit:
        complaint = usage.getvalue().strip().rpartition("error: ")[2]
        print(json.dumps({"event": "error", "message": complaint}))
        return WRONG_USAGE
    return execute(arguments)
