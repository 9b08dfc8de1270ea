"""One linear model for many measurements, corrected by permutation (Winkler et al. 2014)."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, stats

from HippoADLib.errors import HippoADError
from HippoADLib.imaging.image import Array

MIN_DEGREES_OF_FREEDOM = 3
# Numbers in one block of permutations, which then takes 32 MB.
BLOCK_VALUES = 8_000_000
# Permutations are worked out in single precision, and one that equals the data must still count.
TIE = 1e-4


@dataclass(frozen=True, eq=False)
class Tests:
    """Each array has a value for each measurement. All p-values are two-sided."""

    effect: Array
    standard_error: Array
    t: Array
    corrected_p: Array
    degrees_of_freedom: int

    @property
    def p(self) -> Array:
        return np.asarray(2 * stats.t.sf(np.abs(self.t), self.degrees_of_freedom))

    @property
    def margin(self) -> Array:
        """Half the width of the effect's 95% confidence interval."""
        return np.asarray(stats.t.ppf(0.975, self.degrees_of_freedom) * self.standard_error)


@dataclass(frozen=True, eq=False)
class Design:
    """`nuisance` is an orthonormal basis of the intercept and the covariates.

    `regressor` is what they leave unexplained of the variable that is tested.
    """

    regressor: Array
    nuisance: Array

    @classmethod
    def of(cls, variable: Array, covariates: Array) -> "Design":
        """`covariates` (people, columns) may repeat each other, as a category's indicators do."""
        varying = covariates[:, np.ptp(covariates, axis=0) > 0]
        standardised = (varying - varying.mean(0)) / varying.std(0)
        nuisance = linalg.orth(np.c_[np.ones(len(variable)), standardised], rcond=1e-9)
        design = cls(variable - nuisance @ (nuisance.T @ variable), nuisance)
        if design.degrees_of_freedom < MIN_DEGREES_OF_FREEDOM:
            cause = f"{len(variable)} people are too few for this model"
            raise HippoADError(cause, "Add people, or leave out covariates")
        if not np.ptp(variable) or design.regressor.std() < 1e-6 * variable.std():
            cause = "what is compared is the same for everyone, or follows from the covariates"
            raise HippoADError(
                cause, "Check the column, or leave out the covariate that repeats it"
            )
        return design

    @property
    def degrees_of_freedom(self) -> int:
        return len(self.regressor) - len(self.nuisance.T) - 1

    def test(self, values: Array, permutations: int, seed: int) -> Tests:
        """`values` are (people, measurements), and are corrected for together.

        The covariates' residuals are permuted, as Freedman and Lane do, and each |t| is held
        against the largest of each permutation. t rises with the partial correlation, which is
        quicker to work with.
        """
        residuals = values - self.nuisance @ (self.nuisance.T @ values)
        sizes, length = np.linalg.norm(residuals, axis=0), np.linalg.norm(self.regressor)
        varies = sizes > 1e-9 * np.linalg.norm(values, axis=0)
        unit = residuals / np.where(varies, sizes, np.inf)
        correlation = self.regressor / length @ unit
        unexplained = np.sqrt((1 - correlation**2).clip(1e-12) / self.degrees_of_freedom)
        largest = np.sort(self._largest_squares(unit, permutations, seed))
        reached = permutations - np.searchsorted(largest, correlation**2 * (1 - TIE))
        return Tests(
            correlation * sizes / length,
            unexplained * sizes / length,
            correlation / unexplained,
            (1 + reached) / (1 + permutations),
            self.degrees_of_freedom,
        )

    def _largest_squares(self, unit: Array, permutations: int, seed: int) -> Array:
        """Of the partial correlations. Permuting the design's rows does for permuting the data."""
        basis = np.c_[self.regressor / np.linalg.norm(self.regressor), self.nuisance]
        basis, unit = basis.astype(np.float32), unit.astype(np.float32)
        people, columns = basis.shape
        random, largest = np.random.default_rng(seed), []
        block = max(1, BLOCK_VALUES // (columns * max(unit.shape)))
        for first in range(0, permutations, block):
            count = min(block, permutations - first)
            orders = random.permuted(np.tile(np.arange(people), (count, 1)), axis=1)
            squares = basis[orders].transpose(2, 0, 1).reshape(-1, people) @ unit
            squares = np.square(squares, out=squares).reshape(columns, count, -1)
            largest.append((squares[0] / (1 - squares[1:].sum(0)).clip(1e-6)).max(1))
        return np.concatenate(largest)
