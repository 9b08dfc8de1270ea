"""What Slicer runs. It reads this file with no encoding given, so it stays ASCII."""

import json
import sys
import traceback
from pathlib import Path

import slicer


def run(plan):
    sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
    from Testing.desktop import cases, tutorial, window
    from Testing.desktop.desktop import Desktop

    app, outcome = Desktop(plan), {}
    for part in (*tutorial.PARTS, *cases.PARTS, *window.PARTS):
        name = f"{part.__module__.rpartition('.')[2]}: {part.__name__.replace('_', ' ')}"
        if not plan["only"] or any(word in name for word in plan["only"]):
            print(f"--- {name}", flush=True)
            outcome[name] = app.problems_of(part)
            Path(plan["folder"], "outcome.json").write_text(json.dumps(outcome))


if __name__ == "__main__":
    # Slicer does not exit when a script ends or raises.
    try:
        run(json.loads(Path(sys.argv[-1]).read_text()))
        status = 0
    except BaseException:
        traceback.print_exc()
        status = 1
    slicer.util.exit(status)
