"""A reviewer's verdict on a scan. It is a file beside the result, and so outlasts a rerun."""

import json
from pathlib import Path

from HippoADLib.errors import reading
from HippoADLib.results import files

COLUMN = "review"
ACCEPTED, REJECTED = "accepted", "rejected"


def read_review(folder: Path) -> str:
    """As results.csv has it: "accepted", "rejected: " and the reason, or "" if there is none."""
    path = folder / files.REVIEW
    if not path.exists():
        return ""
    with reading(path, ValueError, LookupError, TypeError):
        stored = json.loads(path.read_bytes())
        return ": ".join(filter(None, (stored["verdict"], stored["reason"])))


def write_review(folder: Path, verdict: str, reason: str = "") -> None:
    stored = {"verdict": verdict, "reason": reason}
    files.write_whole(folder / files.REVIEW, json.dumps(stored, indent=1).encode())


def is_rejected(review: str) -> bool:
    return review.strip().casefold().startswith(REJECTED)
