"""Each segmenter against hand-drawn labels, on rescans, over age, and on dementia.

Usage: python -m Utilities.measure.segmentation DATA [manual] [errors] [ageing] [slabs]
"""

import csv
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from HippoADLib.catalogue.segmenters import SEGMENTERS
from HippoADLib.cohort.entry import Entry
from HippoADLib.imaging.image import Array
from HippoADLib.imaging.template import SIDES
from HippoADLib.pipeline.examination import load_subject, outlined_by
from HippoADLib.pipeline.measurements import error_percent, volume_mm3
from HippoADLib.representations.boxes import volume
from HippoADLib.representations.recipe import Recipe
from HippoADLib.representations.subject import Subject
from HippoADLib.segmentation.outline import LABELS
from HippoADLib.segmentation.segmenter import segment_hippocampi
from Utilities.measure.manual_set import ManualScan, dice, manual_scans
from Utilities.segmenter import spoiling
from Utilities.train_bundled_model import SLAB_BOX

OLD_YEARS, YOUNG_YEARS = 60, 45


def measure_manual(data: Path) -> None:
    scans = manual_scans(data)
    found = np.array([[_against(scan, each) for each in _subjects(scan.t1)] for scan in scans])
    drawn = np.array([[scan.mask(side).data.sum() for side in SIDES] for scan in scans])
    ages, ids = np.array([scan.age for scan in scans]), [scan.id for scan in scans]
    pairs = np.array([(n, ids.index(s.rescan_of)) for n, s in enumerate(scans) if s.rescan_of])
    old, young = ages > OLD_YEARS, ages < YOUNG_YEARS
    for version, (overlaps, volumes, errors) in zip(
        SEGMENTERS, found.transpose(1, 2, 0, 3), strict=True
    ):
        ratios = volumes / drawn
        print(
            f"Segmenter {version}: Dice {overlaps.mean():.3f}, lowest {overlaps.min():.3f}, "
            f"old {overlaps[old].mean():.3f}, the rest {overlaps[~old].mean():.3f}",
            f"Volume {ratios.mean() - 1:+.1%} against the drawn, r = {_r(volumes, drawn):.2f}",
            f"Old against young {ratios[old].mean() / ratios[young].mean() - 1:+.1%}",
            f"Rescans: {_differences(*volumes[pairs.T])}",
            f"Estimated error against 1 - Dice: r = {_r(errors, -overlaps):.2f}",
            sep="\n  ",
        )


def measure_errors(data: Path) -> None:
    """With each scan of `manual` shaken by another amount, from none to 1.5 mm."""
    scans, random, found = manual_scans(data), np.random.default_rng(0), []
    for scan, spread_mm in zip(scans, np.linspace(0, 1.5, len(scans)), strict=True):
        subject = load_subject(Entry(scan.id, scan.t1))
        shaken = replace(
            subject.scan, image=spoiling.shaken(subject.scan.image, 1, spread_mm, random)
        )
        found.append(_against(scan, replace(subject, segmentation=segment_hippocampi(shaken))))
    overlaps, _, errors = np.transpose(found, (1, 0, 2))
    print(f"Estimated error against 1 - Dice, with motion: r = {_r(errors, -overlaps):.2f}")


def measure_ageing(data: Path) -> None:
    """The fall from 30 to 75, by a parabola in age and a line in head size."""
    rows = _table(data / "ixi" / "cohort.csv")
    found = [[_volumes(s).sum() for s in _subjects(data / "ixi" / row["image"])] for row in rows]
    age, icv, left, right = (
        np.array([float(row[name]) for row in rows])
        for name in ("age", "dlmuse_icv_mm3", "dlmuse_left_mm3", "dlmuse_right_mm3")
    )
    design = np.c_[np.vander(age, 3), icv / icv.mean() - 1]
    for name, volumes in zip(
        (*SEGMENTERS, "DLMUSE"), (*np.transpose(found), left + right), strict=True
    ):
        at_30, at_75 = np.polyval(np.linalg.lstsq(design, volumes, rcond=None)[0][:3], (30, 75))
        print(f"{name}: {at_75 / at_30 - 1:+.1%}, r with DLMUSE {_r(volumes, left + right):.2f}")


def measure_slabs(data: Path) -> None:
    def in_band(file: Path) -> Array:
        recipe = Recipe(box=SLAB_BOX)
        subjects = _subjects(file, aligned=True)
        return np.array([[volume(each, side, recipe)[0] for side in SIDES] for each in subjects])

    folder = data / "oasis_slabs"
    rows, rescans = _table(folder / "cohort.csv"), sorted(folder.glob("images/*_MR2.nii.gz"))
    volumes = np.array([in_band(folder / row["image"]) for row in rows])
    firsts = [file.with_name(file.name.replace("MR2", "MR1")) for file in rescans]
    first, second = (np.array([in_band(file) for file in files]) for files in (firsts, rescans))
    for n, version in enumerate(SEGMENTERS):
        auc = roc_auc_score([row["diagnosis"] == "control" for row in rows], volumes[:, n].sum(1))
        print(f"{version}: AUC {auc:.3f}; rescans {_differences(first[:, n], second[:, n])}")


def _subjects(scan: Path, aligned: bool = False) -> Iterator[Subject]:
    subject = load_subject(Entry("scan", scan, aligned=aligned))
    return (outlined_by(version, subject, "cpu") for version in SEGMENTERS)


def _against(scan: ManualScan, subject: Subject) -> Array:
    """(3, sides): Dice, volume and estimated error."""
    labels = subject.segmentation.label_map(subject.stored, subject.scan.scan_to_template).data
    overlaps = [dice(labels == LABELS[side], scan.mask(side).data) for side in SIDES]
    return np.array(
        [overlaps, _volumes(subject), [error_percent(subject, s) for s in SIDES]], float
    )


def _volumes(subject: Subject) -> Array:
    return np.array([volume_mm3(subject, side) for side in SIDES])


def _differences(first: Array, second: Array) -> str:
    change = 2 * np.abs(first - second) / (first + second)
    return f"{change.mean():.2%} on average, {change.max():.2%} at most"


def _r(first: Array, second: Array) -> float:
    return float(np.corrcoef(first.ravel(), second.ravel())[0, 1])


def _table(path: Path) -> Sequence[dict[str, str]]:
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


if __name__ == "__main__":
    parts = {
        "manual": measure_manual,
        "errors": measure_errors,
        "ageing": measure_ageing,
        "slabs": measure_slabs,
    }
    for part in sys.argv[2:] or parts:
        parts[part](Path(sys.argv[1]))
