"""How far volumes and the score move in simulated spoiled copies of good scans.

Usage: python -m Utilities.measure.robustness DATA OUT [SEGMENTER]
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

from HippoADLib import resources
from HippoADLib.cohort.entry import Entry
from HippoADLib.imaging.image import Image, transform_points
from HippoADLib.imaging.resampling import sample
from HippoADLib.imaging.template import SIDES
from HippoADLib.imaging.writing import write_nifti
from HippoADLib.pipeline.examination import load_subject
from HippoADLib.results.result import Result
from HippoADLib.workflows.options import Options
from HippoADLib.workflows.predict import predict
from Utilities.segmenter import spoiling

# A young and the oldest person of `manual`: no segmenter has learned from their scans.
MANUAL = ("1000", "1125")


def spoilers(image: Image, random: np.random.Generator) -> dict[str, Callable[[], Image]]:
    return {
        "voxels of 1.5 mm": lambda: spoiling.coarser(image, 1.5),
        "voxels of 2 mm": lambda: spoiling.coarser(image, 2),
        "noise of 15%": lambda: spoiling.noisy(image, 0.15, random),
        "motion of 0.5 mm": lambda: spoiling.shaken(image, 1, 0.5, random),
        "motion of 1 mm": lambda: spoiling.shaken(image, 1, 1.0, random),
        "motion of 1.5 mm": lambda: spoiling.shaken(image, 0, 1.5, random),
        "gadolinium": lambda: spoiling.enhanced(image, np.zeros(image.data.shape), random),
        "clipped at 1.2": lambda: spoiling.saturated(image, 1.2),
        "clipped at 1.45": lambda: spoiling.saturated(image, 1.45),
        "slices of 2 mm": lambda: spoiling.thick_slices(image, 2, 2, order=1),
        "slices of 3 mm": lambda: spoiling.thick_slices(image, 2, 3, order=0),
    }


def grey_at_one(path: Path) -> Image:
    subject = load_subject(Entry("scan", path))
    inside = transform_points(subject.scan.template_to_scan, subject.outline("left").points)
    image = subject.scan.image
    return image.with_data(image.data / np.median(sample(image, inside)))


def main(data: Path, out: Path, options: Options) -> None:
    def measured(image: Image, name: str) -> Result:
        write_nifti(image, out / f"{name}.nii")
        (result,) = predict(out / f"{name}.nii", out / "results", options)
        (out / f"{name}.nii").unlink()
        return result

    out.mkdir(parents=True, exist_ok=True)
    heads = [resources.SAMPLE_SCAN, data / "scans" / "philips_dicom.zip"]
    heads += [data / "manual" / f"{name}_t1.nii.gz" for name in MANUAL]
    rows: dict[str, list[str]] = {}
    for number, image in enumerate(map(grey_at_one, heads)):
        clean = measured(image, f"head-{number}")
        for name, spoil in spoilers(image, np.random.default_rng(number)).items():
            result = measured(spoil(), f"head-{number} {name}")
            rows.setdefault(name, []).append(_change(clean, result))
    for name, changes in rows.items():
        print(f"{name:>18}: {' | '.join(changes)}")


def _change(clean: Result, spoiled: Result) -> str:
    if spoiled.status != "ok":
        return f"{spoiled.status:>20}"
    before, after = (
        np.array([each.measurements[f"{side}_mm3"] for side in SIDES]) for each in (clean, spoiled)
    )
    left, right = after / before - 1
    score = spoiled.predictions[0]["score"] - clean.predictions[0]["score"]
    return f"{left:+6.1%} {right:+6.1%} {score:+6.2f}"


if __name__ == "__main__":
    version = int(sys.argv[3]) if sys.argv[3:] else None
    main(Path(sys.argv[1]), Path(sys.argv[2]), Options(segmenter=version))
