"""Draw the docs' pictures with Slicer's displayable managers, and the modules' icons.

Usage: python -m Utilities.draw_pictures

The test host has no plot view, so a chart node's series are drawn by matplotlib.
"""

import base64
import contextlib
import importlib
import io
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
import PIL.ImageDraw

from HippoADLib import resources
from HippoADLib.imaging.template import SIDES, to_left
from HippoADLib.reports.plots import line_plot
from HippoADLib.results.colours import SIDE_COLOURS
from HippoADLib.surfaces.template_mesh import load_template_mesh

ROOT = resources.ROOT.parent
PANEL_WIDTH = 440


def screenshot(host: Any, widget: Any, name: str, plot: bool = False, views: bool = True) -> None:
    """The panel beside Slicer's four views, or its plot, or both."""
    red, green, yellow = (viewer.pixels() for viewer in host.slices.values())
    four = np.vstack([np.hstack([red, host.three_d.pixels()]), np.hstack([green, yellow])])
    widget.parent.setFixedSize(PANEL_WIDTH, len(four))
    host.qt.processEvents()
    widget.parent.grab().save(str(path := ROOT / "docs" / "pictures" / f"{name}.png"))
    picture = PIL.Image.new(
        "RGB", (PANEL_WIDTH + (four.shape[1] if views else 520), len(four)), "white"
    )
    with PIL.Image.open(path) as panel:
        picture.paste(panel)
    if views:
        picture.paste(PIL.Image.fromarray(four), (PANEL_WIDTH, 0))
    if plot:
        chart = _chart(host.chart)
        corner = (PANEL_WIDTH + red.shape[1], len(red)) if views else (PANEL_WIDTH, 150)
        picture.paste(chart.resize(red.shape[1::-1]) if views else chart, corner)
    picture.save(path, optimize=True)


def _chart(chart: Any) -> PIL.Image.Image:
    lines = {}
    for series in map(chart.GetNthPlotSeriesNode, range(chart.GetNumberOfPlotSeriesNodes())):
        table = series.GetTableNode().GetTable()
        lines[series.GetName()] = [np.asarray(table.GetColumnByName(axis)) for axis in "xy"]
    titles = {"title": chart.GetTitle(), "x": chart.GetXAxisTitle(), "y": chart.GetYAxisTitle()}
    address = line_plot({**titles, "lines": lines})
    return PIL.Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2])))


def icon(background: tuple[int, int, int]) -> PIL.Image.Image:
    """Both template meshes, from above."""
    picture = PIL.Image.new("RGBA", (512, 512))
    draw = PIL.ImageDraw.Draw(picture)
    draw.rounded_rectangle((0, 0, 511, 511), 90, fill=background)
    for side in SIDES:
        mesh = load_template_mesh().fine.moved(to_left(side))
        x, y, z = mesh.vertices.T
        pixels = np.c_[
            256 + 7.5 * (x - 10 * np.sign(x)), 256 - 7.5 * (0.85 * (y + 23) - 0.5 * (z + 14))
        ]
        for face in mesh.faces[np.argsort((z + 0.6 * y)[mesh.faces].mean(1))]:
            light = 0.45 + 0.55 * abs(mesh.normals[face].mean(0) @ (0, 0.5, 0.85))
            draw.polygon(
                pixels[face].ravel().tolist(), tuple(int(light * c) for c in SIDE_COLOURS[side])
            )
    return picture.resize((128, 128), PIL.Image.Resampling.LANCZOS)


def main() -> None:
    icon((25, 35, 70)).save(resources.ICONS / "HippoAD.png")
    icon((20, 80, 60)).save(resources.ICONS / "HippoADTrain.png")
    with tempfile.TemporaryDirectory() as name, contextlib.chdir(name):
        # By name, since the test host has no types for mypy to follow.
        host = importlib.import_module("Testing.slicer_host.application").Application(Path(name))
        driving = importlib.import_module("Testing.gui.driving")
        widgets = [host.open_module(ROOT / n / f"{n}.py") for n in ("HippoAD", "HippoADTrain")]
        _training(host, driving, widgets[1])
        _analysis(host, driving, widgets[0])
        for widget in widgets:
            host.close_module(widget)


def _training(host: Any, driving: Any, widget: Any) -> None:
    ui = widget.panel.ui
    ui.subjectsSpin.value, ui.outPath.text = 60, "study"
    host.dialog.answers.append("simulated")
    driving.press(host, ui, ui.simulateButton)
    ui.cohortPath.text, ui.taskBox.currentIndex = "simulated/cohort.csv", 1
    ui.maskCheck.checked = ui.textureCheck.checked = ui.roiCheck.checked = False
    ui.trainButton.click()
    host.run_until(lambda: "left" in ui.progressBar.format and ui.plotChoice.count > 2)
    screenshot(host, widget, "training", plot=True, views=False)
    host.run_until(lambda: ui.trainButton.enabled)
    screenshot(host, widget, "comparison", plot=True, views=False)
    driving.press(host, ui, ui.explainButton)
    screenshot(host, widget, "population")
    host.scene.Clear(False)


def _analysis(host: Any, driving: Any, widget: Any) -> None:
    ui = widget.panel.ui
    ui.sampleButton.click()
    driving.apply(host, ui)
    screenshot(host, widget, "apply")
    driving.tick(ui, "study-mesh")
    driving.apply(host, ui)
    ui.modelChoice.currentIndex = ui.showBox.currentIndex = 1
    screenshot(host, widget, "prognosis", plot=True)

    Path("scans").mkdir()
    shutil.copyfile(resources.SAMPLE_SCAN, "scans/first.nii.gz")
    Path("scans/second.nii.gz").write_text("no scan")
    host.scene.Clear(False)
    ui.scansPath.text, ui.outPath.text, ui.batchSection.collapsed = "scans", "results", False
    driving.press(host, ui, ui.runButton)
    driving.click_row(ui.resultsTable, 0)
    ui.colouringBox.currentIndex, ui.showBox.currentIndex, ui.resultSection.collapsed = 3, 3, True
    screenshot(host, widget, "batch")


if __name__ == "__main__":
    main()
