"""Dice against hand-drawn labels, agreement of rescans, and sensitivity to atrophy.

Usage: python -m Utilities.measure.segmentation DATA OUT
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from HippoADLib.cohort.cohort import read_cohort
from HippoADLib.imaging.reading import read_image
from HippoADLib.imaging.template import SIDES
from HippoADLib.results import files
from HippoADLib.segmentation.outline import LABELS
from HippoADLib.workflows.options import Options
from HippoADLib.workflows.segment import segment
from Utilities.measure.manual_set import dice, manual_scans

SLAB_BAND_MM = (-30, -23)


def measure_manual(data: Path, out: Path) -> None:
    scans = manual_scans(data)
    overlaps, volumes, drawn = {}, {}, {}
    for scan, result in zip(scans, segment([scan.t1 for scan in scans], out), strict=True):
        labels = read_image(out / result.id / files.LABELS).data
        overlaps[scan.id] = [dice(labels == LABELS[s], scan.mask(s).data) for s in SIDES]
        volumes[scan.id] = np.array([result.measurements[f"{side}_mm3"] for side in SIDES])
        drawn[scan.id] = [scan.mask(side).data.sum() for side in SIDES]
        print(
            scan.id,
            scan.age,
            np.round(overlaps[scan.id], 3),
            volumes[scan.id],
            np.array(drawn[scan.id]),
        )
    every = np.array(list(overlaps.values()))
    old = np.array([scan.age > 60 for scan in scans])
    print(f"Dice: mean {every.mean():.3f}, lowest {every.min():.3f}")
    print(f"Dice: over 60 {every[old].mean():.3f}, the rest {every[~old].mean():.3f}")
    ours, theirs = (np.ravel(list(table.values())) for table in (volumes, drawn))
    correlation = np.corrcoef(ours, theirs)[0, 1]
    print(f"Volume: {np.mean(ours / theirs) - 1:+.1%} against the drawn, r = {correlation:.2f}")
    pairs = np.array([(volumes[s.id], volumes[s.rescan_of]) for s in scans if s.rescan_of])
    change = np.abs(pairs[:, 0] - pairs[:, 1]) / pairs.mean(1)
    print(f"Rescans: mean {change.mean():.2%}, largest {change.max():.2%}")


def measure_slabs(data: Path, out: Path) -> None:
    cohort = data / "oasis_slabs" / "cohort.csv"
    volumes = []
    for result in segment(cohort, out, Options(aligned=True)):
        labels = read_image(out / result.id / files.LABELS)
        y_mm = labels.grid.points()[labels.data > 0][:, 1]
        volumes.append(int(np.sum((SLAB_BAND_MM[0] <= y_mm) & (y_mm <= SLAB_BAND_MM[1]))))
    auc = roc_auc_score(
        [member.target[0] for member in read_cohort(cohort, "diagnosis").members],
        -np.array(volumes),
    )
    print(f"Labelled volume in the slabs' common band: AUC {auc:.3f} in {len(volumes)} people")


if __name__ == "__main__":
    measure_manual(Path(sys.argv[1]), Path(sys.argv[2], "manual"))
    measure_slabs(Path(sys.argv[1]), Path(sys.argv[2], "slabs"))
