"""Train Resources/Models/ixi-age.hippoad on the IXI scans.

Usage: python -m Utilities.train_age_model DATA/ixi/cohort.csv WORK
"""

import json
import shutil
import sys
from pathlib import Path

from HippoADLib import resources
from HippoADLib.results.card import Card
from HippoADLib.results.model_header import SUFFIX
from HippoADLib.workflows.plan import Plan
from HippoADLib.workflows.train import train

CARD = Card(
    name=resources.AGE_MODEL,
    description="an estimate of age, by SpiralNet++ from the shape of both whole hippocampi.",
    population="131 healthy adults of IXI aged 20 to 82, from one scanner, at 2 mm.",
    limits="It is no dementia score: it has seen no patient, and few people over 70. It has not "
    "been tested on another cohort.",
    credit="ixi-age learned from IXI (brain-development.org), as reduced by the NiChart project; "
    "CC BY-SA 3.0.",
)
PLAN = Plan("regression", ["mesh"], target="age", card=CARD)


def main(cohort: Path, work: Path) -> None:
    study = train(cohort, work, PLAN)
    shutil.copyfile(work / f"mesh{SUFFIX}", resources.MODELS / f"{CARD.name}{SUFFIX}")
    print(json.dumps(study.metrics, indent=1))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
