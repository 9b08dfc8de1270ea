"""Checks on the scan and its registration. docs/inputs.md lists the values of real scans."""

from collections.abc import Iterator

import numpy as np

from HippoADLib.imaging.bias_field import FIELD_GRID, template_on_field_grid
from HippoADLib.imaging.image import Image
from HippoADLib.imaging.preprocessing import RegisteredScan
from HippoADLib.imaging.template import SIDES, to_left
from HippoADLib.quality.check import Check, Limits
from HippoADLib.surfaces.template_mesh import load_template_mesh

# The hippocampus is about 6 mm thick. Slices of 2.5 mm move its volume by up to 5%.
VOXEL_MM = Limits(typical=1.0, high=2.5)
# Even an 8-bit slab has 87 grey values and more; a mask or a label map has a few dozen at most.
GREY_VALUES = Limits(typical=200, low=64)
# Good scans reach 0.43 to 0.62, and lost registrations stay under 0.2.
FIT = Limits(typical=0.5, low=0.28)
# Unfitted and over a slab only, the same correlation scatters more: 0.35 to 0.79.
ALIGNED_FIT = Limits(typical=0.45, low=0.15)
# Good scans have 1.06 to 1.62. A header that is 30% off in each direction gives 0.5 to 0.7.
HEAD_SIZE_FACTOR = Limits(typical=1.35, low=0.85, high=2.3)
# The longest axis of the registration's stretch over the shortest. Adults reach 1.25.
DISTORTION = Limits(typical=1.12, high=1.45)
# White matter over grey matter: 1.19 to 1.9 in T1 scans. In T2, FLAIR and CT it is the darker.
T1_CONTRAST = Limits(typical=1.35, low=1.08)
# The share of the template's hippocampi that the scan must hold, before anyone's own is outlined.
COVERAGE = Limits(typical=1.0, low=0.9)
ALIGNED_COVERAGE = Limits(typical=1.0, low=0.05)

_USE_T1 = "Use a 3D T1-weighted scan of the whole brain"


def image_checks(scan: Image) -> Iterator[Check]:
    """Those that need no registration."""
    voxel_mm = float(scan.grid.spacing_mm.max())
    yield Check(
        "voxel_mm",
        voxel_mm,
        VOXEL_MM,
        f"the resolution is too low: slices are {voxel_mm:.1f} mm thick",
        f"Use a 3D T1-weighted scan with voxels of {VOXEL_MM.high} mm or less, ideally 1 mm",
    )
    grey_values = len(np.unique(scan.data[::3, ::3, ::3]))
    yield Check(
        "grey_values",
        min(grey_values, 256),
        GREY_VALUES,
        "the image is blank"
        if grey_values == 1
        else "the image is a mask or a label map, not a scan",
        _USE_T1,
    )


def registration_checks(scan: RegisteredScan) -> Iterator[Check]:
    if scan.aligned:
        yield Check(
            "registration_fit",
            scan.registration.fit,
            ALIGNED_FIT,
            "the image is not a T1-weighted brain in the template's space",
            "Run it without --aligned, so that it is registered",
        )
    else:
        yield from _transform_checks(scan)
    yield Check(
        "t1_contrast",
        _t1_contrast(scan),
        T1_CONTRAST,
        "the contrast is not T1-weighted: white matter is no brighter than grey",
        _USE_T1,
    )
    yield Check(
        "coverage",
        template_coverage(scan),
        ALIGNED_COVERAGE if scan.aligned else COVERAGE,
        "the scan does not cover both hippocampi",
        _USE_T1,
    )


def template_coverage(scan: RegisteredScan) -> float:
    """The share of the template's hippocampus that was scanned, on the worse side."""
    mesh = load_template_mesh().coarse
    return min(
        float(scan.field_of_view.contains(mesh.moved(to_left(side)).vertices).mean())
        for side in SIDES
    )


def _transform_checks(scan: RegisteredScan) -> Iterator[Check]:
    yield Check(
        "registration_fit",
        scan.registration.fit,
        FIT,
        "registration failed: no whole brain with T1 contrast was found",
        f"{_USE_T1}, and check that it stands upright in a viewer",
    )
    header = "Check the voxel size in the file's header. Infants and animals are not supported"
    yield Check(
        "head_size_factor",
        scan.registration.head_size_factor,
        HEAD_SIZE_FACTOR,
        "the head is not of an adult's size",
        header,
    )
    stretch = np.linalg.svd(scan.scan_to_template[:3, :3], compute_uv=False)
    yield Check(
        "distortion", float(stretch[0] / stretch[-1]), DISTORTION, "the head is stretched", header
    )


def _t1_contrast(scan: RegisteredScan) -> float:
    template, brain = template_on_field_grid()
    values, usable = scan.sample(FIELD_GRID).data, brain & scan.covers(FIELD_GRID)
    darker, middle, brighter = np.percentile(template[brain], (20, 50, 85))
    white, grey = usable & (template > brighter), usable & (darker < template) & (template < middle)
    if not (white.any() and grey.any()):
        return 0.0
    return float(np.median(values[white]) / (np.median(values[grey]) + 1e-6))
