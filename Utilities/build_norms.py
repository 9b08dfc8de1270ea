"""Build the bundled norms, with the code of `hippoad norms`.

Usage: python -m Utilities.build_norms DATA/ixi/cohort.csv WORK
"""

import shutil
import sys
from pathlib import Path

from HippoADLib import resources
from HippoADLib.results import files
from HippoADLib.workflows.norms import norms

CARD = {
    "name": "IXI",
    "scanner": "from one scanner, at 2 mm",
    "credit": "IXI, brain-development.org, reduced by the NiChart project (CC BY-SA 3.0). The age "
    "curve is from NOMIS (Potvin, Dieumegarde and Duchesne 2021).",
}


def main(cohort: Path, work: Path) -> None:
    print(*norms(cohort, work, card=CARD).sentences, sep="\n")
    shutil.copyfile(work / files.NORMS, resources.NORMS)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
