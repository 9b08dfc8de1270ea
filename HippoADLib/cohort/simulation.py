"""Simulated people, each made from one real anatomy in the template's space.

A person's anatomy is warped and their scanner varies, both at random. With age the whole
hippocampus thins. With the disease it thins in one region, on both sides, and the patients are
older, so age confounds. The severity also sets the hazard of dementia.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from HippoADLib.imaging.image import Array, Grid, Image, scale_and_shift

PREFIX = "simulated-"
# Both sides' boxes of either preset, and nothing of the face.
GRID = Grid((121, 68, 68), scale_and_shift(shift=(-60, -58, -48)))
# The lateral side of the head, where CA1 lies. The right side's is its mirror image.
PLANTED_MM, PLANTED_SIGMA_MM = (-33.0, -14.0, -18.0), 6.0
DEPTH_MM = 2.2
# Tissue is lost where the surface faces this way, towards the temporal horn, and not at its floor.
TOWARDS_HORN = (-0.6, 0.35, 0.72)
THINNING_MM_PER_YEAR = 0.015
AGE_GAP_YEARS = 4.0
# For each unit of severity. The true severity then has a c-index of about 0.83.
LOG_HAZARD_RATIO = 3.5
MEDIAN_MONTHS, FOLLOW_UP_MONTHS = 42, (24, 96)
WARP_MM, WARP_SPAN_MM = 1.0, 24
FLUID, WHITE_LEVEL = 0.2, 180


@dataclass(frozen=True)
class Person:
    """`severity` is the planted depth over `DEPTH_MM`."""

    seed: tuple[int, int]
    dementia: bool
    age: float
    sex: str
    education: int
    severity: float
    months: float
    event: bool


def draw_person(number: int, effect: float, seed: int) -> Person:
    """With no effect, neither diagnosis nor time has anything to do with the scan or the age."""
    random, dementia = np.random.default_rng((seed, number, 0)), number % 2 == 1
    stage = float(np.clip(random.normal(1, 0.2) if dementia else random.normal(0.1, 0.15), 0, 1.4))
    age = random.normal(72 + AGE_GAP_YEARS * dementia * min(effect, 1), 6)
    hazard = np.log(2) / MEDIAN_MONTHS * np.exp(LOG_HAZARD_RATIO * min(effect, 2) * (stage - 0.55))
    onset, lost = random.exponential(1 / hazard), random.uniform(*FOLLOW_UP_MONTHS)
    return Person(
        (seed, number),
        dementia,
        round(float(np.clip(age, 55, 95)), 1),
        "FM"[random.integers(2)],
        int(np.clip(round(random.normal(15, 3)), 6, 22)),
        stage * effect,
        round(max(0.5, min(onset, lost)), 1),
        bool(onset <= lost),
    )


@dataclass(frozen=True, eq=False)
class Anatomy:
    """On `GRID`: a T1 with white matter near 1, and the depth inside the hippocampi in mm.

    `exposed` and `planted`, from 0 to 1, say where age and the disease take tissue.
    """

    t1: Array
    depth_mm: Array
    exposed: Array
    planted: Array

    @classmethod
    def of(cls, t1: Array, hippocampi: Array) -> "Anatomy":
        depth, points = depth_inside(hippocampi), GRID.points()
        exposed = facing_horn(depth, GRID)
        apart_mm = np.linalg.norm(points * _as_left(points) - PLANTED_MM, axis=-1)
        near = np.exp(-((apart_mm / PLANTED_SIGMA_MM) ** 2) / 2)
        fields = (t1 / np.percentile(t1, 90), depth, exposed, exposed * near)
        return cls(*(field.astype(np.float32) for field in fields))


def draw_scan(anatomy: Anatomy, person: Person) -> Image:
    random = np.random.default_rng((*person.seed, 1))
    values = _wasted(anatomy, person, random)[:: random.choice((1, -1))]
    places = np.indices(GRID.shape, np.float32) + WARP_MM * _smooth(random, WARP_SPAN_MM, 3)
    values = ndimage.map_coordinates(values, places, order=1, mode="reflect")
    values = np.maximum(values, 0) ** np.exp(random.normal(0, 0.1)) * (
        1 + 0.03 * _smooth(random, 60)[0]
    )
    noise = random.standard_normal(GRID.shape, np.float32) * random.uniform(0.015, 0.04)
    return Image(np.clip((values + noise) * WHITE_LEVEL, 1, 255).astype(np.uint8), GRID.affine)


def _wasted(anatomy: Anatomy, person: Person, random: np.random.Generator) -> Array:
    """The outer layer of the hippocampus turns into fluid."""
    aged_mm = max(0.0, THINNING_MM_PER_YEAR * (person.age - 55) + random.normal(0, 0.15))
    lost_mm = aged_mm * anatomy.exposed + DEPTH_MM * person.severity * anatomy.planted
    return peeled(anatomy.t1, anatomy.depth_mm, lost_mm, FLUID)


def depth_inside(hippocampi: Array) -> Array:
    """In voxels, and negative outside."""
    inside, outside = map(ndimage.distance_transform_edt, (hippocampi, ~hippocampi))
    return np.asarray(
        ndimage.gaussian_filter(np.where(hippocampi, inside - 0.5, 0.5 - outside), 0.6)
    )


def facing_horn(depth: Array, grid: Grid) -> Array:
    """From 0 to 1, on a grid along the template's axes."""
    outward = -np.stack(np.gradient(ndimage.gaussian_filter(depth, 1.5)), -1)
    return np.asarray(np.clip(0.3 + 2 * (outward * _as_left(grid.points())) @ TOWARDS_HORN, 0, 1))


def peeled(t1: Array, depth: Array, lost: Array, fluid: Array | float) -> Array:
    """Fluid takes each voxel's share between the old surface and the new one."""
    share = np.clip(depth + 0.5, 0, 1) - np.clip(depth - lost + 0.5, 0, 1)
    return np.asarray(t1 + share * (np.minimum(t1, fluid) - t1), np.float32)


def _as_left(points: Array) -> Array:
    return np.where(points[..., :1] > 0, (-1, 1, 1), 1)


def _smooth(random: np.random.Generator, span_mm: float, count: int = 1) -> Array:
    """(count, x, y, z): fields with a spread of 1 that change over about `span_mm`."""
    bases = []
    for size in GRID.shape:
        knots = np.arange(-span_mm, size + span_mm, span_mm / 2)
        bumps = np.exp(-(((np.arange(size)[:, None] - knots) / (span_mm / 2)) ** 2))
        bases.append((bumps / np.linalg.norm(bumps, axis=1, keepdims=True)).astype(np.float32))
    weights = random.standard_normal((count, *(basis.shape[1] for basis in bases)), np.float32)
    return np.asarray(np.einsum("nabc,xa,yb,zc->nxyz", weights, *bases, optimize=True))
