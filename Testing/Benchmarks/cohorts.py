"""Norms, change, comparisons and zipped DICOM: each small, and at ten times that size."""

import csv
import shutil

from Testing.Benchmarks.timing import HIPPOAD, row, run


def table_of(rows, path):
    with path.open("w", newline="") as file:
        table = csv.DictWriter(file, rows[0])
        table.writeheader()
        table.writerows(rows)
    return path


def ixi_table(given, count):
    folder = given.data / "ixi"
    rows = list(csv.DictReader((folder / "cohort.csv").read_text().splitlines()))[:count]
    rows = [each | {"image": folder / each["image"]} for each in rows]
    return table_of(rows, given.work / f"ixi-{count}.csv")


def norms_and_comparisons(given):
    cache = ("--cache", given.work / "ixi-cache")
    for count in (13, 130):
        table = ixi_table(given, count)
        words = ["norms", table, *cache, "--out", given.work / f"norms-{count}"]
        shutil.rmtree(cache[1], ignore_errors=True)
        row(f"`norms`, {count} controls, from the scans", run([*HIPPOAD, *words]))
        words = ["compare", table, "--by", "age", *cache, "--out", given.work / f"compare-{count}"]
        cost = run([*HIPPOAD, *words])
        row(
            f"`compare`, {count} people and 5,000 permutations, from the cache", cost, target="30 s"
        )


def change(given):
    """One person's scan and rescan stand for each of the people."""
    scans = [given.data / "manual" / f"{number}_t1.nii.gz" for number in (1003, 1023)]
    row("`segment`, one of the scans", run([*HIPPOAD, "segment", scans[0]], given.work))
    for count in (1, 10):
        rows = [
            {"id": f"person{person}", "image": scan, "date": f"{year}-01-01"}
            for person in range(count)
            for year, scan in enumerate(scans, 2020)
        ]
        table = table_of(rows, given.work / f"visits-{count}.csv")
        cost = run([*HIPPOAD, "change", table, "--out", given.work / f"change-{count}"])
        row(f"`change`, {count} of those pairs", cost, target="3 times `segment` for a pair")


def zipped_dicom(given):
    for count in (1, 10):
        (folder := given.work / f"zips-{count}").mkdir()
        archive = given.data / "scans" / "philips_dicom.zip"
        zips = [shutil.copy(archive, folder / f"{number}.zip") for number in range(count)]
        row(f"`segment`, zipped DICOM, {count}", run([*HIPPOAD, "segment", *zips], folder))
