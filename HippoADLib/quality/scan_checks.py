"""Checks on the scan and its registration. docs/inputs.md lists the values of real scans."""

from collections.abc import Iterator

import numpy as np

from HippoADLib.imaging.bias_field import FIELD_GRID, template_on_field_grid
from HippoADLib.imaging.image import Image
from HippoADLib.imaging.preprocessing import RegisteredScan
from HippoADLib.imaging.template import SIDES, to_left
from HippoADLib.quality.check import Finding
from HippoADLib.surfaces.template_mesh import load_template_mesh


def image_checks(scan: Image) -> Iterator[Finding]:
    """Those that need no registration."""
    yield Finding("voxel_mm", float(scan.grid.spacing_mm.max()))
    yield Finding("grey_values", min(len(np.unique(scan.data[::3, ::3, ::3])), 256))


def registration_checks(scan: RegisteredScan) -> Iterator[Finding]:
    if scan.aligned:
        yield Finding("aligned_fit", scan.registration.fit)
    else:
        yield from _transform_checks(scan)
    yield Finding("t1_contrast", _t1_contrast(scan))
    yield Finding("aligned_coverage" if scan.aligned else "coverage", template_coverage(scan))


def template_coverage(scan: RegisteredScan) -> float:
    """The share of the template's hippocampus that was scanned, on the worse side."""
    mesh = load_template_mesh().coarse
    return min(
        float(scan.field_of_view.contains(mesh.moved(to_left(side)).vertices).mean())
        for side in SIDES
    )


def _transform_checks(scan: RegisteredScan) -> Iterator[Finding]:
    yield Finding("registration_fit", scan.registration.fit)
    yield Finding("head_size_factor", scan.registration.head_size_factor)
    stretch = np.linalg.svd(scan.scan_to_template[:3, :3], compute_uv=False)
    yield Finding("distortion", float(stretch[0] / stretch[-1]))


def _t1_contrast(scan: RegisteredScan) -> float:
    template, brain = template_on_field_grid()
    values, usable = scan.sample(FIELD_GRID).data, brain & scan.covers(FIELD_GRID)
    darker, middle, brighter = np.percentile(template[brain], (20, 50, 85))
    white, grey = usable & (template > brighter), usable & (darker < template) & (template < middle)
    if not (white.any() and grey.any()):
        return 0.0
    return float(np.median(values[white]) / (np.median(values[grey]) + 1e-6))
