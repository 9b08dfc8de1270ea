"""The commands that read scans, beside hippodeep and ANTs."""

import shutil
import tempfile
import zipfile
from pathlib import Path

import numpy as np

from HippoADLib import resources
from HippoADLib.execution.threads import one_thread
from HippoADLib.imaging.image import Grid, scale_and_shift
from HippoADLib.imaging.preprocessing import preprocess
from HippoADLib.imaging.reading import read_image
from HippoADLib.imaging.resampling import resample
from HippoADLib.imaging.writing import write_nifti
from Testing.Benchmarks.cohorts import table_of
from Testing.Benchmarks.timing import HIPPOAD, call, median, row, run


def side_by_side(commands, scans, repeats):
    """In turns, each on fresh copies, since a peer may write beside its input."""
    costs = {name: [] for name in commands}
    for _ in range(repeats):
        for name, command in commands.items():
            with tempfile.TemporaryDirectory() as folder:
                copies = [shutil.copy(scan, folder) for scan in scans]
                if name != "peer":  # with an age, so that the percentiles and the map are made
                    rows = [{"image": copy, "age": 60} for copy in copies]
                    copies = [table_of(rows, Path(folder, "scans.csv"))]
                costs[name].append(run([*command, *copies], folder))
    return {name: median(each) for name, each in costs.items()}


def philips_head(given):
    with zipfile.ZipFile(given.data / "scans" / "philips_dicom.zip") as archive:
        archive.extractall(given.work)
    write_nifti(read_image(given.work / "philips_dicom"), given.work / "head.nii.gz")
    return given.work / "head.nii.gz"


def beside_hippodeep(given):
    commands = {name: [*HIPPOAD, name] for name in ("segment", "extract", "predict")}
    commands |= {"peer": given.hippodeep} if given.hippodeep else {}
    cases = (
        ("15 scans", sorted(given.data.glob("manual/*_t1.nii.gz")), ("4 times", "", "2 times")),
        ("one whole head, cold", [philips_head(given)], ("2 times, under 1 GB", "", "")),
        ("the sample, cold", [resources.SAMPLE_SCAN], ("", "", "")),
    )
    for label, scans, targets in cases:
        costs = side_by_side(commands, scans, repeats=3)
        for name, target in zip(commands, targets, strict=False):
            row(f"`{name}`, {label}", costs[name], costs.get("peer"), target)


def beside_ants(given):
    """The peer's command gets a scan and the 1 mm template. Its time includes its start."""
    head = philips_head(given)
    image = read_image(head)
    with one_thread():
        own = median(call(lambda: preprocess(image)) for _ in range(3))
    peer = given.ants and run(
        [*given.ants, head, given.data / "template" / "t1.nii.gz"], given.work
    )
    row("Bias correction and registration, on one core", own, peer, "100 times")


def large_scans(given):
    head = read_image(philips_head(given))
    row("`predict`, a DICOM folder", run([*HIPPOAD, "predict", "philips_dicom"], given.work))
    for spacing in (0.5, 0.3):
        shape = tuple(int(size / spacing) for size in head.data.shape)
        fine = resample(
            head, Grid(shape, head.affine @ scale_and_shift(spacing)), order=0, extend=True
        )
        path = Path(given.work, f"{spacing}.nii.gz")
        write_nifti(fine.with_data(np.asfortranarray(fine.data)), path)
        del fine
        row(
            f"`predict`, a whole head at {spacing} mm", run([*HIPPOAD, "predict", path], given.work)
        )


def growth(given):
    """Small simulated scans, so that any cost that grows with their number would show."""
    run([*HIPPOAD, "simulate", "--subjects", 200, "--out", given.work / "200"])
    scans = sorted((given.work / "200" / "scans").iterdir())
    for count, label in ((20, ""), (200, ""), (200, ", all done already")):
        words = ["segment", *scans[:count], "--aligned", "--out", given.work / f"growth-{count}"]
        row(f"`segment`, {count} simulated scans{label}", run([*HIPPOAD, *words]))
