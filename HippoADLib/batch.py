"""Slicer's batch mode. Slicer reads this file with no encoding given, so it stays ASCII.

    Slicer --no-splash --no-main-window --python-script <this file> -- predict t1.nii.gz --out DIR

It takes every `hippoad` command, and two more flags: --install installs missing packages, and
--save-scenes writes DIR/scenes/<id>.mrb for each scan. The environment variable HIPPOAD_PYTHON
names an outside Python to do the work.
"""

import sys
import traceback
from pathlib import Path

import slicer

OWN_FLAGS = ("--", "--install", "--save-scenes")


def run(words: list[str]) -> int:
    sys.path.append(str(Path(__file__).resolve().parent.parent))
    from HippoADLib.cli.arguments import SCAN_COMMANDS, parse
    from HippoADLib.gui.batch_mode import run_unattended

    command = [word for word in words if word not in OWN_FLAGS]
    given = parse(command)
    if "--save-scenes" in words and given.command not in (*SCAN_COMMANDS, "change"):
        print(
            "hippoad: --save-scenes goes with segment, extract, predict or change", file=sys.stderr
        )
        return 2
    return run_unattended(
        command, "--install" in words, given.out if "--save-scenes" in words else None
    )


if __name__ == "__main__":
    # Slicer does not exit when a script ends or raises.
    try:
        status = run(sys.argv[1:])
    except SystemExit as stop:  # wrong usage, or --help
        status = int(stop.code or 0)
    except BaseException:
        traceback.print_exc()
        status = 1
    slicer.util.exit(status)
