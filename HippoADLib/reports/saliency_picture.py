"""A population's saliency on the template's surfaces and, for a box, in its slices."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure

from HippoADLib.imaging.image import Array, Image
from HippoADLib.imaging.resampling import resample
from HippoADLib.imaging.template import Side, load_template
from HippoADLib.reports.plots import as_address
from HippoADLib.results.colours import DIVERGING, NOT_SEEN
from HippoADLib.surfaces.mesh import Mesh, unit


def saliency_picture(
    meshes: Mapping[Side, Mesh],
    values: Mapping[Side, Array],
    overlay: Image | None,
    peak_mm: Array,
    unit_name: str,
) -> str:
    """The left is on the left in every view. The slices pass through `peak_mm`."""
    everything = np.abs(overlay.data if overlay else np.concatenate(list(values.values())))
    limit = (
        float(np.percentile(everything[everything > 0], 99.8)) if (everything > 0).any() else 1.0
    )
    colours = LinearSegmentedColormap.from_list("", np.array(DIVERGING) / 255)
    scale = ScalarMappable(
        Normalize(-limit, limit), colours.with_extremes(bad=tuple(np.array(NOT_SEEN) / 255))
    )
    figure = Figure((8, 5.2 if overlay else 3.4), layout="constrained")
    panels = figure.subplots(2 if overlay else 1, 2, squeeze=False)
    for axes, (title, up) in zip(panels[0], (("From above", 1), ("From below", -1)), strict=True):
        for side, mesh in meshes.items():
            _surface(axes, mesh, scale.to_rgba(values[side][mesh.faces].mean(1)), up)
        axes.set(title=title, xlim=(-42, 42), ylim=(-44, 0), aspect=1)
    if overlay:
        for axes, (title, axis) in zip(panels[1], (("Axial", 2), ("Coronal", 1)), strict=True):
            _slice(axes, overlay, scale, axis, peak_mm)
            axes.set_title(f"{title}, at {peak_mm[axis]:.0f} mm")
    for axes in panels.flat:
        axes.set_axis_off()
        axes.text(0, 0.9, "L", transform=axes.transAxes, backgroundcolor="white")
    figure.colorbar(scale, ax=panels, location="bottom", shrink=0.5, label=unit_name)
    return as_address(figure)


def _surface(axes: Any, mesh: Mesh, colours: Array, up: int) -> None:
    corners, facing = mesh.vertices[mesh.faces], unit(mesh.face_vectors)[:, 2] * up
    shaded = colours[:, :3] * (0.6 + 0.38 * facing.clip(0))[:, None]
    order = np.argsort(corners[..., 2].mean(1) * up)
    axes.add_collection(PolyCollection(corners[order, :, :2], color=shaded[order], linewidths=0.3))


def _slice(axes: Any, overlay: Image, scale: ScalarMappable, axis: int, at_mm: Array) -> None:
    index = round(at_mm[axis] - overlay.affine[axis, 3])
    t1 = resample(load_template().t1, overlay.grid).data.take(index, axis).T
    values = overlay.data.take(index, axis).T
    colours = scale.to_rgba(values)
    colours[..., 3] = np.clip(2 * np.abs(values) / scale.norm.vmax, 0, 1)
    axes.imshow(t1, cmap="gray", origin="lower", interpolation="bilinear")
    axes.imshow(colours, origin="lower", interpolation="bilinear")
