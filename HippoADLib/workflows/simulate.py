"""`hippoad simulate`: a cohort with a known answer, for the tutorial and the tests."""

import json
from functools import cache, partial
from pathlib import Path

import numpy as np

from HippoADLib import resources
from HippoADLib.cohort import simulation
from HippoADLib.cohort.entry import Entry
from HippoADLib.cohort.simulation import GRID, Anatomy, Person
from HippoADLib.errors import HippoADError
from HippoADLib.imaging.writing import nifti_bytes
from HippoADLib.results import files
from HippoADLib.results.summaries import write_summaries
from HippoADLib.results.table import csv_bytes
from HippoADLib.workflows.failures import WORKER_DIED
from HippoADLib.workflows.options import AnyPath, Options
from HippoADLib.workflows.output_folder import claimed
from HippoADLib.workflows.scan_batch import MAX_DEFAULT_JOBS
from HippoADLib.workflows.workers import Workers

TABLE, TRUTH, SCANS = files.COHORT, "truth.json", "scans"
MAX_SUBJECTS, MAX_EFFECT = 20_000, 2.0
SHARE = 15


def simulate(
    out: AnyPath,
    subjects: int = 120,
    effect: float = 1.0,
    seed: int = 0,
    options: Options = Options(),
) -> Path:
    """Write the scans and a table that is good for both tasks, and return the table's path."""
    if not (0 < subjects <= MAX_SUBJECTS and 0 <= effect <= MAX_EFFECT):
        raise HippoADError(
            f"{subjects} people with an effect of {effect} cannot be simulated",
            f"Ask for up to {MAX_SUBJECTS:,} people, and an effect from 0 to {MAX_EFFECT:g}",
        )
    people = [simulation.draw_person(number, effect, seed) for number in range(subjects)]
    names = [f"{simulation.PREFIX}{seed}-{number + 1:04}" for number in range(subjects)]
    paths = [f"{SCANS}/{name}.nii.gz" for name in names]
    with (
        claimed(out, (TABLE, TRUTH, *paths), options) as folder,
        Workers(options, MAX_DEFAULT_JOBS) as workers,
    ):
        options.on_step("Simulating", 0.0)
        (folder / TABLE).unlink(missing_ok=True)
        (folder / SCANS).mkdir(exist_ok=True)
        firsts = range(0, subjects, SHARE)
        shares = workers.map(partial(_scans, _anatomy()), [people[n : n + SHARE] for n in firsts])
        for first, scans in zip(firsts, shares, strict=True):
            if scans is None:
                raise WORKER_DIED
            write_summaries(folder, dict(zip(paths[first:], scans, strict=False)))
            options.on_step("Simulating", (first + len(scans)) / subjects)
        truth = {
            "effect": effect,
            "seed": seed,
            "planted_centre_mm": simulation.PLANTED_MM,
            "planted_sigma_mm": simulation.PLANTED_SIGMA_MM,
        }
        rows = [_row(*each) for each in zip(names, paths, people, strict=True)]
        write_summaries(
            folder, {TRUTH: json.dumps(truth, indent=1).encode(), TABLE: csv_bytes(rows)}
        )
    return folder / TABLE


@cache
def _anatomy() -> Anatomy:
    from HippoADLib.workflows.subjects import load_subject  # which the workers can do without

    subject = load_subject(Entry("sample", resources.SAMPLE_SCAN))
    hippocampi = subject.segmentation.label_map(GRID, np.eye(4)).data > 0
    return Anatomy.of(subject.scan.sample(GRID).data, hippocampi)


def _scans(anatomy: Anatomy, people: list[Person], _listener: object) -> list[bytes]:
    return [nifti_bytes(simulation.draw_scan(anatomy, person)) for person in people]


def _row(name: str, path: str, person: Person) -> dict[str, object]:
    return {
        "id": name,
        "image": path,
        "aligned": "yes",
        "diagnosis": "dementia" if person.dementia else "control",
        "time": person.months,
        "event": int(person.event),
        "age": person.age,
        "sex": person.sex,
        "education": person.education,
    }
