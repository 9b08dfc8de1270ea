"""Draw the modules' icons, and take the tutorial's pictures in the desktop application.

Usage: python -m Utilities.draw_pictures /path/to/Slicer
"""

import subprocess
import sys

import numpy as np
import PIL.Image
import PIL.ImageDraw

from HippoADLib import resources
from HippoADLib.imaging.template import SIDES, to_left
from HippoADLib.results.colours import SIDE_COLOURS
from HippoADLib.surfaces.template_mesh import load_template_mesh

ROOT = resources.ROOT.parent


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


def main(slicer: str) -> None:
    icon((25, 35, 70)).save(resources.ICONS / "HippoAD.png")
    icon((20, 80, 60)).save(resources.ICONS / "HippoADTrain.png")
    tutorial = [
        "-m",
        "Testing.desktop",
        slicer,
        "tutorial",
        "a change",
        "--pictures",
        "docs/pictures",
    ]
    subprocess.run([sys.executable, *tutorial], cwd=ROOT, check=True)


if __name__ == "__main__":
    main(sys.argv[1])
