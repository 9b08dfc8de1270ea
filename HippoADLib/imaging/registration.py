"""Twelve-parameter affine registration to the template, by Gauss-Newton steps.

Scan and template are compared by their local contrast, which a bias field leaves as it is. The
scan's contrast, at points of the template, is modelled as

    gain(x) * template's brain + weight * template's skull and scalp + offset

with a quadratic gain. The skull's weight comes out near zero for a skull-stripped scan, so one
model serves both kinds. Nothing is drawn at random.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import expm

from HippoADLib.execution.threads import computed_once
from HippoADLib.imaging.head_search import BRAIN_CENTRE_MM, likely_poses
from HippoADLib.imaging.image import Array, Image, scale_and_shift, transform_points
from HippoADLib.imaging.least_squares import polynomial_terms, robust_weights, solve
from HippoADLib.imaging.resampling import sample, shrink
from HippoADLib.imaging.template_contrast import COARSE, FINE, MIDDLE, WIDE, Level, stored_contrast

# Coarse fits that have found the brain reach 0.45 or more; lost ones stay under 0.3.
FOUND_FIT = 0.4
# Bright marrow can pass for the brain's surface. That befell 4 of IXI's 131 heads, which came out
# 10% too large with fits of 0.25 to 0.46. A second start from within gained them 0.06 and more.
SURE_FIT, INSIDE_THE_SKULL, BETTER_FIT = 0.52, 0.95, 0.02
# The template's brain is larger than nearly everyone's.
HEAD_SCALES = (0.92, 1.0, 0.84)
STARTS_PER_SCALE = 5
MAX_STEP_MM = 5.0
BRAIN_RADIUS_MM = 70.0
# Steps are taken in coordinates that are about 1 at the brain's surface.
_FROM_UNIT = scale_and_shift(BRAIN_RADIUS_MM, BRAIN_CENTRE_MM)
_TO_UNIT = np.linalg.inv(_FROM_UNIT)


def _generators(*steps: dict[tuple[int, int], int]) -> Array:
    """(len(steps), 12): each kind of step as the flattened upper three rows of a matrix."""
    return np.array([[step.get(at, 0) for at in np.ndindex(3, 4)] for step in steps], np.float32)


_AFFINE = np.eye(12, dtype=np.float32)
_SIMILARITY = _generators(
    *({(axis, 3): 1} for axis in range(3)),
    *({(a, b): 1, (b, a): -1} for a, b in ((0, 1), (0, 2), (1, 2))),
    {(axis, axis): 1 for axis in range(3)},
)
_RIGID = _SIMILARITY[:6]


@dataclass(frozen=True, eq=False)
class Registration:
    """`fit` is the correlation of scan and template inside the brain, from -1 to 1."""

    scan_to_template: Array
    fit: float

    @property
    def template_to_scan(self) -> Array:
        return np.asarray(np.linalg.inv(self.scan_to_template))

    @property
    def head_size_factor(self) -> float:
        """The template's head volume over the scan's: a volume times this is normalised."""
        return float(abs(np.linalg.det(self.scan_to_template[:3, :3])))


def register(scan: Image) -> Registration:
    """Register a conformed scan, wherever in the image the head lies."""
    scan = shrink(scan, 2.0)
    small, contrast = shrink(scan, 4.0), FINE.view(scan)
    middle = MIDDLE.view(small)
    start = _fit(middle, _locate(small).template_to_scan, MIDDLE, _AFFINE)
    found = _fit(contrast, start.template_to_scan, FINE, _AFFINE)
    if found.fit >= SURE_FIT:
        return found
    inside = found.template_to_scan @ _FROM_UNIT @ scale_and_shift(INSIDE_THE_SKULL) @ _TO_UNIT
    again = _fit(middle, inside, MIDDLE, _AFFINE)
    if again.fit < start.fit + BETTER_FIT:
        return found
    again = _fit(contrast, again.template_to_scan, FINE, _AFFINE)
    return again if again.fit >= found.fit + BETTER_FIT else found


def fit_as_it_lies(scan: Image) -> float:
    """`Registration.fit` of a scan that is said to be in the template's space already."""
    samples = _samples(FINE)
    values = sample(FINE.view(shrink(scan, 2.0)), samples.points)
    return _correlation(samples, values, scan.grid.contains(samples.points))


def _locate(small: Image) -> Registration:
    """A first registration, good to a few millimetres."""
    contrast = COARSE.view(small)
    rough = []
    for pose in _starts(small, contrast):
        rough.append(_fit(contrast, pose, COARSE, _SIMILARITY))
        if rough[-1].fit > FOUND_FIT:
            break
    return max(rough, key=lambda found: found.fit)


def _starts(small: Image, contrast: Image) -> Iterator[Array]:
    """Template-to-scan matrices to try, the likeliest first. The first nearly always serves."""
    blurred = WIDE.view(small)
    for scale in HEAD_SCALES:
        for pose in likely_poses(contrast, scale)[:STARTS_PER_SCALE]:
            yield _fit(blurred, pose, WIDE, _RIGID).template_to_scan
            yield pose


@dataclass(frozen=True, eq=False)
class _Samples:
    """The template at n points. `motion_*` (n, 12) is the change of value with each parameter."""

    points: Array
    in_brain: Array
    brain: Array
    gain_terms: Array
    terms: Array
    motion_brain: Array
    motion_skull: Array


@computed_once
def _samples(level: Level) -> _Samples:
    stored = stored_contrast(level)
    points, brain, skull = (
        stored["points"].astype(float),
        stored["brain"][:, 0],
        stored["skull"][:, 0],
    )
    unit = np.c_[transform_points(_TO_UNIT, points), np.ones(len(points))].astype(np.float32)
    motion_brain, motion_skull = (
        (BRAIN_RADIUS_MM * stored[name][:, 1:, None] * unit[:, None]).reshape(-1, 12)
        for name in ("brain", "skull")
    )
    gain_terms = polynomial_terms(unit[:, :3], degree=2)
    terms = np.c_[gain_terms * brain[:, None], skull, np.ones_like(skull)]
    # Their rows are so short that they are faster to work on by columns.
    tables = map(np.asfortranarray, (gain_terms, terms, motion_brain, motion_skull))
    return _Samples(points, stored["in_brain"], brain, *tables)


def _fit(scan: Image, template_to_scan: Array, level: Level, generators: Array) -> Registration:
    samples = _samples(level)
    trust = np.ones(len(samples.points), np.float32)
    for _ in range(level.iterations):
        points = transform_points(template_to_scan, samples.points)
        seen = scan.grid.contains(points)
        values = sample(scan, points)
        weights = solve(samples.terms, values, trust * seen)
        residual = values - samples.terms @ weights
        trust = robust_weights(residual, seen)  # so that large ventricles do not pull the fit

        gain = samples.gain_terms @ weights[:-2]
        motion = gain[:, None] * samples.motion_brain + weights[-2] * samples.motion_skull
        design = np.vstack([generators @ motion.T, samples.terms.T]).T
        step = solve(design, residual, trust)[: len(generators)] @ generators
        largest_mm = float(np.abs(step).max()) * BRAIN_RADIUS_MM
        change = np.vstack([step.reshape(3, 4) / max(1, largest_mm / MAX_STEP_MM), np.zeros(4)])
        template_to_scan = template_to_scan @ _FROM_UNIT @ expm(-change) @ _TO_UNIT
        if largest_mm < level.tolerance_mm:
            break
    return Registration(np.linalg.inv(template_to_scan), _correlation(samples, values, seen))


def _correlation(samples: _Samples, values: Array, seen: Array) -> float:
    """Inside the brain, and with smooth trends taken out of both, so that only anatomy counts."""
    weights = samples.in_brain & seen
    scan, template = (
        (column - samples.gain_terms @ solve(samples.gain_terms, column, weights))[weights]
        for column in (values, samples.brain)
    )
    agreement = scan @ template / (np.linalg.norm(scan) * np.linalg.norm(template) + 1e-9)
    return float(agreement)
