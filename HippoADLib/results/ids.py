"""Naming a scan's result folder."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain, count
from pathlib import Path

from HippoADLib.errors import UnreadableError
from HippoADLib.results import files
from HippoADLib.results.result import read_result

MAX_NAME_BYTES = 100
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def assign_ids(
    scans: Sequence[tuple[str, str]],
    out: Path,
    failed: Mapping[str, str] | None = None,
    moved: Mapping[tuple[str, str], str] | None = None,
) -> list[str]:
    """A folder name for each (name, input): safe everywhere, and the same on the next run.

    Where scans share a name, or `out` has something else under it, the input's hash is added.
    `failed` are the inputs that have a row and no folder, by ID. `moved` scans keep their IDs.
    """
    names = [safe_name(name) for name, _ in scans]
    shared = Counter(name.casefold() for name in names)
    taken, ids = {files.TABLE, files.CONTACT_SHEET, files.SCENES}, []
    sources = {source for _, source in scans}
    for scan_id, source in (failed or {}).items():
        if source not in sources and os.path.exists(source):  # noqa: PTH110
            taken.add(scan_id.casefold())
    for name, (given, source) in zip(names, scans, strict=True):
        tagged = f"{name}-{hashlib.sha256(source.encode(errors='replace')).hexdigest()[:6]}"
        own = (out / name).exists() and _is_free(out / name, source)
        plain = [name] if own or shared[name.casefold()] == 1 else []
        plain = [] if (out / tagged).exists() and not own else plain
        candidates = chain(plain, [tagged], (f"{tagged}-{n}" for n in count(2)))
        kept = [moved[given, source]] if moved and (given, source) in moved else []
        free = chain(kept, (c for c in candidates if _is_free(out / c, source)))
        ids.append(next(c for c in free if c.casefold() not in taken))
        taken.add(ids[-1].casefold())
    return ids


def _is_free(folder: Path, source: str) -> bool:
    try:
        return not folder.exists() or read_result(folder).input == source
    except UnreadableError:
        return False


def safe_name(name: str) -> str:
    name = re.sub(r"[^\w.()+ -]", "_", name).encode()[:MAX_NAME_BYTES].decode(errors="ignore")
    name = name.lstrip(".+- ").rstrip(". ") or "scan"
    return f"_{name}" if _WINDOWS_DEVICE.match(name) else name
