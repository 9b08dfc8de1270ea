"""Drive an installed Slicer through the tutorial and the cases of `cases.py`.

Slicer gets settings of its own for the run, and nothing is installed into it: if it lacks
HippoAD's packages, this Python does the work.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LIMIT_S = 3600


def start(slicer, *words, **variables):
    """On a laptop's screen, which is a virtual one where there is no display."""
    headless = sys.platform == "linux" and not os.environ.get("DISPLAY")
    screen = ["xvfb-run", "-a", "-s", "-screen 0 1366x768x24"] if headless else []
    own = ["--no-splash", "--disable-settings", "--ignore-slicerrc"]
    command = [*screen, slicer, *own, *map(str, words)]
    return subprocess.run(command, env=os.environ | variables, timeout=LIMIT_S).returncode


def in_the_window(given, folder):
    """The problems of each part."""
    plan = {
        "folder": str(folder),
        "python": sys.executable,
        "only": given.only,
        "pictures": given.pictures and str(given.pictures.absolute()),
    }
    (folder / "plan.json").write_text(json.dumps(plan))
    modules = ["--additional-module-paths", ROOT / "HippoAD", ROOT / "HippoADTrain"]
    script = ["--python-script", Path(__file__).with_name("inside.py"), folder / "plan.json"]
    status = start(given.slicer, *modules, *script)
    outcome = folder / "outcome.json"
    parts = json.loads(outcome.read_text()) if outcome.exists() else {}
    return parts | {"Slicer ends": [] if parts and status == 0 else [f"status {status}"]}


def in_batch_mode(given, folder):
    out = folder / "batch mode"
    script = ["--no-main-window", "--python-script", ROOT / "HippoADLib" / "batch.py", "--"]
    command = ["predict", "--sample", folder / "missing.nii", "--out", out, "--jobs", "1"]
    status = start(given.slicer, *script, *command, "--save-scenes", HIPPOAD_PYTHON=sys.executable)
    saved = (out / "scenes" / "colin27_t1.mrb").exists()
    return {"batch mode": [] if saved and status == 1 else [f"status {status}, scene: {saved}"]}


def main():
    parser = argparse.ArgumentParser(prog="python -m Testing.desktop", description=__doc__)
    parser.add_argument("slicer", help="the application's launcher")
    parser.add_argument("only", nargs="*", help="words in the names of the parts to run")
    parser.add_argument("--pictures", type=Path, help="a folder for the tutorial's pictures")
    given = parser.parse_args()
    if not shutil.which(given.slicer):
        parser.error("name Slicer's launcher, as in: make test-desktop SLICER=/path/to/Slicer")
    with tempfile.TemporaryDirectory(prefix="hippoad-desktop-") as name:
        parts = in_the_window(given, Path(name))
        if not given.only:
            parts |= in_batch_mode(given, Path(name))
    for part, problems in parts.items():
        print(f"{'FAILED' if problems else 'passed'} {part}", *dict.fromkeys(problems), sep="\n")
    return int(any(parts.values()))


if __name__ == "__main__":
    sys.exit(main())
