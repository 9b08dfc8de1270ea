"""The figures of docs/change.md: real rescans, planted losses and spoiled copies.

python -m Utilities.measure.change DATA rescans|planted|coarse|spoiled|motion
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from HippoADLib.cohort.entry import Entry
from HippoADLib.errors import RefusalError
from HippoADLib.execution.threads import one_thread
from HippoADLib.imaging.image import Array, Image, scale_and_shift
from HippoADLib.imaging.reading import read_image
from HippoADLib.imaging.resampling import resample, shrink, smooth
from HippoADLib.imaging.template import SIDES, Side
from HippoADLib.imaging.writing import write_nifti
from HippoADLib.longitudinal.likeness import objection, traits_of
from HippoADLib.longitudinal.measurement import measure_change
from HippoADLib.longitudinal.volumes import percent_change
from HippoADLib.pipeline.examination import load_subject
from HippoADLib.representations.subject import Subject
from Utilities.measure.manual_set import manual_scans
from Utilities.planting import KINDS, later_visit, plant
from Utilities.segmenter import spoiling

LOSSES = (0.02, 0.035, 0.05)
COARSE_PEOPLE = 8
MOTION_MM = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7)


def measured(name: str, first: Subject, last: Subject) -> list[float]:
    """Each side's change. The line that is printed has all that a refusal rests on, too."""
    a, b = traits_of(first), traits_of(last)
    change, why = measure_change([first, last]), objection(a, b)
    percents = [percent_change(*side.mm3) for side in change.sides.values()]
    limits = [side.noise_percent for side in change.sides.values()]
    moved_mm = [np.diff(s.shape.outward_mm, axis=0) for s in change.sides.values() if s.shape]
    subtracted = [percent_change(_mm3(first, side), _mm3(last, side)) for side in change.sides]
    print(
        f"{name:26} {np.round(percents, 2)} limits {np.round(limits, 1)} subtracted",
        f"{np.round(subtracted, 1)} mismatch {change.mismatches[0]:.3f} contrast",
        f"{b.contrast / a.contrast:.2f} sharpness {b.sharpness / a.sharpness:.2f}",
        f"map {np.percentile(np.abs(moved_mm), 95):.2f}" if moved_mm else "",
        f"drift {change.drift_percent or 0:.2f}",
        "REFUSED" if why else "",
        flush=True,
    )
    return percents


def rescans(data: Path) -> None:
    slabs = [
        (again.with_name(again.name.replace("MR2", "MR1")), again)
        for again in sorted((data / "oasis_slabs/images").glob("*_MR2.nii.gz"))
    ]
    scans = {scan.id: scan for scan in manual_scans(data)}
    whole = [(scans[scan.rescan_of].t1, scan.t1) for scan in scans.values() if scan.rescan_of]
    for name, pairs in (("slabs", slabs), ("whole", whole)):
        found = [
            measured(pair[0].name, *(_subject(path, name == "slabs") for path in pair))
            for pair in pairs
        ]
        _summarise(name, np.ravel(found))
    found = [measured(pair[0].name, *map(_at_2_mm, pair)) for pair in whole]
    _summarise("whole, reduced to 2 mm", np.ravel(found))


def planted(data: Path) -> None:
    """The losses are planted in the labels that were drawn by hand."""
    scans = [scan for scan in manual_scans(data) if not scan.rescan_of]
    masks = [scan.mask(side) for scan, side in zip(scans, cycle(SIDES))]
    _plant_in([scan.t1 for scan in scans], masks, cycle(KINDS[:4]))
    _plant_in([scan.t1 for scan in scans[:4]], masks, cycle(KINDS[4:]))


def coarse(data: Path) -> None:
    paths = sorted((data / "ixi/scans").iterdir())[-COARSE_PEOPLE:]
    masks = [
        subject.outline(side).share.moved(subject.scan.template_to_scan)
        for subject, side in zip(map(_subject, paths), cycle(SIDES))
    ]
    _plant_in(paths, masks, cycle(KINDS[:4]))


def spoiled(data: Path) -> None:
    """Copies with no change, turned and then spoiled."""
    random, path = np.random.default_rng(0), data / "freesurfer/sub-0002/mri/orig.mgz"
    first, copy = _with_turned_copy(path, random)
    ramp = np.linspace(0.7, 1.3, len(copy.data), dtype=np.float32)[:, None, None]
    spoilers: dict[str, Callable[[], Image]] = {
        "bias of 30%": lambda: copy.with_data(copy.data * ramp),
        "scale 1% larger": lambda: copy.moved(scale_and_shift(1.01)),
        "noise 0.06": lambda: spoiling.noisy(copy, 0.06, random),
        "noise 0.1": lambda: spoiling.noisy(copy, 0.1, random),
        "blur 1 mm": lambda: smooth(copy, 1.0),
        "gamma 1.6": lambda: copy.with_data(copy.data**1.6),
        "motion 0.4 mm": lambda: spoiling.shaken(copy, 2, 0.4, random),
        "voxels of 2 mm": lambda: spoiling.coarser(copy, 2.0),
    }
    for name, spoil in spoilers.items():
        try:
            measured(name, first, _examined(spoil()))
        except RefusalError as refusal:
            print(f"{name:26} refused by itself: {refusal.cause}")


def motion(data: Path) -> None:
    """How often a shaken copy passes for a change, in people whom the limit was not set on."""
    random, sizes, limits = np.random.default_rng(0), [], []
    scans = [scan for scan in manual_scans(data) if not scan.rescan_of]
    for number, scan in enumerate(scans):
        first, copy = _with_turned_copy(scan.t1, random)
        for spread_mm in MOTION_MM[number % 3 :: 3]:
            with suppress(RefusalError):
                last = _examined(spoiling.shaken(copy, int(random.integers(3)), spread_mm, random))
                sides = measure_change([first, last]).sides.values()
                sizes += [abs(percent_change(*side.mm3)) for side in sides]
                limits += [side.noise_percent for side in sides]
    print(
        f"mean size {np.mean(sizes):.2f}, largest {max(sizes):.2f}, limits {min(limits):.1f} to",
        f"{max(limits):.1f}, beyond them: {np.greater(sizes, limits).sum()} of {len(sizes)}",
    )


def _with_turned_copy(path: Path, random: np.random.Generator) -> tuple[Subject, Image]:
    """In the copy, grey matter is near 1."""
    first, scan = _subject(path), read_image(path)
    label = first.outline("left").share.moved(first.scan.template_to_scan)
    copy = later_visit(scan, plant(scan, label, "wide", 0.0), random, order=3)
    near = resample(label, copy.grid).data > 0.5
    return first, copy.with_data(copy.data / np.median(copy.data[near]))


def _plant_in(paths: list[Path], masks: list[Image], kinds: Iterator[str]) -> None:
    """In the left and the right in turn. Every second pair of them gets noise of 1.5% too."""
    random, errors = np.random.default_rng(0), []
    for index, (path, mask, kind, loss) in enumerate(zip(paths, masks, kinds, cycle(LOSSES))):
        scan, noise = read_image(path), 0.015 if index % 8 >= 4 else 0.0
        change = plant(scan, mask.with_data(mask.data.astype(np.float32)), kind, loss)
        truth = percent_change(1, change.remaining)
        later = _examined(later_visit(scan, change, random, noise))
        found = measured(f"{kind} {SIDES[index % 2]} {truth:.2f} {noise}", _subject(path), later)
        errors.append((found[index % 2] - truth, found[1 - index % 2]))
    for name, own in zip(("error", "other side"), np.transpose(errors), strict=True):
        _summarise(name, own)


def _subject(path: Path, aligned: bool = False) -> Subject:
    return load_subject(Entry(path.name, path, aligned=aligned))


def _examined(image: Image) -> Subject:
    with TemporaryDirectory() as folder:
        write_nifti(image.with_data(image.data.astype(np.float32)), path := Path(folder, "t1.nii"))
        return _subject(path)


def _at_2_mm(path: Path) -> Subject:
    return _examined(shrink(read_image(path), 2.0))


def _mm3(subject: Subject, side: Side) -> float:
    return subject.outline(side).template_mm3 / subject.scan.registration.head_size_factor


def _summarise(name: str, points: Array) -> None:
    sizes = np.abs(points)
    print(
        f"{name}: mean {points.mean():.2f}, mean size {sizes.mean():.2f}, root mean square",
        f"{np.sqrt(np.mean(sizes**2)):.2f}, largest {sizes.max():.2f},",
        f"within 0.5: {np.sum(sizes <= 0.5)} of {len(sizes)}",
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (rescans, planted, coarse, spoiled, motion)}
    with one_thread():
        for part_name in sys.argv[2:]:
            parts[part_name](Path(sys.argv[1]))
