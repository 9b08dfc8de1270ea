"""The panels in the test host, and the start of the command."""

import sys

from HippoADLib import resources
from Testing.Benchmarks.timing import HIPPOAD, call, median, row, run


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
    for widget in widgets:
        host.close_module(widget)
