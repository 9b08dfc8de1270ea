"""The training cases: arrays around one hippocampus that looks like a left one.

Usage: python -m Utilities.segmenter.cases DATA WORK      (writes WORK/cases)
"""

import csv
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from scipy.spatial.transform import Rotation

from HippoADLib.imaging.conforming import conform
from HippoADLib.imaging.image import Array, Image, scale_and_shift, transform_points
from HippoADLib.imaging.preprocessing import preprocess
from HippoADLib.imaging.reading import read_image
from HippoADLib.imaging.resampling import resample
from HippoADLib.imaging.template import SIDES, to_left
from Utilities.segmenter import tissues
from Utilities.segmenter.grafting import graft
from Utilities.segmenter.tissues import WIDE_BOX, Tissue

# Registration enlarges a typical head by this much.
TO_TEMPLATE_SCALE = 1.1
# Only heads with a hippocampus this large, in the template's space, host a young adult's.
HOST_MIN_MM3 = 4300
LAST_TRAINING_CROP = 360
WIDE = WIDE_BOX.grid("left")


@dataclass(frozen=True, eq=False)
class Case:
    """`channels` (c, i, j, k) are packed tissue fractions, or a real image and then its labels."""

    name: str
    channels: Array
    affine: Array


def load_cases(work: Path, kind: str) -> list[Case]:
    files = sorted((work / "cases" / kind).glob("*.npz"))
    return [Case(file.stem, **np.load(file)) for file in files]


def is_held_out(name: str) -> bool:
    """Every fourth person of IXI, and the Decathlon's last crops, are kept for measuring."""
    if name.startswith("IXI"):
        return int(name[3:6]) % 4 == 0
    return name.startswith("hippocampus_") and int(name[12:15]) > LAST_TRAINING_CROP


def save_cases(work: Path, kind: str, cases: Iterator[Case]) -> None:
    folder = work / "cases" / kind
    folder.mkdir(parents=True, exist_ok=True)
    for case in cases:
        np.savez(folder / case.name, channels=case.channels, affine=case.affine)


def head_cases(data: Path) -> Iterator[Case]:
    for file in sorted(data.glob("head_label_maps/*.nii.gz")):
        head = tissues.in_template_space(tissues.tissue_map(read_image(file), tissues.HEAD_LABELS))
        for side in SIDES:
            shares = tissues.fractions(head, WIDE_BOX.grid(side))
            yield Case(f"{file.name[:-7]}_{side}", tissues.pack(shares), WIDE.affine)


def grafted_cases(data: Path, heads: list[Case]) -> Iterator[Case]:
    hosts = [head for head in heads if hippocampus_of(head).data.sum() > HOST_MIN_MM3]
    random = np.random.default_rng(0)
    for file in sorted(data.glob("subcortical_label_maps/*.nii.gz")):
        labels = read_image(file)
        donor = tissues.tissue_map(labels, tissues.HARVARD_OXFORD_LABELS)
        for side, number in zip(SIDES, (20, 21), strict=True):
            flip = to_left(side)
            host = hosts[random.integers(len(hosts))]
            own = transform_points(flip @ labels.affine, np.argwhere(labels.data == number))
            place = _placed(own.mean(0), tissues.centroid_mm(hippocampus_of(host)), np.eye(3))
            shares = tissues.fractions(donor.moved(place @ flip), WIDE)
            whole = graft(shares, host.channels[: len(Tissue)].astype(np.float32) / 255)
            yield Case(f"{file.name[:6]}_{side}", tissues.pack(whole), WIDE.affine)


def decathlon_cases(data: Path, heads: list[Case]) -> Iterator[Case]:
    """Their headers do not place them, so they take the label maps' mean position and direction."""
    files = sorted(data.glob("decathlon/images/*.nii.gz"))
    labels = [read_image(data / "decathlon" / "labels" / file.name) for file in files]
    masks = [label.with_data(label.data > 0) for label in labels]
    known = [hippocampus_of(head) for head in heads]
    centre = np.mean([tissues.centroid_mm(mask) for mask in known], 0)
    directions = [np.mean([_long_axis(mask) for mask in group], 0) for group in (known, masks)]
    turn = Rotation.align_vectors(*directions)[0].as_matrix()
    for file, mask in zip(files, masks, strict=True):
        channels = np.stack([conform(read_image(file)).data, mask.data], dtype=np.float32)
        affine = _placed(tissues.centroid_mm(mask), centre, turn) @ mask.affine
        yield Case(file.name[:-7], channels, affine)


def freesurfer_cases(data: Path) -> Iterator[Case]:
    for mri in sorted(data.glob("freesurfer/*/mri")):
        scan, labels = preprocess(read_image(mri / "orig.mgz")), read_image(mri / "aseg.mgz")
        mask = labels.with_data(np.isin(labels.data, (17, 53))).moved(scan.scan_to_template)
        whole = scan.image.moved(scan.scan_to_template)
        yield from _both_sides(mri.parent.name, whole, mask)


def slab_cases(data: Path) -> Iterator[Case]:
    """Without labels, and without anyone who is in data/manual."""
    with (data / "manual" / "scans.csv").open(encoding="utf-8") as table:
        measured = {row["oasis_id"][:9] for row in csv.DictReader(table)}
    for file in sorted(data.glob("oasis_slabs/images/*.nii.gz")):
        if file.name[:9] not in measured:
            slab = conform(read_image(file))
            yield from _both_sides(file.name[:-7], slab, slab.with_data(np.zeros_like(slab.data)))


def ixi_cases(data: Path) -> Iterator[Case]:
    """Without labels."""
    for file in sorted(data.glob("ixi/scans/*.nii.gz")):
        scan = preprocess(read_image(file))
        for side in SIDES:
            values = scan.sample(WIDE_BOX.grid(side)).data
            yield Case(f"{file.name[:-7]}_{side}", np.stack([values, 0 * values]), WIDE.affine)


def _both_sides(name: str, image: Image, mask: Image) -> Iterator[Case]:
    for side in SIDES:
        part = image.cropped(image.grid.window_around(WIDE_BOX.grid(side).corners()))
        channels = np.stack([part.data, resample(mask, part.grid, order=0).data], dtype=np.float32)
        yield Case(f"{name}_{side}", channels, to_left(side) @ part.affine)


def hippocampus_of(case: Case) -> Image:
    return Image(case.channels[Tissue.HIPPOCAMPUS] / 255, case.affine)


def _long_axis(mask: Image) -> Array:
    axis = np.linalg.eigh(np.cov(mask.grid.points()[mask.data > 0.5].T))[1][:, -1]
    return np.asarray(axis * np.sign(axis[1]))


def _placed(source_mm: Array, target_mm: Array, turn: Array) -> Array:
    linear = np.eye(4)
    linear[:3, :3] = TO_TEMPLATE_SCALE * turn
    return scale_and_shift(shift=target_mm) @ linear @ scale_and_shift(shift=-source_mm)


def main(data: Path, work: Path) -> None:
    torch.set_num_threads(1)
    save_cases(work, "heads", head_cases(data))
    heads = load_cases(work, "heads")
    save_cases(work, "decathlon", decathlon_cases(data, heads))
    save_cases(work, "freesurfer", freesurfer_cases(data))
    save_cases(work, "slabs", slab_cases(data))
    save_cases(work, "ixi", ixi_cases(data))
    save_cases(work, "grafts", grafted_cases(data, heads))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
