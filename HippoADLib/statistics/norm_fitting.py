"""Norms from healthy controls: fitted anew, or other norms shifted to their level."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from HippoADLib.catalogue.measurements import columns
from HippoADLib.imaging.image import Array
from HippoADLib.statistics.displacement import displacements_mm, mean_shapes
from HippoADLib.statistics.norms import LinearNorm, Norms, on_scale, terms

# A slight ridge on age, head size and sex, worth about two controls. It keeps the fit defined where
# all the controls are of one sex, or of nearly one age.
RIDGE = np.diag([0.0, 0.004, 0.02, 0.5])
# What it draws a volume toward: the published age curve, and head size to the power 0.6.
VOLUME_PRIOR = np.array([0.0, 1.0, 0.6, 0.0])


@dataclass(frozen=True, eq=False)
class Controls:
    """One row for each person. `male` is 1, 0, or 0.5 where the sex is unknown.

    `measurements` are by column, with NaN where there is none. `shapes` (people, sides, vertices,
    3) are in the template's space, with the right mirrored.
    """

    ages: Array
    male: Array
    measurements: Mapping[str, Array]
    shapes: Array

    @property
    def terms(self) -> Array:
        return terms(self.ages, self.male, self.measurements["icv_ml"])

    def on_scales(self) -> Iterator[tuple[str, Array]]:
        """Each measurement that has a norm, and that all the controls have."""
        for column in columns():
            values = self.measurements[column.name]
            if column.measurement.norm and np.isfinite(values).all():
                yield column.name, on_scale(values, column.measurement.norm)

    def displacements_mm(self, means: Array) -> Array:
        return displacements_mm(self.shapes, means, self.measurements["head_size_factor"])


def fit_norms(controls: Controls, card: Mapping[str, Any]) -> Norms:
    design = controls.terms
    covariance = np.linalg.inv(design.T @ design + RIDGE)

    def fitted(values: Array, is_volume: bool = False) -> LinearNorm:
        coefficients = np.tensordot(covariance @ design.T, values, 1)
        if is_volume:
            coefficients += covariance @ RIDGE @ VOLUME_PRIOR
        squares = np.square(values - np.tensordot(design, coefficients, 1)).sum(0)
        return LinearNorm(coefficients, np.sqrt(squares / (len(design) - design.shape[1])))

    means = mean_shapes(controls.shapes)
    volumes = {column.name for column in columns() if column.measurement.norm == "log"}
    measurements = {name: fitted(values, name in volumes) for name, values in controls.on_scales()}
    return Norms(card, covariance, measurements, fitted(controls.displacements_mm(means)), means)


def shift_norms(norms: Norms, controls: Controls, card: Mapping[str, Any]) -> Norms:
    """The slopes and the spread stay, and the level becomes the controls'."""
    design, level = controls.terms, np.eye(4)[0]

    def shifted(norm: LinearNorm, values: Array) -> LinearNorm:
        offset = (values - norm.expected(design)).mean(0)
        return LinearNorm(norm.coefficients + np.multiply.outer(level, offset), norm.sd)

    # A prediction is now the controls' mean, plus the slopes times the distance from their terms.
    centring = np.eye(4) - np.outer(design.mean(0), level)
    covariance = centring.T @ norms.covariance @ centring + np.outer(level, level) / len(design)
    measurements = {
        name: shifted(norms.measurements[name], values)
        for name, values in controls.on_scales()
        if name in norms.measurements
    }
    surface = shifted(norms.surface, controls.displacements_mm(norms.mean_shapes))
    return Norms(card, covariance, measurements, surface, norms.mean_shapes)
