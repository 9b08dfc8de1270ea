"""Attributions as maps that everyone shares: on the model's box, or on the template's vertices."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from HippoADLib.catalogue.representations import REPRESENTATIONS
from HippoADLib.imaging.atlas import STRUCTURES, structures_in
from HippoADLib.imaging.image import Array, Grid, Image
from HippoADLib.imaging.resampling import resample, sample, smooth
from HippoADLib.imaging.template import Side
from HippoADLib.representations.recipe import Recipe
from HippoADLib.surfaces.mesh import neighbour_mean
from HippoADLib.surfaces.regions import ZONES, vertex_zones
from HippoADLib.surfaces.template_mesh import PARTS, load_template_mesh

# Attributions of single voxels and vertices are speckled. Both of these blur by about 1 mm.
BOX_SIGMA_MM, SURFACE_SMOOTHINGS = 1.0, 4


@dataclass(frozen=True, eq=False)
class BoxMap:
    """`values` (sides, x, y, z) are each voxel's part of the logit. They are shown for each cm³."""

    recipe: Recipe
    values: Array
    unit = "logits per cm³"

    def image(self, side: Side) -> Image:
        grid, values = self.recipe.box.grid(side), self.values[self.recipe.sides.index(side)]
        return smooth(Image(values * (1000 / grid.voxel_mm3), grid.affine), BOX_SIGMA_MM)

    def at(self, side: Side, points: Array, vertices: Array) -> Array:
        """At (n, 3) points in the template's space; NaN where the model did not look."""
        if side not in self.recipe.sides:
            return np.full(len(points), np.nan)
        image = self.image(side)
        return np.where(image.grid.contains(points), sample(image, points), np.nan)

    def on(self, grid: Grid, to_template: Array) -> Image | None:
        """On the part of a scan's grid that holds the model's boxes; 0 outside them."""
        images = [self.image(side) for side in self.recipe.sides]
        corners = np.concatenate([image.grid.corners() for image in images])
        part = grid.cropped(grid.moved(to_template).window_around(corners, margin=1))
        values = np.zeros(part.shape, np.float32)
        for image in images:
            window = part.moved(to_template).window_around(image.grid.corners(), margin=1)
            values[window] += resample(image, part.cropped(window).moved(to_template)).data
        return Image(values, part.affine)

    def places(self) -> Array:
        return self.recipe.box.grid("left").points().reshape(-1, 3)

    def shown(self) -> Array:
        return np.stack([self.image(side).data.ravel() for side in self.recipe.sides])

    def shares(self) -> dict[str, dict[str, float]]:
        """An ROI's parts and zones count only the hippocampus; the others are zero far from it."""
        weights = np.abs(self.values).sum(0).ravel()
        nearest = cKDTree(load_template_mesh().fine.vertices).query(self.places())[1]
        if REPRESENTATIONS[self.recipe.representation].uses_outline:
            return _surface_shares(nearest, weights)
        names, structure = tuple(STRUCTURES), structures_in(self.recipe.box).ravel()
        inside = structure == names.index("hippocampus")
        return {
            **_surface_shares(nearest[inside], weights[inside]),
            "structures": _shares(names, structure, weights),
        }


@dataclass(frozen=True, eq=False)
class SurfaceMap:
    """`values` (sides, 2922) are each vertex's part of the logit. They are shown for each cm²."""

    recipe: Recipe
    values: Array
    unit = "logits per cm²"

    def at(self, side: Side, points: Array, vertices: Array) -> Array:
        """At the template's `vertices`; NaN where the model did not look."""
        if side not in self.recipe.sides:
            return np.full(len(vertices), np.nan)
        return np.asarray(self.shown()[self.recipe.sides.index(side), vertices])

    def on(self, grid: Grid, to_template: Array) -> Image | None:
        return None

    def places(self) -> Array:
        return load_template_mesh().fine.vertices

    def shown(self) -> Array:
        mesh = load_template_mesh().fine
        area_cm2 = np.linalg.norm(mesh.face_vectors, axis=1).sum() / 100 / len(mesh.vertices)
        values, mean = self.values.T / area_cm2, neighbour_mean(mesh.faces)
        for _ in range(SURFACE_SMOOTHINGS):
            values = mean @ values
        return np.asarray(values.T)

    def shares(self) -> dict[str, dict[str, float]]:
        return _surface_shares(np.arange(self.values.shape[1]), np.abs(self.values).sum(0))


SaliencyMap = BoxMap | SurfaceMap


def as_map(recipe: Recipe, attributions: Array, vertices: Array) -> SaliencyMap | None:
    """`vertices` are the template's at each point of a shape. A volume has no map."""
    kind = REPRESENTATIONS[recipe.representation]
    if kind.is_image:
        return BoxMap(recipe, attributions)
    if not kind.points:
        return None
    count, each = len(load_template_mesh().fine.vertices), attributions.sum(-1)
    sums = [np.bincount(at, own, count) for at, own in zip(vertices, each, strict=True)]
    return SurfaceMap(recipe, np.stack(sums))


def peak_mm(saliency: SaliencyMap) -> Array:
    """Where the sides together raise the logit most, on the left of the template."""
    return np.asarray(saliency.places()[saliency.shown().sum(0).argmax()])


def _surface_shares(vertices: Array, weights: Array) -> dict[str, dict[str, float]]:
    """Each weight counts for the part and the zone of its vertex of the template."""
    return {
        "parts": _shares(PARTS, load_template_mesh().part[vertices], weights),
        "zones": _shares(ZONES, vertex_zones()[vertices], weights),
    }


def _shares(names: tuple[str, ...], regions: Array, weights: Array) -> dict[str, float]:
    sums = np.bincount(regions, weights, len(names))
    return dict(zip(names, (sums / max(sums.sum(), 1e-12)).round(4).tolist(), strict=True))
