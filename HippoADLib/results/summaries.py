"""The files that sum up a run. The next run replaces them, but only if nobody changed them."""

import hashlib
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path

from HippoADLib.errors import HippoADError
from HippoADLib.results import files


def check_summaries(out: Path, names: Iterable[str]) -> None:
    written = _ledger(out)
    for path in (out / name for name in names):
        if path.exists() and (path.is_dir() or files.digest(path) not in written):
            raise HippoADError(
                "this file is not as HippoAD left it, and the run would overwrite it",
                "Rename it, or choose another output folder",
                path,
            )


def write_summaries(out: Path, contents: Mapping[str, bytes]) -> None:
    """In order, so that the last one shows that the others are whole."""
    check_summaries(out, contents)
    with (out / files.LEDGER).open("a", encoding="ascii") as ledger:
        ledger.writelines(f"\n{hashlib.sha256(each).hexdigest()}" for each in contents.values())
    for name, content in contents.items():
        files.write_whole(out / name, content)


def set_aside(out: Path, contents: Mapping[str, bytes], patterns: Iterable[str]) -> Path | None:
    """Move an earlier run's files into a folder of their own, unless `contents` repeats them.

    A study takes hours, so it is never overwritten. `patterns` find its files.
    """
    written = _ledger(out)
    found = dict.fromkeys(path for pattern in patterns for path in sorted(out.glob(pattern)))
    earlier = [path for path in found if path.is_file() and files.digest(path) in written]
    if all(path.read_bytes() == contents.get(path.name) for path in earlier):
        return None
    folder = unused_aside(out)
    folder.mkdir()
    for path in earlier:
        path.rename(folder / path.name)
    return folder


def unused_aside(out: Path) -> Path:
    """The name of a new folder for what must neither be lost nor pass for current."""
    return next(path for n in count(1) if not (path := out / f"earlier-{n}").exists())


def _ledger(out: Path) -> set[str]:
    ledger = out / files.LEDGER
    return set(ledger.read_text(encoding="ascii").split()) if ledger.exists() else set()
