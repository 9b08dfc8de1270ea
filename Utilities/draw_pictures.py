"""Draw the README's picture with Slicer's displayable managers, and the module's icon.

Usage: python -m Utilities.draw_pictures
"""

import importlib
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
import PIL.ImageDraw

from HippoADLib import resources
from HippoADLib.imaging.template import SIDES, to_left
from HippoADLib.results.colours import SIDE_COLOURS
from HippoADLib.surfaces.template_mesh import load_template_mesh

ROOT = resources.ROOT.parent
PANEL_WIDTH = 400


def screenshot(host: Any, widget: Any, folder: Path) -> PIL.Image.Image:
    """The panel beside Slicer's four views, in their usual places."""
    red, green, yellow = (viewer.pixels() for viewer in host.slices.values())
    views = np.vstack([np.hstack([red, host.three_d.pixels()]), np.hstack([green, yellow])])
    widget.parent.setFixedSize(PANEL_WIDTH, len(views))
    host.qt.processEvents()
    widget.parent.grab().save(str(folder / "panel.png"))
    with PIL.Image.open(folder / "panel.png") as panel:
        return PIL.Image.fromarray(np.hstack([np.asarray(panel.convert("RGB")), views]))


def icon() -> PIL.Image.Image:
    """Both template meshes, from above."""
    picture = PIL.Image.new("RGBA", (512, 512))
    draw = PIL.ImageDraw.Draw(picture)
    draw.rounded_rectangle((0, 0, 511, 511), 90, fill=(25, 35, 70))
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
    icon().save(resources.ICON)
    with tempfile.TemporaryDirectory() as name:
        # By name, since the test host has no types for mypy to follow.
        host = importlib.import_module("Testing.slicer_host.application").Application(Path(name))
        widget = host.open_module(ROOT / "HippoAD" / "HippoAD.py")
        widget.panel.ui.sampleButton.click()
        widget.panel.ui.applyButton.click()
        host.run_until(lambda: widget.panel.ui.applyButton.enabled)
        screenshot(host, widget, Path(name)).save(ROOT / "docs" / "slicer.png", optimize=True)
        host.close_module(widget)


if __name__ == "__main__":
    main()
