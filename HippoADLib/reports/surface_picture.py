"""Both surfaces in colour, from above and from below. It needs no display and no GPU."""

import io
from collections.abc import Mapping

import numpy as np
import PIL.Image
from PIL import ImageDraw, ImageFont
from scipy.spatial.transform import Rotation

from HippoADLib.imaging.image import Array
from HippoADLib.imaging.template import SIDES, Side
from HippoADLib.results.colours import DIVERGING, NOT_SEEN
from HippoADLib.surfaces.mesh import Mesh, unit

PIXEL_MM = 0.22
CELL_MM = (42, 58)
# In the template's space the tail lies higher than the head. This lays the long axis flat.
_LAID_FLAT = Rotation.from_euler("x", 33, degrees=True).as_matrix()
_LIGHT = unit(np.array([-0.25, 0.35, 1.0]))
_VIEWS = {"from above": 1, "from below": -1}


def surface_picture(
    meshes: Mapping[Side, Mesh], values: Mapping[Side, Array], limit: float
) -> bytes:
    """A PNG file. `meshes` stand as in the template's space, with a value for each vertex.

    The diverging colours run from -`limit` to `limit`, and NaN is grey. The left is on the left
    and the front is up in both views.
    """
    cells = [
        _cell(meshes[side], diverging_colours(values[side] / limit), up, f"{side}, {view}")
        for view, up in _VIEWS.items()
        for side in SIDES
        if side in meshes
    ]
    content = io.BytesIO()
    PIL.Image.fromarray(np.hstack(cells)).save(content, "png", compress_level=2)
    return content.getvalue()


def diverging_colours(shares: Array) -> Array:
    """(n, 3) from 0 to 255, for (n,) values from -1 to 1."""
    stops = np.linspace(-1, 1, len(DIVERGING))
    colours = np.stack([np.interp(shares, stops, part) for part in np.transpose(DIVERGING)], 1)
    return np.where(np.isnan(shares)[:, None], NOT_SEEN, colours)


def _cell(mesh: Mesh, colours: Array, up: int, title: str) -> Array:
    width, height = (round(size / PIXEL_MM) for size in CELL_MM)
    turn = np.diag([1, 1, up]) @ _LAID_FLAT
    points, normals = mesh.vertices @ turn.T, mesh.normals @ turn.T
    points -= (points.min(0) + points.max(0)) / 2
    pixels = points[:, :2] * (1, -1) / PIXEL_MM + (width / 2, height / 2 + 8)
    facing = (mesh.face_vectors @ turn.T)[:, 2] > 0
    faces = mesh.faces[facing][np.argsort(points[mesh.faces[facing], 2].sum(1))]

    lit = colours * (0.5 + 0.46 * (normals @ _LIGHT).clip(0))[:, None]
    columns, rows, shown, weights = _rasterised(pixels[faces], (width, height))
    canvas = np.full((height, width, 3), 255, np.uint8)
    # A later face, which is nearer, is painted over an earlier one.
    canvas[rows, columns] = np.einsum("pc,pcr->pr", weights, lit[faces[shown]])

    picture = PIL.Image.fromarray(canvas)
    font = ImageFont.load_default(12)
    ImageDraw.Draw(picture).text((width / 2, 0), title.capitalize(), "black", font, "ma")
    return np.asarray(picture)


def _rasterised(triangles: Array, size: tuple[int, int]) -> tuple[Array, Array, Array, Array]:
    """For each pixel in each of (m, 3, 2) triangles: its column, its row, the triangle's number,
    and the (n, 3) weights of the triangle's corners there.
    """
    first = np.ceil(triangles.min(1)).clip(0, size).astype(int)
    widths, heights = (np.ceil(triangles.max(1)).clip(0, size).astype(int) - first).T
    counts = widths * heights
    owner = np.repeat(np.arange(len(triangles)), counts)
    down, across = np.divmod(
        np.arange(len(owner)) - (counts.cumsum() - counts)[owner], widths[owner]
    )
    columns, rows = first[owner, 0] + across, first[owner, 1] + down
    x, y = triangles[owner, :, 0].T - columns, triangles[owner, :, 1].T - rows
    areas = x[[1, 2, 0]] * y[[2, 0, 1]] - y[[1, 2, 0]] * x[[2, 0, 1]]
    weights = areas / (areas.sum(0) + 1e-12)
    inside = weights.min(0) >= 0
    return columns[inside], rows[inside], owner[inside], weights[:, inside].T
