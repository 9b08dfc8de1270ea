"""Putting a scan's result folder in place whole, without losing what was there."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path

from HippoADLib.errors import UnreadableError
from HippoADLib.results import files
from HippoADLib.results.result import Result, read_result
from HippoADLib.results.summaries import unused_aside


@contextmanager
def draft_folder(out: Path) -> Iterator[Path]:
    """A hidden folder to write into, which is gone afterwards unless it was published."""
    draft = out / f".partial-{uuid.uuid4().hex[:12]}"
    draft.mkdir(parents=True)
    try:
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def publish(draft: Path, result: Result, aside: Path) -> Result:
    """Rename the draft to the result's ID, and return the result with its files' digests.

    An earlier result there moves into `aside`, unless the new one holds all that it did.
    """
    digests = {path.name: files.digest(path) for path in sorted(draft.iterdir())}
    (draft / files.RESULT).write_bytes(replace(result, files=digests).to_bytes())
    target = draft.with_name(result.id)
    if target.exists():
        earlier = target.rename(draft.with_name(draft.name.replace("partial", "earlier")))
        draft.rename(target)
        _retire(earlier, target, aside)
    else:
        draft.rename(target)
    return read_result(target)


def set_result_aside(folder: Path, aside: Path, name: str = "") -> None:
    aside.mkdir(exist_ok=True)
    folder.rename(aside / (name or folder.name))


def tidy(out: Path) -> None:
    """Finish or undo what a killed run left half done."""
    for earlier in out.glob(".earlier-*"):
        target = out / Path(read_result(earlier).id).name
        if target.exists():
            _retire(earlier, target, unused_aside(out))
        else:
            earlier.rename(target)
    for draft in out.glob(".partial-*"):
        shutil.rmtree(draft, ignore_errors=True)
    for partial in chain(out.glob(".*.partial"), out.glob(f"{files.CACHE}/.*.partial")):
        partial.unlink(missing_ok=True)


def stored_result(folder: Path) -> Result | None:
    try:
        return read_result(folder)
    except UnreadableError:
        return None


def result_of_labels(labels: Path) -> Result | None:
    return stored_result(labels.parent) if labels.name == files.LABELS else None


def changed_files(folder: Path, result: Result) -> list[str]:
    """Those of the result that are gone, or no longer as HippoAD wrote them."""
    return [
        name
        for name, digest in result.files.items()
        if not (folder / name).is_file() or files.digest(folder / name) != digest
    ]


def is_edited(labels: Path, result: Result) -> bool:
    """Whether this label map differs from the one that HippoAD wrote for the result."""
    return files.LABELS in result.files and files.digest(labels) != result.files[files.LABELS]


def is_corrected(labels: Path, result: Result) -> bool:
    """Whether it holds someone's correction, which need not have been measured yet."""
    return labels.is_file() and (result.segmentation.get("corrected") or is_edited(labels, result))


def _retire(earlier: Path, target: Path, aside: Path) -> None:
    """The files that a user added stay with their scan."""
    old, new = read_result(earlier), read_result(target)
    added = [path.name for path in earlier.iterdir() if path.name not in (files.RESULT, *old.files)]
    if old.keys.get("scan") == new.keys.get("scan"):
        for name in added:
            if not (target / name).exists():
                (earlier / name).rename(target / name)
    users = [name for name in (*added, *changed_files(earlier, old)) if (earlier / name).exists()]
    contained = new.status == "ok" and old.keys.items() <= new.keys.items()
    if users or (old.status == "ok" and not contained):
        set_result_aside(earlier, aside, target.name)
    else:
        shutil.rmtree(earlier.rename(earlier.with_name(earlier.name.replace("earlier", "partial"))))
