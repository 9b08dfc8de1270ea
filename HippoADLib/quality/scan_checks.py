"""Checks on the scan and its registration. docs/inputs.md lists the values of real scans."""

from collections.abc import Iterator

import numpy as np

from HippoADLib.catalogue.checks import SLAB_REMEDY
from HippoADLib.imaging.image import Image
from HippoADLib.imaging.preprocessing import RegisteredScan, scanned_part
from HippoADLib.imaging.template import SIDES, to_left
from HippoADLib.quality.check import Finding
from HippoADLib.surfaces.template_mesh import load_template_mesh

# No adult's brain is thinner than this in any direction.
WHOLE_BRAIN_MM = 100.0


def image_checks(scan: Image) -> Iterator[Finding]:
    """Those that need no registration."""
    yield Finding("voxel_mm", float(scan.grid.spacing_mm.max()))
    yield Finding("grey_values", min(len(np.unique(scan.data[::3, ::3, ::3])), 256))


def registration_checks(scan: RegisteredScan) -> Iterator[Finding]:
    if scan.aligned:
        yield Finding("aligned_fit", scan.registration.fit)
    else:
        yield from _transform_checks(scan)
    yield Finding("aligned_coverage" if scan.aligned else "coverage", template_coverage(scan))


def template_coverage(scan: RegisteredScan) -> float:
    """The share of the template's hippocampus that was scanned, on the worse side."""
    mesh = load_template_mesh().coarse
    return min(
        float(scan.field_of_view.contains(mesh.moved(to_left(side)).vertices).mean())
        for side in SIDES
    )


def _transform_checks(scan: RegisteredScan) -> Iterator[Finding]:
    scanned = scanned_part(scan.image)
    extent_mm = float((scanned.spacing_mm * scanned.shape).min())
    yield Finding("extent_mm", extent_mm)
    remedy = SLAB_REMEDY if extent_mm < WHOLE_BRAIN_MM else ""
    yield Finding("registration_fit", scan.registration.fit, remedy=remedy)
    yield Finding("head_size_factor", scan.registration.head_size_factor, remedy=remedy)
    stretch = np.linalg.svd(scan.scan_to_template[:3, :3], compute_uv=False)
    yield Finding("distortion", float(stretch[0] / stretch[-1]), remedy=remedy)
