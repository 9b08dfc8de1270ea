"""Whether two scans can be compared: one person, two acquisitions, and like protocols."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from HippoADLib.errors import RefusalError
from HippoADLib.imaging.anatomy import SAME_PERSON, signature, similarity
from HippoADLib.imaging.conforming import fingerprint
from HippoADLib.imaging.image import Array
from HippoADLib.longitudinal.linear_model import blurred
from HippoADLib.representations.subject import Subject
from HippoADLib.segmentation.segmenter import BOX

# Each is the larger value over the smaller. docs/change.md has the errors on both sides of them.
MAX_VOXEL_RATIO, MAX_CONTRAST_RATIO, MAX_SHARPNESS_RATIO = 1.55, 1.3, 1.3
_SAME_PROTOCOL = "Compare scans from one scanner and one protocol"


@dataclass(frozen=True, eq=False)
class Traits:
    """`contrast` is how much darker the hippocampi are than white matter, as a share of it.

    `sharpness` is the strength of fine detail over that of coarse detail. `error_mm` is the mean
    that the segmenter estimates, if it does.
    """

    fingerprint: str
    anatomy: Array
    aligned: bool
    voxel_mm: Array
    contrast: float
    sharpness: float
    error_mm: float | None


def traits_of(subject: Subject) -> Traits:
    scan, contrasts, sharpnesses, errors_mm = subject.scan, [], [], []
    for outline in subject.segmentation.outlines.values():
        grid = BOX.grid(outline.side)
        values, covered = scan.sample(grid).data, scan.covers(grid)
        if (inside := outline.mask(grid) & covered).any():
            contrasts.append(1 - np.median(values[inside]) / np.percentile(values[covered], 90))
            fine, middle, coarse = (blurred(values, mm)[covered] for mm in (0.8, 1.6, 3.2))
            sharpnesses.append(np.abs(fine - middle).mean() / np.abs(middle - coarse).mean())
            if outline.certainty and outline.certainty.error_mm:
                errors_mm.append(outline.certainty.error_mm)
    return Traits(
        fingerprint(scan.image),
        signature(scan),
        scan.aligned,
        np.sort(scan.image.grid.spacing_mm).clip(1),
        float(np.mean(contrasts)),
        float(np.mean(sharpnesses)),
        float(np.mean(errors_mm)) if len(errors_mm) == len(sharpnesses) else None,
    )


def shaking(first: Traits, second: Traits) -> float:
    """By what share motion has raised one scan's estimated error above the other's.

    Blur, which is harmless, raises it too, by about as much as it lowers the sharpness.
    """
    if first.error_mm is None or second.error_mm is None:
        return 0.0
    better, worse = sorted((first, second), key=lambda each: each.error_mm or 0)
    blur = max(better.sharpness / worse.sharpness, 1)
    return float(np.log(_ratio(first.error_mm, second.error_mm) / blur))


def same_scan_twice() -> RefusalError:
    return RefusalError("the same scan was given twice", "Give each visit its own scan")


def objection(first: Traits, second: Traits) -> RefusalError | None:
    """Why the change between two scans would mislead, if it would."""
    if first.aligned != second.aligned:
        return RefusalError("only one of the scans is aligned", "Give the original scans")
    if similarity(first.anatomy, second.anatomy) < SAME_PERSON:
        return RefusalError(
            "the scans are of two different people, by their anatomy", "Check whose each scan is"
        )
    if np.exp(np.abs(np.log(first.voxel_mm / second.voxel_mm)).max()) > MAX_VOXEL_RATIO:
        sizes = (" x ".join(f"{mm:.2g}" for mm in each.voxel_mm) for each in (first, second))
        return _unlike(f"their voxels are {' and '.join(sizes)} mm")
    if (ratio := _ratio(first.contrast, second.contrast)) > MAX_CONTRAST_RATIO:
        return _unlike(f"one has {ratio:.1f} times the other's contrast of grey and white matter")
    if (ratio := _ratio(first.sharpness, second.sharpness)) > MAX_SHARPNESS_RATIO:
        return _unlike(f"one is {ratio:.1f} times as sharp as the other")
    return None


def odd_ones(scans: Sequence[Traits]) -> dict[int, RefusalError]:
    """The scans to leave out, by index, so that the rest can all be compared.

    Where nothing shows which of two is the odd one, both are left out.
    """
    prints = [scan.fingerprint for scan in scans]
    odd = {i: same_scan_twice() for i, own in enumerate(prints) if own in prints[:i]}
    kept = [index for index in range(len(scans)) if index not in odd]
    against = {
        i: {j: why for j in kept if j != i and (why := objection(scans[i], scans[j]))} for i in kept
    }
    while any(standing := {i: [j for j in against[i] if j in kept] for i in kept}.values()):
        most = max(map(len, standing))
        worst = {i: others for i, others in zip(kept, standing, strict=True) if len(others) == most}
        odd |= {i: against[i][others[0]] for i, others in worst.items()}
        kept = [index for index in kept if index not in worst]
    return odd


def _ratio(first: float, second: float) -> float:
    return max(first, second) / max(min(first, second), 1e-6)


def _unlike(how: str) -> RefusalError:
    return RefusalError(f"the protocols are too unlike to compare: {how}", _SAME_PROTOCOL)
