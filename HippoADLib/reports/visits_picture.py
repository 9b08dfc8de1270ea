"""A person's aligned visits side by side, and what differs between the first and the last."""

import io
from collections.abc import Mapping, Sequence

import numpy as np
import PIL.Image
from PIL import ImageDraw
from scipy import ndimage

from HippoADLib.imaging.image import Array, Grid, Image, scale_and_shift, transform_points
from HippoADLib.imaging.resampling import resample
from HippoADLib.imaging.template import Side
from HippoADLib.reports.surface_picture import diverging_colours
from HippoADLib.results.colours import SIDE_COLOURS

PIXEL_MM, WIDTH_MM, HEIGHT_MM = 0.3, 96, 42
MAX_SHOWN = 4
# Of 255, where white matter is 200.
DIFFERENCE_LIMIT = 60


def visits_picture(
    images: Sequence[Image], years: Sequence[float], outlines: Mapping[Side, Image]
) -> bytes:
    """A PNG file with a column for each visit: a coronal plane, and each side's sagittal one."""
    centres = {
        side: transform_points(outline.affine, ndimage.center_of_mass(outline.data))
        for side, outline in outlines.items()
    }
    middle = np.mean(list(centres.values()), axis=0) * (0, 1, 1)
    planes = [(_plane((0, 2, 1), middle), "L")]
    planes += [(_plane((1, 2, 0), centre), side) for side, centre in centres.items()]
    shown = np.unique(np.linspace(0, len(images) - 1, MAX_SHOWN).round().astype(int))
    titles = ["First visit", *(f"After {years[index]:.2f} years" for index in shown[1:])]
    rows: list[Array] = []
    for grid, label in planes:
        views = [_view(images[index], grid) for index in shown]
        cells = [np.repeat(255 * (view[..., None] / 230).clip(0, 1) ** 1.4, 3, 2) for view in views]
        difference = (views[-1] - views[0]) * (views[0] > 0) * (views[-1] > 0) / DIFFERENCE_LIMIT
        cells.append(diverging_colours(difference.ravel()).reshape(cells[0].shape))
        edges = {side: _edge(outline, grid) for side, outline in outlines.items()}
        names = ["", *[""] * len(shown)] if rows else [*titles, "Last minus first"]
        rows.append(np.hstack([_cell(c, edges, n, label) for c, n in zip(cells, names)]))  # noqa: B905
    content = io.BytesIO()
    PIL.Image.fromarray(np.vstack(rows)).save(content, "png", compress_level=2)
    return content.getvalue()


def _plane(axes: tuple[int, int, int], centre: Array) -> Grid:
    """`axes` run rightward, upward and out of the picture."""
    corner = centre[list(axes)] - (WIDTH_MM / 2, HEIGHT_MM / 2, 0)
    shape = (round(WIDTH_MM / PIXEL_MM), round(HEIGHT_MM / PIXEL_MM), 1)
    return Grid(shape, np.eye(4)[:, [*axes, 3]] @ scale_and_shift(PIXEL_MM, corner))


def _view(image: Image, grid: Grid) -> Array:
    return np.rot90(resample(image.with_data(image.data.astype(np.float32)), grid).data[..., 0])


def _edge(outline: Image, grid: Grid) -> Array:
    inside = _view(outline, grid) > 0.5
    return np.asarray(inside & ~ndimage.binary_erosion(inside))


def _cell(colours: Array, edges: Mapping[Side, Array], title: str, label: str) -> Array:
    pixels = colours.astype(np.uint8)
    for side, edge in edges.items():
        pixels[edge] = SIDE_COLOURS[side]
    pixels[:, -2:] = pixels[-2:] = 0
    picture = PIL.Image.fromarray(pixels)
    draw = ImageDraw.Draw(picture)
    for x, anchor, text in ((4, "la", label), (picture.width / 2, "ma", title)):
        draw.text(
            (x, 2), text, "white", None, anchor, font_size=13, stroke_width=1, stroke_fill="black"
        )
    return np.asarray(picture)
