"""Checks on one hippocampus. docs/inputs.md lists the values of real scans."""

from collections.abc import Iterator

import numpy as np

from HippoADLib.catalogue.checks import CHECK_SEGMENTATION
from HippoADLib.imaging.image import transform_points
from HippoADLib.imaging.preprocessing import RegisteredScan
from HippoADLib.imaging.template import to_left
from HippoADLib.quality.check import Finding
from HippoADLib.quality.region_checks import true_slice_mm
from HippoADLib.quality.scan_checks import template_coverage
from HippoADLib.segmentation.first import filled
from HippoADLib.segmentation.outline import Outline
from HippoADLib.surfaces.template_mesh import load_template_mesh

# The built-in outline judges another only if it passes its own checks by this margin.
SURE_MARGIN = 0.3
# An outline that comes closer than this to the edge of the scan may go on beyond it.
BORDER_MM = 1.5
# Large voxels raise the estimated error as motion does, but leave the volume right. Good scans of
# 2 mm reach 0.49 mm.
THIN_SLICE_MM, ERROR_PER_SLICE_MM = 1.3, 0.17


def is_whole(scan: RegisteredScan, outline: Outline) -> bool:
    """Whether the scan holds all of this hippocampus, as only an aligned one need not."""
    return (
        Finding("coverage", template_coverage(scan)).passed
        and Finding("uncut", _uncut(scan, outline)).passed
    )


def outline_checks(scan: RegisteredScan, outline: Outline) -> Iterator[Finding]:
    side, remedy = outline.side, "" if outline.certainty else CHECK_SEGMENTATION
    yield from _certainty_checks(outline)
    if scan.aligned and not is_whole(scan, outline):
        return
    yield Finding("uncut", _uncut(scan, outline), side)
    if outline.certainty and outline.certainty.error_mm is not None:
        allowed_mm = ERROR_PER_SLICE_MM * max(true_slice_mm(scan) - THIN_SLICE_MM, 0)
        yield Finding("error_mm", outline.certainty.error_mm - allowed_mm, side)
    yield from shape_checks(
        outline, outline.template_mm3 / scan.registration.head_size_factor, remedy
    )
    if outline.own_mesh:
        yield Finding(
            "mesh_agreement", _dice(outline, Outline(side, filled(outline.own_mesh))), side
        )
    centre = transform_points(to_left(side), outline.points.mean(0))
    offset_mm = np.linalg.norm(centre - load_template_mesh().coarse.vertices.mean(0))
    yield Finding("offset_mm", float(offset_mm), side, remedy)


def shape_checks(outline: Outline, volume_mm3: float, remedy: str) -> Iterator[Finding]:
    """Those that need no scan."""
    side = outline.side
    yield Finding("volume_mm3", volume_mm3, side, remedy)
    if not outline.certainty:
        yield Finding("in_one_piece", outline.kept, side, remedy)
    spread_mm = float(np.sqrt(np.linalg.eigvalsh(np.cov(outline.points.T))[-1]))
    yield Finding("elongation", spread_mm / outline.template_mm3 ** (1 / 3), side, remedy)
    yield Finding("shape_misfit", outline.pose.misfit, side, remedy)
    yield Finding("turn_degrees", outline.pose.turn_degrees, side, remedy)


def agreement_check(scan: RegisteredScan, outline: Outline, built_in: Outline) -> Iterator[Finding]:
    """Catches another scan's segmentation, which can be plausible in every other way.

    Where the built-in segmenter is itself unsure, it has no say.
    """
    sure = all(finding.margin >= SURE_MARGIN for finding in _certainty_checks(built_in))
    if sure and is_whole(scan, built_in):
        yield Finding("agreement", _dice(outline, built_in), outline.side)


def _certainty_checks(outline: Outline) -> Iterator[Finding]:
    if certainty := outline.certainty:
        yield Finding("confidence", certainty.confidence, outline.side)
        yield Finding("edge_mm", certainty.edge_mm, outline.side)


def _dice(outline: Outline, other: Outline) -> float:
    grid = other.share.grid
    shared_mm3 = (outline.mask(grid) & (other.share.data > 0.5)).sum() * grid.voxel_mm3
    return float(2 * shared_mm3 / (outline.template_mm3 + other.template_mm3))


def _uncut(scan: RegisteredScan, outline: Outline) -> float:
    """The share of the outline's voxels that keep their distance from the edge of the scan."""
    if not len(outline.points):
        return 1.0
    steps = BORDER_MM * np.r_[np.eye(3), -np.eye(3)]
    return float(scan.field_of_view.contains(outline.points[:, None] + steps).all(1).mean())
