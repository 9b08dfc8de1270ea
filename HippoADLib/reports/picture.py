"""The outline in three planes. The picture holds the temporal lobes only, and so no face."""

from pathlib import Path

import numpy as np
import PIL.Image
from PIL import ImageDraw
from scipy import ndimage

from HippoADLib.imaging.image import Array, Grid, Image, scale_and_shift
from HippoADLib.imaging.resampling import resample, sample
from HippoADLib.imaging.template import SIDES, Side
from HippoADLib.reports.surface_picture import diverging_colours
from HippoADLib.representations.subject import Subject
from HippoADLib.results.colours import SIDE_COLOURS

PIXEL_MM = 0.4
HEIGHT_MM = 64
BOX_CENTRE_MM = np.array([0.0, -22.0, -14.0])


def write_picture(
    subject: Subject, path: Path, saliency: Image | None = None, limit: float = 1.0
) -> None:
    """Axial, coronal and each side's sagittal plane, through the middle of the outlines.

    `saliency`, in the template's space, is drawn instead, through the middle of its weight. Its
    colours end at `limit`.
    """
    saliency = saliency and saliency.with_data(saliency.data / limit)
    centres = {side: _centre(subject, side, saliency) for side in SIDES}
    middle = np.mean(list(centres.values()), axis=0)
    panels = [
        _panel(subject, saliency, (0, 1, 2), middle[2], 100, ("L", "R")),
        _panel(subject, saliency, (0, 2, 1), middle[1], 100, ("L", "R")),
        *(
            _panel(subject, saliency, (1, 2, 0), centres[side][0], 64, (side, "front"))
            for side in SIDES
        ),
    ]
    PIL.Image.fromarray(np.hstack(panels)).save(path, compress_level=3)


def _centre(subject: Subject, side: Side, saliency: Image | None) -> Array:
    outline = subject.segmentation.outlines.get(side)
    if outline is None or not len(outline.points):
        return np.asarray(np.add(BOX_CENTRE_MM, (-27 if side == "left" else 27, 0, 0)))
    weights = None
    if saliency:
        seen = np.abs(sample(saliency, outline.points)) * saliency.grid.contains(outline.points)
        weights = seen if seen.any() else None
    return np.asarray(np.average(outline.points, 0, weights))


def _panel(
    subject: Subject,
    saliency: Image | None,
    axes: tuple[int, int, int],
    at_mm: float,
    width_mm: int,
    labels: tuple[str, str],
) -> Array:
    """`axes` are the template's axes that run rightward, upward and out of the picture."""
    corner = BOX_CENTRE_MM[list(axes)] - (width_mm / 2, HEIGHT_MM / 2, 0)
    corner[2] = at_mm
    shape = (round(width_mm / PIXEL_MM), round(HEIGHT_MM / PIXEL_MM), 1)
    grid = Grid(shape, np.eye(4)[:, [*axes, 3]] @ scale_and_shift(PIXEL_MM, corner))

    values = np.rot90((subject.scan.sample(grid).data * subject.scan.covers(grid))[..., 0])
    white = np.percentile(values[values > 0], 97) if values.any() else 1.0
    pixels = np.repeat(
        np.clip((values / white) ** 1.5 * 225, 0, 255).astype(np.uint8)[..., None], 3, axis=2
    )
    if saliency:
        pixels = _tinted(pixels, np.rot90(resample(saliency, grid).data[..., 0]))
    for side, outline in () if saliency else subject.segmentation.outlines.items():
        inside = np.rot90(outline.mask(grid)[..., 0])
        pixels[inside & ~ndimage.binary_erosion(inside)] = SIDE_COLOURS[side]
    pixels[:, -2:] = 0

    picture = PIL.Image.fromarray(pixels)
    draw = ImageDraw.Draw(picture)
    for x, anchor, label in zip((4, picture.width - 6), ("la", "ra"), labels, strict=True):
        draw.text((x, 2), label, "white", anchor=anchor, stroke_width=1, stroke_fill="black")
    return np.asarray(picture)


def _tinted(pixels: Array, shares: Array) -> Array:
    """The colours of the colour bar, fading out toward 0."""
    shares = shares.clip(-1, 1)
    colours = diverging_colours(shares.ravel()).reshape(pixels.shape)
    opacity = np.minimum(1.8 * np.abs(shares), 0.9)[..., None]
    return np.asarray(pixels + opacity * (colours - pixels), np.uint8)
