"""Writing a simulated cohort: its scans, its table and its truth."""

import json
from functools import partial
from pathlib import Path

import numpy as np

from HippoADLib import resources
from HippoADLib.cohort import simulation
from HippoADLib.cohort.entry import Entry
from HippoADLib.cohort.simulation import GRID, Anatomy, Person
from HippoADLib.execution.listener import Listener
from HippoADLib.execution.output_folder import claimed
from HippoADLib.execution.threads import computed_once
from HippoADLib.execution.workers import Compute, Workers, worker_died
from HippoADLib.imaging.writing import nifti_bytes
from HippoADLib.pipeline.batch import MAX_DEFAULT_JOBS
from HippoADLib.results import files
from HippoADLib.results.summaries import write_summaries
from HippoADLib.results.table import csv_bytes

TABLE, TRUTH, SCANS = files.COHORT, "truth.json", "scans"
CHUNK_SCANS = 15


def write_cohort(
    out: Path, subjects: int, effect: float, seed: int, compute: Compute, listener: Listener
) -> Path:
    people = [simulation.draw_person(number, effect, seed) for number in range(subjects)]
    names = [f"{simulation.PREFIX}{seed}-{number + 1:04}" for number in range(subjects)]
    paths = [f"{SCANS}/{name}.nii.gz" for name in names]
    with (
        claimed(out, (TABLE, TRUTH, *paths), listener) as folder,
        Workers(compute, MAX_DEFAULT_JOBS, listener) as workers,
    ):
        listener.step("Simulating", 0.0)
        (folder / TABLE).unlink(missing_ok=True)
        (folder / SCANS).mkdir(exist_ok=True)
        firsts = range(0, subjects, CHUNK_SCANS)
        chunks = workers.map(
            partial(_scans, _anatomy()), [people[n : n + CHUNK_SCANS] for n in firsts]
        )
        for first, scans in zip(firsts, chunks, strict=True):
            if scans is None:
                raise worker_died()
            write_summaries(folder, dict(zip(paths[first:], scans, strict=False)))
            listener.step("Simulating", (first + len(scans)) / subjects)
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


@computed_once
def _anatomy() -> Anatomy:
    from HippoADLib.pipeline.examination import load_subject  # which the workers can do without

    subject = load_subject(Entry("sample", resources.SAMPLE_SCAN))
    hippocampi = subject.segmentation.label_map(GRID, np.eye(4)).data > 0
    return Anatomy.of(subject.scan.sample(GRID).data, hippocampi)


def _scans(anatomy: Anatomy, people: list[Person]) -> list[bytes]:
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
