"""Usage: python -m Testing.Benchmarks [--hippodeep COMMAND] [--ants COMMAND] [PART...]"""

import argparse
import importlib
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

SHARED = Path(__file__).resolve().parents[3] / "shared"
PARTS = {
    "hippodeep": "scans.beside_hippodeep",
    "ants": "scans.beside_ants",
    "large-scans": "scans.large_scans",
    "growth": "scans.growth",
    "zips": "cohorts.zipped_dicom",
    "norms": "cohorts.norms_and_comparisons",
    "change": "cohorts.change",
    "steps": "training.steps",
    "epochs": "training.epochs",
    "studies": "training.studies",
    "large-cohorts": "training.large_cohorts",
    "panels": "fronts.panels",
}

parser = argparse.ArgumentParser()
parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
parser.add_argument("--hippodeep", type=shlex.split, help="gets the scans as further arguments")
parser.add_argument("--ants", type=shlex.split, help="gets a scan and the template")
parser.add_argument("--data", type=Path, default=SHARED / "data")
parser.add_argument(
    "--plain-networks", type=Path, default=SHARED / "baselines" / "plain_networks.py"
)
parser.add_argument("--work", type=Path, help="a folder that the parts share")
given = parser.parse_args()

if given.work:
    for part in given.parts:
        module, function = PARTS[part].split(".")
        getattr(importlib.import_module(f"Testing.Benchmarks.{module}"), function)(given)
else:
    print("| Work | HippoAD | Peer | Speed | Target |\n|---|---|---|---|---|", flush=True)
    options = [word for word in sys.argv[1:] if word not in given.parts]
    with tempfile.TemporaryDirectory() as work:
        # Each in a process of its own, so that none warms another's caches.
        for part in given.parts or PARTS:
            command = [sys.executable, "-m", __package__, *options, "--work", work, part]
            subprocess.run(command, check=True)
