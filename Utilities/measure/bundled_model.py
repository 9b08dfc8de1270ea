"""How the bundled model holds up on whole scans: young adults, and people who are also slabs.

Usage: python -m Utilities.measure.bundled_model DATA OUT [MODEL]
"""

import csv
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from HippoADLib import resources
from HippoADLib.workflows.options import Options
from HippoADLib.workflows.predict import predict

YOUNG_YEARS = 45


def main(data: Path, out: Path, models: Sequence[str]) -> None:
    def scores(scans: Sequence[Path], aligned: bool = False) -> list[float]:
        results = predict(scans, out / f"aligned-{aligned}", Options(aligned=aligned), models)
        return [result.predictions[0]["score"] for result in results]

    rows = list(csv.DictReader((data / "manual" / "scans.csv").read_text().splitlines()))
    # The FreeSurfer subjects are 23 and 25, and Colin27 was 28.
    others = [*sorted((data / "freesurfer").glob("sub-*")), resources.SAMPLE_SCAN]
    whole = scores([*(data / "manual" / f"{row['id']}_t1.nii.gz" for row in rows), *others])
    ages = [float(row["age"]) for row in rows] + [0] * len(others)
    young = [score for score, age in zip(whole, ages, strict=True) if age < YOUNG_YEARS]
    print(f"{len(young)} scans of adults under {YOUNG_YEARS}: {sorted(young)}")

    slabs = [data / "oasis_slabs" / "images" / f"{row['oasis_id']}.nii.gz" for row in rows]
    both = [n for n, row in enumerate(rows) if not row["rescan_of"] and slabs[n].exists()]
    gaps = np.abs(np.subtract([whole[n] for n in both], scores([slabs[n] for n in both], True)))
    print(
        f"Whole scan against slab, {len(both)} people: {gaps.mean():.3f}, at most {gaps.max():.3f}"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
