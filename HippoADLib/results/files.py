"""The names in a result folder, and writing a file whole or not at all."""

import hashlib
import time
import uuid
from contextlib import suppress
from pathlib import Path

RESULT = "result.json"
LABELS = "hippocampus.nii.gz"
TRANSFORM = "scan_to_template.tfm"
PICTURE = "outline.png"
DEVIATION_PICTURE = "deviation.png"
CROP = "t1_crop.nrrd"
REPORT = "report.html"
REVIEW = "review.json"
CONFORMED = "t1_conformed.nii.gz"
REGISTERED = "t1_template.nii.gz"

TABLE = "results.csv"
CONTACT_SHEET = "contact_sheet.html"
LEDGER = ".hippoad-digests"
WITHDRAWN_TABLE = ".hippoad-rows"
LOCK = ".hippoad-lock"

CHANGE_TABLE = "change.csv"
CHANGE_SHEET = "change.html"
PEOPLE = "people"
MEAN_OUTLINE = "outline.nrrd"
CHANGE_PICTURE = "change.png"
VISITS_PICTURE = "visits.png"

METRICS = "metrics.json"
PREDICTIONS = "predictions.csv"
SPLITS = "splits.csv"
LEFT_OUT = "left_out.csv"
TRAINED_ON = "trained_on.json"
TRAINED_ON_ANATOMY = "trained_on.safetensors"
STUDY = "study.json"
COMPARISON = "comparison.json"
COMPARISON_SCALARS = ("Effect", "T", "CorrectedP")
SHARES = "saliency.json"
NORMS = "norms.safetensors"
COHORT = "cohort.csv"
CACHE = "cache"
SCENES = "scenes"

# Windows refuses to replace a file that is open, as it is for a moment when a process reads it.
REPLACE_WAITS_S = (0.01, 0.05, 0.2, 0.5)
# Arrays in the files of the surfaces.
DEVIATION, DEVIATION_Z = "Deviation", "Deviation_z"


def representation_file(name: str, side: str, in_box: bool = False) -> str:
    return f"{name}_{side}.nrrd" if in_box else f"{name}_{side}.vtp"


def visit_file(number: int) -> str:
    return f"visit_{number}.nrrd"


def saliency_names(model_number: int) -> tuple[str, str]:
    """The overlay's file and the surfaces' scalar for the first, second, ... model."""
    ending = "" if model_number == 1 else f"_{model_number}"
    return f"saliency{ending}.nrrd", f"Saliency{ending}"


def saliency_picture(model_number: int) -> str:
    return saliency_names(model_number)[0].replace(".nrrd", ".png")


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_whole(path: Path, content: bytes) -> None:
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:12]}.partial")
    try:
        partial.write_bytes(content)
        _replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def _replace(partial: Path, path: Path) -> None:
    for wait_s in REPLACE_WAITS_S:
        with suppress(PermissionError):
            partial.replace(path)
            return
        time.sleep(wait_s)
    partial.replace(path)
