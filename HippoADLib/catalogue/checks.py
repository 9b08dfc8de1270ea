"""The quality checks: what each allows, and what a scan that fails it is told.

`quality/` measures them. docs/inputs.md lists the values of real scans.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """The range that passes. `typical` is a good scan's value, from which margins are measured."""

    typical: float
    low: float | None = None
    high: float | None = None

    def margin(self, value: float) -> float:
        """1 at the typical value, 0 at a limit, negative past it."""
        limits = [limit for limit in (self.low, self.high) if limit is not None]
        return min((value - limit) / (self.typical - limit) for limit in limits)


@dataclass(frozen=True)
class Check:
    """`cause` may hold `{side}`, `{value}` and `{size}`, which is "small" or "large".

    `stored_as` is its name in a result, where that is not its key here. A refused scan does not
    show the value of a check that `is_volume`.
    """

    label: str
    limits: Limits
    cause: str
    remedy: str
    stored_as: str = ""
    is_volume: bool = False


_USE_T1 = "Use a 3D T1-weighted scan of the whole brain"
_USE_THIN = "Use a 3D T1-weighted scan that was acquired at about 1 mm"
_CHECK_HEADER = "Check the voxel size in the file's header. Infants and animals are not supported"
_LOOK = "Look for motion, a lesion or surgery there; an outline drawn by hand can be given instead"
_RESCAN = (
    "Scan again if the head moved, or look for a lesion or surgery there; "
    "an outline drawn by hand can be given instead"
)
_UNSURE = "the network is unsure of the {side} hippocampus"
_BLURRED = f"{_UNSURE}: its edge is blurred or doubled, as it is by motion"
_MISSHAPEN = "the {side} outline does not have the shape of a hippocampus"
_NOT_COVERED = "the scan does not cover both hippocampi"
SLAB_REMEDY = "Give the whole brain or, if this is in the template's space already, use --aligned"
CHECK_SEGMENTATION = "Check that the segmentation was made from this scan, and correct it"

# fmt: off
SCAN_CHECKS = {
    # The hippocampus is about 6 mm thick. Slices of 2.5 mm move its volume by up to 5%.
    "voxel_mm": Check(
        "Longest side of a voxel, mm", Limits(typical=1.0, high=2.5),
        "the resolution is too low: slices are {value:.1f} mm thick",
        "Use a 3D T1-weighted scan with voxels of 2.5 mm or less, ideally 1 mm"),
    # Even an 8-bit slab has 87 grey values and more; a mask or a label map has a few dozen at most.
    "grey_values": Check(
        "Grey values", Limits(typical=200, low=64),
        "the image is blank, a mask or a label map, not a scan", _USE_T1),
    # A hippocampus is 40 mm long, and the registration needs more of the brain than that.
    "extent_mm": Check(
        "Shortest side of the image, mm", Limits(typical=150, low=45),
        "the image is a slab of {value:.0f} mm, too thin to be registered", SLAB_REMEDY),
    # Good scans reach 0.33 to 0.62, and lost registrations stay under 0.2.
    "registration_fit": Check(
        "Fit to the template", Limits(typical=0.5, low=0.28),
        "registration failed: no whole brain with T1 contrast was found",
        f"{_USE_T1}, and check that it stands upright in a viewer"),
    # Unfitted and over a slab only, the same correlation scatters more: 0.35 to 0.79.
    "aligned_fit": Check(
        "Fit to the template", Limits(typical=0.45, low=0.15),
        "the image is not a T1-weighted brain in the template's space",
        "Run it without --aligned, so that it is registered", stored_as="registration_fit"),
    # Good scans have 1.06 to 1.86. A header that is 30% off in each direction gives 0.5 to 0.7.
    "head_size_factor": Check(
        "Head-size factor", Limits(typical=1.35, low=0.85, high=2.3),
        "the head is not of an adult's size", _CHECK_HEADER),
    # The longest axis of the registration's stretch over the shortest. Adults reach 1.33.
    "distortion": Check(
        "Stretch of the head", Limits(typical=1.12, high=1.45),
        "the head is stretched", _CHECK_HEADER),
    # The share of the template's hippocampi that the scan holds, before anyone's own is outlined.
    "coverage": Check(
        "Share of the hippocampi scanned", Limits(typical=1.0, low=0.9), _NOT_COVERED, _USE_T1),
    "aligned_coverage": Check(
        "Share of the hippocampi scanned", Limits(typical=1.0, low=0.05), _NOT_COVERED, _USE_T1,
        stored_as="coverage"),
    # Skull-stripped scans reach 0.002.
    "blank_share": Check(
        "Blank tissue nearby", Limits(typical=0.0, high=0.015),
        f"{_NOT_COVERED}: tissue at or beside them is blank",
        "Use the original scan, not one that was cropped, resliced or masked there"),
    # Good scans reach 0.04. From 0.25 on, most of the white matter there is one flat value.
    "saturated_share": Check(
        "Saturated tissue nearby", Limits(typical=0.0, high=0.25),
        "the image is saturated: its white matter is clipped to one value",
        "Export the scan again with its full range of values, and with no window applied"),
    # White matter over grey matter: 1.16 to 1.9 in T1 scans. In T2, FLAIR and CT it is the darker.
    "t1_contrast": Check(
        "White over grey matter", Limits(typical=1.35, low=1.08),
        "the contrast is not T1-weighted: white matter is no brighter than grey", _USE_T1),
    # The same limit as the header's, and a little more for the count's rounding.
    "slice_mm": Check(
        "True thickness of the slices, mm", Limits(typical=1.0, high=2.6),
        "the resolution is too low: the image was resampled from slices about {value:.0f} mm thick",
        _USE_THIN),
    # Good scans have 0.58 and more; slices of 4 mm that were resampled to 1 mm mostly 0.46 or less.
    "sharpness_balance": Check(
        "Sharpness, least over most", Limits(typical=0.8, low=0.48),
        "the resolution is too low: the image is blurred in one direction, as thick slices are",
        _USE_THIN),
    # Against white matter. Added noise of 0.2 moves volumes by 2%, and of 0.3 by 7 to 20%.
    "noise": Check(
        "Noise", Limits(typical=0.01, high=0.2),
        "the image is too noisy", "Use a scan with more signal"),
    # Against white matter. Plain scans reach 1.07, and one real scan after gadolinium has 1.95.
    "vein_brightness": Check(
        "Brightness of the deep veins", Limits(typical=1.0, high=1.35),
        "the veins are brighter than white matter, as they are after contrast agent",
        "Use the T1 that was made without contrast agent"),
}

# These are made on each side, and a result stores them with the side before the name.
OUTLINE_CHECKS = {
    # Dice between tools is 0.7 to 0.9.
    "agreement": Check(
        "Dice with the built-in outline", Limits(typical=0.8, low=0.5),
        "the {side} outline does not lie on this scan's {side} hippocampus", CHECK_SEGMENTATION),
    # Good scans reach 0.79 and more, and the most atrophic hippocampi 0.73.
    "confidence": Check("Network's confidence", Limits(typical=0.85, low=0.6), _UNSURE, _LOOK),
    # Scans of 1 mm have 1.6 to 2.1, and of 2 mm up to 2.4. Simulated blur and ghosts that move a
    # volume by a tenth and more give 2.8 and more.
    "edge_mm": Check("Width of the edge, mm", Limits(typical=1.85, high=2.55), _BLURRED, _LOOK),
    "uncut": Check(
        "Share clear of the scan's edge", Limits(typical=1.0, low=0.998),
        "the edge of the scan cuts the {side} hippocampus",
        "Use a scan that covers the whole brain", stored_as="coverage"),
    # Good whole scans reach 0.38. Simulated motion that moves a volume by more than 6% mostly
    # gives 0.45 and more.
    "error_mm": Check(
        "Estimated error of the surface, mm", Limits(typical=0.27, high=0.43), _BLURRED, _RESCAN),
    # Severe atrophy goes down to 1,200 mm³, and FreeSurfer's widest outlines up to 5,500.
    "volume_mm3": Check(
        "Size of a hippocampus at all", Limits(typical=3300, low=800, high=7000),
        "the {side} outline is too {size} for a hippocampus", _LOOK, is_volume=True),
    # Islands are dropped, but more than this would change the volume.
    "in_one_piece": Check(
        "Share in one piece", Limits(typical=1.0, low=0.85),
        "the {side} label is in pieces", CHECK_SEGMENTATION),
    # The spread along the long axis over the cube root of the volume: 0.61 and more in label maps.
    "elongation": Check("Elongation", Limits(typical=0.75, low=0.55), _MISSHAPEN, _LOOK),
    # Hippocampi reach 0.085. Other structures start at 0.11, but for caudates and wide horns.
    "shape_misfit": Check("Misfit of the shape", Limits(typical=0.06, high=0.1), _MISSHAPEN, _LOOK),
    # Hippocampi are turned by up to 40° from the template's, in any scan's frame; caudates by 87°.
    "turn_degrees": Check("Turn, degrees", Limits(typical=10, high=75), _MISSHAPEN, _LOOK),
    # FIRST's label is its mesh, filled and then corrected at the boundary.
    "mesh_agreement": Check(
        "Dice of FIRST's mesh and label", Limits(typical=0.9, low=0.65),
        "FIRST's {side} mesh does not lie on its label",
        "Use the files of one run, as FIRST wrote them"),
    # Large ventricles put a hippocampus 8 mm from the template's; amygdala and thalamus are 20 off.
    "offset_mm": Check(
        "Offset from the template's, mm", Limits(typical=2.5, high=14.0),
        "the {side} outline is not where the {side} hippocampus lies", _LOOK),
}
# fmt: on
CHECKS = SCAN_CHECKS | OUTLINE_CHECKS


def label_of(stored_name: str) -> str:
    """For a check's name in a result. One that only another version has keeps its name."""
    labels = {check.stored_as or key: check.label for key, check in SCAN_CHECKS.items()}
    for key, check in OUTLINE_CHECKS.items():
        for side in ("left", "right"):
            labels[f"{side}_{check.stored_as or key}"] = f"{check.label}, {side}"
    return labels.get(stored_name, stored_name)


def is_volume_check(stored_name: str) -> bool:
    """Its limits are those of any hippocampus at all, and must not be read as the healthy range."""
    return any(check.is_volume and stored_name.endswith(key) for key, check in CHECKS.items())
