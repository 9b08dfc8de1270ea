"""Train Resources/Models/oasis-roi.hippoad on the OASIS-1 slabs.

Usage: python -m Utilities.train_bundled_model DATA WORK
"""

import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path

from HippoADLib import resources
from HippoADLib.cohort.entry import Entry
from HippoADLib.cohort.inputs import list_scans
from HippoADLib.cohort.people import person_of
from HippoADLib.cohort.simulation import GRID
from HippoADLib.imaging.preprocessing import preprocess
from HippoADLib.imaging.reading import read_image
from HippoADLib.imaging.template import Box
from HippoADLib.imaging.writing import write_nifti
from HippoADLib.results.card import Card
from HippoADLib.results.model_header import SUFFIX
from HippoADLib.workflows.options import Options
from HippoADLib.workflows.plan import Plan
from HippoADLib.workflows.train import train
from Utilities.aged_slabs import aged_copies

# Every slab covers y = -30 to -23 mm. Across, the box holds the hippocampal body, the temporal
# horn and the parahippocampal gyrus, and stays inside the brain, since the slabs are masked.
SLAB_BOX = Box(corner_mm=(-44, -30, -30), shape=(32, 8, 32))
CARD = Card(
    name=resources.DEFAULT_MODEL,
    description="a 3D ResNet on 8 mm of the hippocampal body and its surroundings, on both sides.",
    population="150 people of OASIS-1 aged 60 or over, scanned at 1.5 T: 74 controls and 76 with "
    "dementia, most of it very mild (CDR 0.5). Pretrained on younger people of OASIS-1, with and "
    "without simulated atrophy, and on 131 healthy adults of IXI.",
    limits="It has not been tested on another cohort, and the score is not a person's risk. "
    "Check OASIS's current data use terms.",
    credit="Data were provided by OASIS-1: Cross-Sectional: Principal Investigators: D. Marcus, "
    "R. Buckner, J. Csernansky, J. Morris; P50 AG05681, P01 AG03991, P01 AG026276, R01 AG021910, "
    "P20 MH071616, U24 RR021382. IXI is from brain-development.org; the model is CC BY-SA 4.0",
)
# A pretrained network needs only a gentle push.
PLAN = Plan(representations=["roi"], augmentations=["harsh"], box=SLAB_BOX, rate=2e-4, card=CARD)


def in_template_space(entry: Entry, folder: Path) -> Entry:
    """A whole scan around both hippocampi, as the study takes only aligned images."""
    copy = Entry(entry.name, folder / f"{entry.name}.nii", aligned=True)
    write_nifti(preprocess(read_image(entry.image)).sample(GRID), copy.image)
    return copy


def main(data: Path, work: Path) -> None:
    cohort, folder = data / "oasis_slabs" / "cohort.csv", work / "pretraining"
    members = {person_of(entry.name) for entry in list_scans([cohort])}
    slabs = list_scans([cohort.with_name("all_scans.csv")])
    others = [replace(slab, aligned=True) for slab in slabs if person_of(slab.name) not in members]
    pretraining = aged_copies(others, folder)
    pretraining += [in_template_space(e, folder) for e in list_scans([data / "ixi" / "cohort.csv"])]
    study = train(cohort, work, replace(PLAN, pretraining=pretraining), Options(aligned=True))
    shutil.copyfile(work / f"roi{SUFFIX}", resources.MODELS / f"{CARD.name}{SUFFIX}")
    print(json.dumps(study.metrics, indent=1))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
