"""Train Resources/Models/oasis-roi.hippoad on the OASIS-1 slabs.

Usage: python -m Utilities.train_bundled_model DATA/oasis_slabs/cohort.csv
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

from HippoADLib import resources
from HippoADLib.cohort.table import read_table
from HippoADLib.imaging.template import Box
from HippoADLib.learning.model import Card
from HippoADLib.learning.model_file import SUFFIX, save_model
from HippoADLib.learning.trainer import Settings
from HippoADLib.representations.recipe import Recipe
from HippoADLib.workflows.train import train

# Every slab covers y = -30 to -23 mm. Across, the box holds the hippocampal body, the temporal
# horn and the parahippocampal gyrus, and stays inside the brain, since the slabs are masked.
SLAB_BOX = Box(corner_mm=(-44, -30, -30), shape=(32, 8, 32))
# A pretrained network needs only a gentle push.
SETTINGS = Settings(epochs=40, rate=5e-4)
CARD = Card(
    name=resources.DEFAULT_MODEL,
    description="a 3D ResNet on 8 mm of the hippocampal body and its surroundings, on both sides.",
    population="150 people of OASIS-1 aged 60 or over, scanned at 1.5 T: 74 controls and 76 with "
    "dementia, most of it very mild (CDR 0.5). Pretrained on other, mostly younger, people of "
    "OASIS-1.",
    limits="It has not been tested on another cohort, and the score is not a person's risk. "
    "Check OASIS's current data use terms.",
    credit="Data were provided by OASIS-1: Cross-Sectional: Principal Investigators: D. Marcus, "
    "R. Buckner, J. Csernansky, J. Morris; P50 AG05681, P01 AG03991, P01 AG026276, R01 AG021910, "
    "P20 MH071616, U24 RR021382",
)


def main(cohort: Path) -> None:
    members = {entry.name for entry in read_table(cohort)}
    slabs = read_table(cohort.with_name("all_scans.csv"))
    # A slab's ID is its person's, followed by _MR1 or _MR2.
    everyone = (replace(slab, name=slab.name.rpartition("_")[0], aligned=True) for slab in slabs)
    others = [entry for entry in everyone if entry.name not in members]
    model = train(cohort, Recipe("roi", box=SLAB_BOX), CARD, SETTINGS, aligned=True, others=others)
    save_model(model, resources.MODELS / f"{CARD.name}{SUFFIX}")
    print(json.dumps({**model.performance, "calibration": model.calibration}, indent=1))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
