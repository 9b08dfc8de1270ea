"""Slicer's worker: it runs one command after another, and so imports its libraries only once.

Each line of the standard input is a command's words, as a JSON list.
"""

import contextlib
import io
import json
import sys

from HippoADLib.cli.main import main
from HippoADLib.workflows.workers import end_with


def serve(slicer_process: int) -> None:
    end_with(slicer_process)
    for line in sys.stdin:
        usage = io.StringIO()
        try:
            with contextlib.redirect_stderr(usage):
                status = main([*json.loads(line), "--json"])
        except SystemExit:
            status, complaint = 2, usage.getvalue().strip().rpartition("error: ")[2]
            print(json.dumps({"event": "error", "message": complaint}))
        print(json.dumps({"event": "exit", "status": status}), flush=True)
