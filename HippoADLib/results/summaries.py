"""The files that sum up a run. The next run replaces them, but only if nobody changed them."""

import hashlib
from pathlib import Path

from HippoADLib.errors import HippoADError
from HippoADLib.results import files


def write_summary(path: Path, content: bytes) -> None:
    with (path.parent / files.LEDGER).open("a", encoding="ascii") as ledger:
        ledger.write(f"{hashlib.sha256(content).hexdigest()}\n")
    files.write_whole(path, content)


def check_summaries(out: Path) -> None:
    ledger = out / files.LEDGER
    written = ledger.read_text(encoding="ascii").split() if ledger.exists() else []
    for path in (out / files.TABLE, out / files.CONTACT_SHEET):
        if path.exists() and files.digest(path) not in written:
            raise HippoADError(
                "this file is not as HippoAD left it, and the run would overwrite it",
                "Rename it, or choose another output folder",
                path,
            )
