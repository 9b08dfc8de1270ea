"""Installing the libraries into Slicer's Python, with the user's consent."""

import importlib.util
import re
import subprocess
from importlib import metadata
from pathlib import Path

from HippoADLib import resources
from HippoADLib.errors import HippoADError

# Slicer's own builds, which pip must not replace.
BUNDLED = ("numpy", "pillow", "scipy", "simpleitk", "vtk")


def ensure_dependencies(folder: Path) -> None:
    """Returns at once if nothing is missing. `folder` takes pip's constraints file."""
    from slicer import packaging

    lines = resources.REQUIREMENTS.read_text(encoding="utf-8").splitlines()
    wanted = {
        re.split("[<>=]", line)[0].lower(): line for line in lines if not line.startswith("#")
    }
    try:
        # Before captum, which would otherwise have pip choose a build of several gigabytes.
        if not packaging.pip_check(wanted["torch"]):
            _install_torch(wanted["torch"].removeprefix("torch"))
        installed = {d.name.lower(): d.version for d in metadata.distributions() if d.name}
        held = [f"{name}=={installed[name]}" for name in (*BUNDLED, "torch") if name in installed]
        constraints = folder / "constraints.txt"
        constraints.write_text("\n".join(held), encoding="utf-8")
        others = [line for name, line in wanted.items() if name not in BUNDLED]
        packaging.pip_ensure(others, constraints=constraints, requester="HippoAD")
    except RuntimeError as error:
        raise HippoADError(
            "The Python packages were not installed", "Press Apply to be asked again"
        ) from error
    except subprocess.CalledProcessError as error:
        raise HippoADError(
            "pip could not install the Python packages",
            "Check the network connection; the Python console has pip's output",
        ) from error


def _install_torch(versions: str) -> None:
    if importlib.util.find_spec("PyTorchUtils") is None:
        raise HippoADError(
            "PyTorch is missing",
            "Install the PyTorch extension in the Extensions Manager, and restart Slicer",
        )
    logic = importlib.import_module("PyTorchUtils").PyTorchUtilsLogic()
    if logic.installTorch(askConfirmation=True, torchVersionRequirement=versions) is None:
        raise RuntimeError("declined")
