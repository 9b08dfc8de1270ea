"""The panels in the test host, and the start of the command."""

import json
import shutil
import sys

from HippoADLib import resources
from Testing.Benchmarks.timing import HIPPOAD, call, median, row, run


def batch_of(result, count):
    """One result stands for all, each under a scan's name of its own."""
    out, stored = result.parent.with_name(f"batch-{count}"), (result / "result.json").read_text()
    for name in (f"scan{number}" for number in range(count)):
        folder = shutil.copytree(result, out / name)
        scan = shutil.copy(json.loads(stored)["input"], out.with_name(f"{name}.nii.gz"))
        own = json.loads(stored) | {"id": name, "input": str(scan)}
        (folder / "result.json").write_text(json.dumps(own))
    return out


def panels(given):
    from Testing.gui.driving import apply
    from Testing.slicer_host.application import Application

    row("`hippoad --help`", median(run([*HIPPOAD, "--help"]) for _ in range(5)), target="0.3 s")
    (given.work / "slicer").mkdir()
    host = Application(given.work / "slicer")
    paths = [resources.ROOT.parent / name / f"{name}.py" for name in ("HippoAD", "HippoADTrain")]
    for name in [name for name in sys.modules if name.startswith("HippoADLib")]:
        del sys.modules[name]
    row("Loading both modules", call(lambda: list(map(host.load_module, paths))), target="0.3 s")
    widgets = []
    row("Opening both panels", call(lambda: widgets.extend(map(host.open_module, paths))))
    ui = widgets[0].panel.ui

    def shown(action):
        def to_picture():
            action()
            for viewer in (host.three_d, *host.slices.values()):
                viewer.pixels()

        return call(to_picture)

    row("Loading the sample", shown(ui.sampleButton.click))
    row("The first Apply, to the picture", shown(lambda: apply(host, ui)))
    again = median(shown(lambda: apply(host, ui)) for _ in range(3))
    row("A second Apply, to the picture", again, target="3 s")
    row("Another colouring", shown(lambda: setattr(ui.colouringBox, "currentIndex", 3)))
    row("Another representation", shown(lambda: setattr(ui.showBox, "currentIndex", 4)))
    row("Saving the scene", call(lambda: host.scene.WriteToMRB(str(given.work / "scene.mrb"))))
    run(
        [*HIPPOAD, "predict", given.data / "manual" / "1000_t1.nii.gz", "--out", given.work / "one"]
    )
    for count in (20, 200):
        host.answers.append(batch_of(given.work / "one" / "1000_t1", count))
        row(f"Opening a batch of {count}", shown(ui.openButton.click))
        ui.nextButton.click()
        row("Its next case, to the picture", median(shown(ui.nextButton.click) for _ in range(5)))
    for widget in widgets:
        host.close_module(widget)
