"""The figure of a comparison: its maps on both surfaces, from above and from below."""

import io
from collections.abc import Mapping

import numpy as np
import PIL.Image
from matplotlib import rc_context
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure

from HippoADLib.imaging.image import Array
from HippoADLib.imaging.template import SIDES, Side
from HippoADLib.reports.plots import STYLE, as_svg
from HippoADLib.reports.surface_picture import surface_picture
from HippoADLib.results.colours import DIVERGING
from HippoADLib.surfaces.mesh import Mesh

ROW_INCHES = (7.2, 2.4)


def comparison_figure(
    meshes: Mapping[Side, Mesh], maps: Mapping[str, Array], limits: Mapping[str, float], title: str
) -> tuple[bytes, bytes]:
    """As SVG and as PNG. Each of the `maps`, (sides, vertices) by its label, gets a row."""
    colours = LinearSegmentedColormap.from_list("", np.array(DIVERGING) / 255)
    with rc_context(STYLE):
        figure = Figure((ROW_INCHES[0], ROW_INCHES[1] * len(maps)), layout="constrained")
        for axes, (label, values) in zip(figure.subplots(len(maps)), maps.items(), strict=True):
            picture = surface_picture(meshes, dict(zip(SIDES, values, strict=True)), limits[label])
            axes.imshow(PIL.Image.open(io.BytesIO(picture)), interpolation="lanczos")
            axes.set_axis_off()
            scale = ScalarMappable(Normalize(-limits[label], limits[label]), colours)
            figure.colorbar(scale, ax=axes, shrink=0.8, label=label)
        figure.suptitle(title, fontsize=11)
        png = io.BytesIO()
        figure.savefig(png, format="png", dpi=200, metadata={"Software": None})
        return as_svg(figure), png.getvalue()
