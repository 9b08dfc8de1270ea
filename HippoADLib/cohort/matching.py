"""Finding each row's scan in a folder, by the ID in its path."""

import datetime
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from HippoADLib.cohort import values
from HippoADLib.cohort.folders import find_scans
from HippoADLib.cohort.people import study_person
from HippoADLib.cohort.table import Row, Table
from HippoADLib.cohort.visits import dates_of

# The baseline scan is taken at screening, up to three months before the baseline visit.
MAX_DAYS_FROM_VISIT = 120
_SESSION = re.compile(r"(?:ses-|(?<![a-z\d])(?=m\d\d))([a-z\d]+)")
_BASELINE = re.compile(r"m0+|bl|sc|baseline|0*[01]")
_DAY = re.compile(r"(?<!\d)(?:19|20)\d\d-[01]\d-[0-3]\d")


def match_images(table: Table, rows: Sequence[Row], folder: Path) -> dict[Row, Path | str]:
    """Each row's scan, or why it has none."""
    owners = {_key(row["id"]): row["id"] for row in table.rows}
    if table.source in ("ADNI", "AIBL"):  # whose files and tables write a person differently
        owners |= {study_person(row["id"]) or "": row["id"] for row in table.rows}
    scans: dict[str, list[Path]] = {}
    for scan in find_scans(folder, deep=True):
        keys = _keys(scan.relative_to(folder), table.source.lower())
        if owner := next((owners[key] for key in keys if key and key in owners), None):
            scans.setdefault(owner.casefold(), []).append(scan)
    days = dates_of(Table(table.path, table.headers, list(rows)), strict=False)
    return {
        row: _of_visit(scans.get(row["id"].casefold(), []), row, days[row], folder) for row in rows
    }


def _key(name: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", name.casefold().removeprefix("sub-")))


def _keys(path: Path, study: str) -> Iterator[str]:
    """What could be an ID: the start of each name in the path, the longest first."""
    for part in path.parts:
        words = _key(part).split("_")
        yield from ("_".join(words[:count]) for count in range(len(words), 0, -1))
        yield study_person(f"{study}_{part}" if part.isdecimal() else part) or ""


def _of_visit(scans: list[Path], row: Row, day: datetime.date | None, top: Path) -> Path | str:
    if not scans:
        return "no scan has this ID in its path"
    texts = {scan: scan.relative_to(top).as_posix().casefold() for scan in scans}
    sessions = {scan: found[1] for scan, text in texts.items() if (found := _SESSION.search(text))}
    days = {scan: when for scan, text in texts.items() if (when := _day_in(text))}
    if sessions:
        named = row["visit"].casefold().removeprefix("ses-")
        scans = [scan for scan, session in sessions.items() if session == named] or [
            scan for scan, session in sessions.items() if _BASELINE.fullmatch(session)
        ]
    elif days:
        wanted = day or min(days.values())
        gaps = {scan: abs((when - wanted).days) for scan, when in days.items()}
        scans = sorted((s for s in gaps if gaps[s] <= MAX_DAYS_FROM_VISIT), key=gaps.__getitem__)
    elif len(scans) > 1:
        scans = [scan for scan in scans if re.search(r"_t1w\.|_mpr-1_", texts[scan])]
        if not scans:
            return "several scans have this ID in their paths, and none is marked as the baseline"
    return scans[0] if scans else "none of this person's scans is from the baseline"


def _day_in(text: str) -> datetime.date | None:
    found = _DAY.search(text)
    try:
        return values.date(found[0], None) if found else None
    except ValueError:
        return None
