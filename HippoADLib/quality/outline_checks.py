"""Checks on one hippocampus. docs/inputs.md lists the values of real scans."""

from collections.abc import Iterator

import numpy as np

from HippoADLib.imaging.image import transform_points
from HippoADLib.imaging.preprocessing import RegisteredScan
from HippoADLib.imaging.template import to_left
from HippoADLib.quality.check import Check, Limits
from HippoADLib.quality.scan_checks import COVERAGE, template_coverage
from HippoADLib.segmentation.first import filled
from HippoADLib.segmentation.outline import Outline
from HippoADLib.surfaces.template_mesh import load_template_mesh

# Good scans reach 0.83 and more, and the most atrophic hippocampi 0.73.
CONFIDENCE = Limits(typical=0.85, low=0.6)
# Scans of 1 mm have 1.6 to 2.0, and of 2 mm up to 2.2. Simulated blur and ghosts that move a
# volume by a tenth and more give 2.8 and more.
SOFT_EDGE_MM = Limits(typical=1.85, high=2.55)
# Severe atrophy goes down to 1,200 mm³, and FreeSurfer's widest outlines up to 5,500.
VOLUME_MM3 = Limits(typical=3300, low=800, high=7000)
# The spread along the long axis over the cube root of the volume: 0.61 and more in label maps.
ELONGATION = Limits(typical=0.75, low=0.55)
# Hippocampi reach 0.085. Other structures start at 0.11, but for caudates and wide temporal horns.
MISFIT = Limits(typical=0.06, high=0.1)
# Hippocampi are turned by up to 40° from the template's, in any scan's frame; caudates by 87°.
TURN_DEGREES = Limits(typical=10, high=75)
# Large ventricles put a hippocampus 8 mm from the template's; amygdala and thalamus are 20 off.
OFFSET_MM = Limits(typical=2.5, high=14.0)
# Islands are dropped, but more than this would change the volume.
KEPT = Limits(typical=1.0, low=0.85)
# Dice between tools is 0.7 to 0.9.
AGREEMENT = Limits(typical=0.8, low=0.5)
# The built-in outline judges another only if it passes its own checks by this margin.
SURE_MARGIN = 0.3
# FIRST's label is its mesh, filled and then corrected at the boundary.
MESH_AGREEMENT = Limits(typical=0.9, low=0.65)
# An outline that comes closer than this to the edge of the scan may go on beyond it.
BORDER_MM = 1.5
UNCUT = Limits(typical=1.0, low=0.998)

_LOOK = "Look for motion, a lesion or surgery there; an outline drawn by hand can be given instead"
_CHECK_FILE = "Check that the segmentation was made from this scan, and correct it"


def is_whole(scan: RegisteredScan, outline: Outline) -> bool:
    """Whether the scan holds all of this hippocampus, as only an aligned one need not."""
    return (
        COVERAGE.margin(template_coverage(scan)) >= 0 and UNCUT.margin(_uncut(scan, outline)) >= 0
    )


def outline_checks(scan: RegisteredScan, outline: Outline) -> Iterator[Check]:
    side, remedy = outline.side, _LOOK if outline.certainty else _CHECK_FILE
    yield from _certainty_checks(outline)
    if scan.aligned and not is_whole(scan, outline):
        return
    yield Check(
        f"{side}_coverage",
        _uncut(scan, outline),
        UNCUT,
        f"the edge of the scan cuts the {side} hippocampus",
        "Use a scan that covers the whole brain",
    )
    yield from shape_checks(
        outline, outline.template_mm3 / scan.registration.head_size_factor, remedy
    )
    if outline.own_mesh:
        yield Check(
            f"{side}_mesh_agreement",
            _dice(outline, Outline(side, filled(outline.own_mesh))),
            MESH_AGREEMENT,
            f"FIRST's {side} mesh does not lie on its label",
            "Use the files of one run, as FIRST wrote them",
        )
    centre = transform_points(to_left(side), outline.points.mean(0))
    yield Check(
        f"{side}_offset_mm",
        float(np.linalg.norm(centre - load_template_mesh().coarse.vertices.mean(0))),
        OFFSET_MM,
        f"the {side} outline is not where the {side} hippocampus lies",
        remedy,
    )


def shape_checks(outline: Outline, volume_mm3: float, remedy: str) -> Iterator[Check]:
    """Those that need no scan."""
    side, size = outline.side, "small" if volume_mm3 < VOLUME_MM3.typical else "large"
    cause = f"the {side} outline is too {size} for a hippocampus"
    yield Check(f"{side}_volume_mm3", volume_mm3, VOLUME_MM3, cause, remedy, is_volume=True)
    cause = f"the {side} outline does not have the shape of a hippocampus"
    if not outline.certainty:
        yield Check(
            f"{side}_in_one_piece", outline.kept, KEPT, f"the {side} label is in pieces", remedy
        )
    spread_mm = float(np.sqrt(np.linalg.eigvalsh(np.cov(outline.points.T))[-1]))
    yield Check(
        f"{side}_elongation", spread_mm / outline.template_mm3 ** (1 / 3), ELONGATION, cause, remedy
    )
    yield Check(f"{side}_shape_misfit", outline.pose.misfit, MISFIT, cause, remedy)
    yield Check(f"{side}_turn_degrees", outline.pose.turn_degrees, TURN_DEGREES, cause, remedy)


def agreement_check(scan: RegisteredScan, outline: Outline, built_in: Outline) -> Iterator[Check]:
    """Catches another scan's segmentation, which can be plausible in every other way.

    Where the built-in segmenter is itself unsure, it has no say.
    """
    sure = all(check.margin >= SURE_MARGIN for check in _certainty_checks(built_in))
    if not (sure and is_whole(scan, built_in)):
        return
    yield Check(
        f"{outline.side}_agreement",
        _dice(outline, built_in),
        AGREEMENT,
        f"the {outline.side} outline does not lie on this scan's {outline.side} hippocampus",
        _CHECK_FILE,
    )


def _certainty_checks(outline: Outline) -> Iterator[Check]:
    if certainty := outline.certainty:
        side, cause = outline.side, f"the network is unsure of the {outline.side} hippocampus"
        yield Check(f"{side}_confidence", certainty.confidence, CONFIDENCE, cause, _LOOK)
        yield Check(f"{side}_edge_mm", certainty.edge_mm, SOFT_EDGE_MM, cause, _LOOK)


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
