"""Run the extension's installer, with the real pip, in a Python that holds Slicer's versions.

Usage: python -m Utilities.check_install PYTHON3.12 NEW_FOLDER

It fails if pip finds no solution, changes one of Slicer's packages, or leaves HippoAD unable to
analyse the sample.
"""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# From the SuperBuild of Slicer 5.12.3. Its VTK is 9.6.2, built from source.
SLICERS = (
    "certifi==2026.5.20", "charset-normalizer==3.4.7", "idna==3.16", "numpy==2.4.6",
    "packaging==26.2", "pillow==12.2.0", "pydicom==3.0.2", "pyparsing==3.3.2",
    "python-dateutil==2.9.0.post0", "requests==2.34.2", "scipy==1.17.1", "setuptools==82.0.1",
    "simpleitk==2.5.5", "six==1.17.0", "typing_extensions==4.15.0", "vtk==9.6.2",
)  # fmt: skip
# `slicer.packaging` and the PyTorch extension come down to these calls of pip.
INSTALL = """
import importlib.machinery, subprocess, sys, tempfile, types
from importlib import metadata
from packaging.requirements import Requirement

def pip(*words):
    install = [sys.executable, "-m", "pip", "install", "-q", "--only-binary=:all:"]
    return subprocess.run([*install, *words], check=True)

def pip_check(lines):
    have = {d.name.lower().replace("_", "-"): d.version for d in metadata.distributions()}
    wanted = map(Requirement, [lines] if isinstance(lines, str) else lines)
    return all(r.name.lower() in have and have[r.name.lower()] in r.specifier for r in wanted)

space = types.SimpleNamespace
ensure = lambda lines, constraints, **_: pip("-c", str(constraints), *lines)
torch = lambda askConfirmation, torchVersionRequirement: pip("torch" + torchVersionRequirement)
sys.modules |= {
    "qt": space(),
    "slicer": space(packaging=space(pip_check=pip_check, pip_ensure=ensure),
                    app=space(temporaryPath=tempfile.gettempdir(),
                              userSettings=lambda: space(value=lambda name: ""))),
    "slicer.i18n": space(tr=str),
    "PyTorchUtils": space(PyTorchUtilsLogic=lambda: space(installTorch=torch),
                          __spec__=importlib.machinery.ModuleSpec("PyTorchUtils", None)),
}
from HippoADLib.gui.process.installer import ensure_dependencies
ensure_dependencies(["prognosis", "cluster"], ask=False)
"""


def main(base: str, folder: Path) -> None:
    def run(*words: object) -> str:
        done = subprocess.run(
            list(map(str, words)), cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True
        )
        return done.stdout

    run(base, "-m", "venv", folder)
    python = folder / "bin" / "python"
    # Slicer's VTK does not draw in matplotlib, as PyPI's does.
    run(python, "-m", "pip", "install", "-q", "--no-deps", *SLICERS)
    before = set(run(python, "-m", "pip", "freeze", "--all").split())
    run(python, "-c", INSTALL)
    after = set(run(python, "-m", "pip", "freeze", "--all").split())
    if changed := before - after:
        raise SystemExit(f"pip replaced {sorted(changed)}")
    print("Added:", *sorted(after - before))
    print(run(python, "-m", "HippoADLib", "predict", "--sample", "--out", folder / "result"))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]).absolute())
