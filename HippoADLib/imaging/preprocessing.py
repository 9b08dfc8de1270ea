"""From a scan as it was read to one that can be sampled in the template's space."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from HippoADLib.imaging.bias_field import estimate_bias_field, without_bias
from HippoADLib.imaging.conforming import conform
from HippoADLib.imaging.image import Array, Grid, Image, window_of
from HippoADLib.imaging.registration import Registration, fit_as_it_lies, register
from HippoADLib.imaging.resampling import resample


@dataclass(frozen=True, eq=False)
class RegisteredScan:
    """A conformed scan with its registration and its bias field, neither applied yet.

    An `aligned` scan came corrected and in the template's space: it has no bias field, and its
    registration is the identity.
    """

    image: Image
    registration: Registration
    bias_field: Image | None

    @property
    def aligned(self) -> bool:
        return self.bias_field is None

    @property
    def scan_to_template(self) -> Array:
        return self.registration.scan_to_template

    @property
    def template_to_scan(self) -> Array:
        return self.registration.template_to_scan

    def sample(self, grid: Grid) -> Image:
        """Corrected intensities on a grid in the template's space, with one interpolation."""
        key = (grid.shape, grid.affine.tobytes())
        if key not in self._samples:
            self._samples[key] = self._sampled(grid)
        return Image(self._samples[key].copy(), grid.affine)

    @cached_property
    def _samples(self) -> dict[object, Array]:
        """Several representations share a box."""
        return {}

    def _sampled(self, grid: Grid) -> Array:
        values = resample(self.image, grid.moved(self.template_to_scan), extend=self.aligned)
        if self.bias_field:
            values = without_bias(values, self.bias_field)
        return values.data

    def covers(self, grid: Grid) -> Array:
        """Whether each voxel of a grid in the template's space was scanned."""
        if self.field_of_view.contains(grid.corners()).all():
            return np.ones(grid.shape, bool)
        return self.field_of_view.covers(grid)

    @cached_property
    def field_of_view(self) -> Grid:
        """In the template's space, and without the blank slices that padding leaves."""
        return scanned_part(self.image).moved(self.scan_to_template)


def scanned_part(conformed: Image) -> Grid:
    return conformed.grid.cropped(window_of(conformed.data > 0))


def preprocess(scan: Image, aligned: bool = False) -> RegisteredScan:
    """Conform, register and correct. The registration ignores bias, and shows N4 the brain."""
    image = conform(scan)
    if aligned:
        return RegisteredScan(image, Registration(np.eye(4), fit_as_it_lies(image)), None)
    registration = register(image)
    field = estimate_bias_field(image, registration.template_to_scan)
    return RegisteredScan(image, registration, field)
