"""Installing the libraries into Slicer's Python, with the user's consent."""

import importlib.util
import re
import subprocess
import sys
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from slicer.i18n import tr

from HippoADLib import resources
from HippoADLib.errors import HippoADError
from HippoADLib.gui.process.child import temporary_folder
from HippoADLib.gui.process.extras import EXTRAS
from HippoADLib.gui.process.interpreter import outside_python

# What Slicer 5.12 ships and our libraries could draw in. pip must not replace any of it.
BUNDLED = (
    "certifi", "charset-normalizer", "idna", "numpy", "packaging", "pillow", "pydicom", "pyparsing",
    "python-dateutil", "requests", "scipy", "setuptools", "simpleitk", "six", "typing-extensions",
    "urllib3", "vtk",
)  # fmt: skip
_installing = False


def requirements(extras: Sequence[str] = ()) -> list[str]:
    """Those that Slicer does not ship."""
    lines = resources.REQUIREMENTS.read_text(encoding="utf-8").splitlines()
    own = [line for line in lines if not line.startswith("#") and _name(line) not in BUNDLED]
    return own + [EXTRAS[name] for name in extras]


def is_installed(extras: Sequence[str] = ()) -> bool:
    """An outside Python is its owner's to look after."""
    from slicer import packaging

    return bool(outside_python() or packaging.pip_check(requirements(extras)))


def ensure_dependencies(extras: Sequence[str] = (), ask: bool = True) -> None:
    """Returns at once if nothing is missing. Unless `ask`, it opens no dialog."""
    global _installing
    if _installing:  # the window stays alive, and both modules have buttons that lead here
        raise HippoADError(tr("The Python packages are being installed"), tr("Wait for them"))
    if not is_installed(extras):
        _installing = True
        try:
            _install(extras, ask)
        finally:
            _installing = False


def _install(extras: Sequence[str], ask: bool) -> None:
    from slicer import packaging

    torch = next(line for line in requirements() if _name(line) == "torch")
    try:
        # By itself and first, or pip would choose a build of several gigabytes.
        if not packaging.pip_check(torch):
            _install_torch(torch.removeprefix("torch"), ask)
        with temporary_folder() as folder:
            constraints = Path(folder, "constraints.txt")
            constraints.write_text(held_versions(), encoding="utf-8")
            packaging.pip_ensure(
                requirements(extras),
                constraints=constraints,
                requester="HippoAD",
                prompt_install=ask,
                prompt_restart=False,  # only the child imports them
                show_progress=ask,
            )
    except RuntimeError as error:
        cause = tr("The Python packages were not installed")
        raise HippoADError(cause, tr("Press the button again to be asked again")) from error
    except subprocess.CalledProcessError as error:
        raise HippoADError(
            tr("pip could not install the Python packages"),
            tr("Check the network and the proxy; the Python console has pip's output"),
        ) from error


def held_versions() -> str:
    """pip's constraints: Slicer's own packages, and torch, as they are now."""
    installed = {_name(d.name): d.version for d in metadata.distributions() if d.name}
    return "\n".join(f"{n}=={installed[n]}" for n in (*BUNDLED, "torch") if n in installed)


def _name(requirement: str) -> str:
    return re.split("[<>=]", requirement)[0].lower().replace("_", "-")


def _install_torch(versions: str, ask: bool) -> None:
    if sys.platform == "darwin":
        raise HippoADError(
            tr("On macOS, PyTorch would replace Slicer's own numpy with an older one"),
            tr("Install HippoAD into another Python, and choose that one under Other inputs"),
        )
    if importlib.util.find_spec("PyTorchUtils") is None:
        raise HippoADError(
            tr("PyTorch is missing"),
            tr("Install the PyTorch extension in the Extensions Manager, and restart Slicer"),
        )
    logic = importlib.import_module("PyTorchUtils").PyTorchUtilsLogic()
    if logic.installTorch(askConfirmation=ask, torchVersionRequirement=versions) is None:
        raise RuntimeError("declined")
