"""Naming a scan's result folder, and putting it in place whole."""

import hashlib
import re
import shutil
import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path

from HippoADLib.errors import HippoADError, UnreadableError
from HippoADLib.results import files
from HippoADLib.results.result import Result, read_result

MAX_NAME_BYTES = 100
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def assign_ids(scans: Sequence[tuple[str, str]], out: Path) -> list[str]:
    """A folder name for each (name, input): safe everywhere, and the same on the next run.

    Where scans share a name, or `out` has something else under it, the input's hash is added.
    """
    names = [safe_name(name) for name, _ in scans]
    shared = Counter(name.casefold() for name in names)
    taken, ids = {files.TABLE, files.CONTACT_SHEET, files.SCENES}, []
    for name, (_, source) in zip(names, scans, strict=True):
        tagged = f"{name}-{hashlib.sha256(source.encode(errors='replace')).hexdigest()[:6]}"
        own = (out / name).exists() and _is_free(out / name, source)
        plain = [name] if own or shared[name.casefold()] == 1 else []
        plain = [] if (out / tagged).exists() and not own else plain
        candidates = chain(plain, [tagged], (f"{tagged}-{n}" for n in count(2)))
        ids.append(
            next(c for c in candidates if c.casefold() not in taken and _is_free(out / c, source))
        )
        taken.add(ids[-1].casefold())
    return ids


@contextmanager
def draft_folder(out: Path) -> Iterator[Path]:
    """A hidden folder to write into, which is gone afterwards unless it was published."""
    draft = out / f".partial-{uuid.uuid4().hex[:12]}"
    draft.mkdir(parents=True)
    try:
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def publish(draft: Path, result: Result) -> None:
    """Rename the draft to the result's ID. What a user added to an earlier result is kept."""
    result.files = {path.name: files.digest(path) for path in sorted(draft.iterdir())}
    (draft / files.RESULT).write_bytes(result.to_bytes())
    target = draft.with_name(result.id)
    if not target.exists():
        draft.rename(target)
        return
    theirs = _users_files(target)
    if clash := next((name for name in theirs if (draft / name).exists()), None):
        raise HippoADError(
            "this file was changed after HippoAD wrote it, and would be overwritten",
            "Rename it, or choose another output folder",
            target / clash,
        )
    earlier = target.rename(draft.with_name(draft.name.replace("partial", "earlier")))
    draft.rename(target)
    _retire(earlier, target)


def tidy(out: Path) -> None:
    """Finish or undo what a killed run left half done."""
    for earlier in out.glob(".earlier-*"):
        target = out / Path(read_result(earlier).id).name
        if target.exists():
            _retire(earlier, target)
        else:
            earlier.rename(target)
    for draft in out.glob(".partial-*"):
        shutil.rmtree(draft, ignore_errors=True)
    for partial in chain(out.glob(".*.partial"), out.glob(f"{files.CACHE}/.*.partial")):
        partial.unlink(missing_ok=True)


def whole_result(folder: Path, key: str) -> Result | None:
    """The result that is there, if it answers this very question and has all its files."""
    with suppress(UnreadableError):
        result = read_result(folder)
        if (
            key
            and result.key == key
            and all(
                (folder / name).is_file() and files.digest(folder / name) == digest
                for name, digest in result.files.items()
            )
        ):
            return result
    return None


def _retire(earlier: Path, target: Path) -> None:
    for name in _users_files(earlier):
        (earlier / name).rename(target / name)
    shutil.rmtree(earlier.rename(earlier.with_name(earlier.name.replace("earlier", "partial"))))


def _users_files(folder: Path) -> list[str]:
    written = read_result(folder).files
    return [
        path.name
        for path in folder.iterdir()
        if path.name != files.RESULT
        and not (path.name in written and written[path.name] == files.digest(path))
    ]


def _is_free(folder: Path, source: str) -> bool:
    try:
        return not folder.exists() or read_result(folder).input == source
    except UnreadableError:
        return False


def safe_name(name: str) -> str:
    name = re.sub(r"[^\w.()+ -]", "_", name).encode()[:MAX_NAME_BYTES].decode(errors="ignore")
    name = name.lstrip(".+- ").rstrip(". ") or "scan"
    return f"_{name}" if _WINDOWS_DEVICE.match(name) else name
