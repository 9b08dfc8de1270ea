"""How well hand-drawn hippocampi overlap once registered, and the error on known transforms.

Usage: python -m Utilities.measure.registration DATA [OTHER]

OTHER is a folder with another tool's ITK affine for each scan, named <id>_*.mat.
"""

import sys
from collections.abc import Callable
from itertools import combinations
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from scipy.spatial.transform import Rotation

from HippoADLib import resources
from HippoADLib.imaging.conforming import conform
from HippoADLib.imaging.image import RAS_TO_LPS, Array, scale_and_shift, transform_points
from HippoADLib.imaging.reading import read_image
from HippoADLib.imaging.registration import register
from HippoADLib.imaging.resampling import resample, upright_grid
from HippoADLib.imaging.template import SIDES, to_left
from HippoADLib.segmentation.outline import Outline
from HippoADLib.segmentation.segmenter import BOX
from HippoADLib.surfaces.template_mesh import load_template_mesh
from Utilities.measure.manual_set import ManualScan, dice, manual_scans


def overlap(scans: list[ManualScan], to_template: Callable[[ManualScan], Array]) -> float:
    """The mean Dice in the template's space, over every pair of people and both sides."""
    masks = []
    for scan in scans:
        matrix = to_template(scan)
        masks.append(
            [Outline.from_mask(s, scan.mask(s).moved(matrix)).mask(BOX.grid(s)) for s in SIDES]
        )
    return float(np.mean([list(map(dice, a, b)) for a, b in combinations(masks, 2)]))


def itk_scan_to_template(path: Path) -> Array:
    transform = sitk.ReadTransform(str(path))
    origin, *axes = (np.array(transform.TransformPoint(p)) for p in np.eye(4, 3, k=-1).tolist())
    matrix = scale_and_shift(shift=origin)
    matrix[:3, :3] = (np.array(axes) - origin).T
    return np.asarray(np.linalg.inv(RAS_TO_LPS @ matrix @ RAS_TO_LPS))


def known_transform_errors_mm(path: Path, count: int) -> list[float]:
    """Each copy is turned by up to 30°, scaled, sheared and shifted, and then resampled."""
    scan, random = conform(read_image(path)), np.random.default_rng(0)
    mesh = load_template_mesh().coarse
    points = np.concatenate([mesh.moved(to_left(side)).vertices for side in SIDES])
    expected, errors = transform_points(register(scan).template_to_scan, points), []
    for _ in range(count):
        axis, known = random.normal(size=3), scale_and_shift(shift=random.normal(0, 50, 3))
        turn = Rotation.from_rotvec(
            axis / np.linalg.norm(axis) * random.uniform(0, 30), degrees=True
        )
        known[:3, :3] = turn.as_matrix() @ (np.eye(3) + random.normal(0, 0.03, (3, 3)))
        moved = scan.moved(known)
        found = register(resample(moved, upright_grid(moved.grid.corners(), 1.2)))
        gap = transform_points(found.template_to_scan, points) - transform_points(known, expected)
        errors.append(float(np.linalg.norm(gap, axis=1).mean()))
    return errors


def main(data: Path, other: Path | None = None) -> None:
    people = [scan for scan in manual_scans(data) if not scan.rescan_of]
    own = overlap(people, lambda scan: register(conform(read_image(scan.t1))).scan_to_template)
    print(f"Overlap of {len(people)} people's hippocampi: {own:.3f}")
    if other:
        theirs = overlap(people, lambda s: itk_scan_to_template(next(other.glob(f"{s.id}_*.mat"))))
        print(f"With the other tool's transforms: {theirs:.3f}")
    heads = [resources.SAMPLE_SCAN, *sorted(data.glob("freesurfer/*/mri/orig.mgz")), people[-1].t1]
    errors = [error for head in heads for error in known_transform_errors_mm(head, count=4)]
    print(f"Known transforms: mean error {np.mean(errors):.2f} mm, largest {max(errors):.2f} mm")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
