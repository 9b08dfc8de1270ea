"""The optional packages that a command needs."""

import io
from collections.abc import Sequence
from contextlib import redirect_stderr

from HippoADLib.catalogue.tasks import TASKS
from HippoADLib.cli.arguments import parse
from HippoADLib.results.model_header import model_path, read_header

# The extras of pyproject.toml.
EXTRAS = {"prognosis": "scikit-survival>=0.23", "cluster": "dask[distributed]>=2024.1"}


def extras_of(words: Sequence[str]) -> list[str]:
    """To evaluate needs what training did. A wrong command needs none, and the child says why."""
    try:
        with redirect_stderr(io.StringIO()):
            given = parse(list(words))
    except SystemExit:
        return []
    needed = ["cluster"] if getattr(given, "scheduler", "") else []
    if given.command == "train" and not given.check:
        needed.append(TASKS[given.task].extra)
    if given.command == "evaluate":
        needed.append(TASKS[read_header(model_path(given.model))["task"]].extra)
    return [name for name in needed if name]
