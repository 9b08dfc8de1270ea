"""The Python that does the work: Slicer's own, or an outside one that has HippoAD installed."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import slicer
from slicer.i18n import tr

import HippoADLib
from HippoADLib.errors import HippoADError

_SETTING = "HippoAD/Python"


@dataclass(frozen=True)
class Command:
    words: list[str]
    environment: dict[str, str]


def outside_python() -> str:
    """The panel's setting or, for a computer where nobody opens the panel, the environment's."""
    return str(slicer.app.userSettings().value(_SETTING) or os.environ.get("HIPPOAD_PYTHON", ""))


def set_outside_python(path: str) -> None:
    slicer.app.userSettings().setValue(_SETTING, path)


def python_command(code: str) -> Command:
    """It runs `code` with this very library, so an outside Python only lends its packages."""
    if outside := outside_python():
        python = shutil.which(Path(outside).expanduser())
        if python is None:
            raise HippoADError(
                tr("this is not a program"),
                tr("Under Other inputs, choose a Python that has HippoAD installed, or none"),
                Path(outside),
            )
        # The launcher's variables would give it Slicer's standard library and packages.
        environment = slicer.util.startupEnvironment()
    else:
        python, environment = shutil.which("PythonSlicer"), dict(os.environ)
        if python is None:
            raise HippoADError(
                tr("PythonSlicer was not found"), tr("Start Slicer through its launcher")
            )
    root = str(Path(HippoADLib.__file__).resolve().parent.parent)
    # The first entry is the current folder, whose files could pass for libraries.
    start = f"import sys; sys.path[0] = {root!a}"
    return Command([python, "-X", "utf8", "-c", f"{start}; {code}"], environment)
