"""Finding each row's scan in a folder, by the ID in its path."""

import datetime
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from HippoADLib.cohort import values
from HippoADLib.cohort.folders import find_scans, name_of
from HippoADLib.cohort.people import study_person
from HippoADLib.cohort.table import Row, Table
from HippoADLib.cohort.visits import dates_of

# The baseline scan is taken at screening, up to three months before the baseline visit.
MAX_DAYS_FROM_VISIT = 120
_SESSION = re.compile(r"(?<![a-z\d])(?:ses-([a-z\d]+)|(m\d\d+|bl|sc|baseline)(?![a-z\d]))")
_FIRST_SESSION = re.compile(r"sc|v?0*[01]")
_DAY = re.compile(r"(?<!\d)(?:19|20)\d\d-[01]\d-[0-3]\d")
_NOT_T1 = re.compile(
    r"(?<![a-z\d])(flair|t2w?|pdw?|pet|fdg|av45|dwi|dti|swi|bold|ct|localizer)(?![a-z\d])"
)


def match_images(table: Table, rows: Sequence[Row], folder: Path) -> dict[Row, Path | str]:
    """Each row's scan, or why it has none."""
    owners = {_key(row["id"]): row["id"].casefold() for row in table.rows}
    people = {study_person(name): name for name in reversed(owners.values())}
    scans: dict[str | None, list[Path]] = {}
    for scan in find_scans(folder, deep=True):
        if not _NOT_T1.search(scan.relative_to(folder).as_posix().casefold()):
            parts = (*scan.relative_to(folder).parts[:-1], name_of(scan))
            scans.setdefault(_owner(parts, owners, people, table.source), []).append(scan)
    days = dates_of(Table(table.path, table.headers, list(rows)), strict=False)
    return {
        row: _of_visit(scans.get(row["id"].casefold(), []), row, days[row], folder) for row in rows
    }


def _key(name: str) -> str:
    return "_".join(re.findall(r"(?:\d\.\d|[^\W_])+", name.casefold().removeprefix("sub-")))


def _owner(
    parts: Sequence[str], owners: Mapping[str, str], people: Mapping[str | None, str], source: str
) -> str | None:
    """Whose the path is. Nobody's, if its folders and its name disagree."""
    found = set()
    for place, part in enumerate(parts, 1):
        words = _key(part).split("_")
        starts = ["_".join(words[:count]) for count in range(len(words), 0, -1)]
        # A folder such as 3_tesla or 2009-12-20 merely starts like a number.
        starts = [s for s in starts if place == len(parts) or s == starts[0] or not s.isdecimal()]
        found |= {owners[start] for start in [s for s in starts if s in owners][:1]}
    named = {study_person(part) for part in parts} - {None}
    if not named and source in ("ADNI", "AIBL"):
        named = {study_person(f"{source}_{part}") for part in parts if part.isdecimal()}
    if named:  # a study's own way of writing a person outranks any other
        found = {name for name in found if study_person(name) in named}
        found = found or {people.get(person, "") for person in named}
    return found.pop() if len(found) == 1 else None


def _of_visit(scans: list[Path], row: Row, day: datetime.date | None, top: Path) -> Path | str:
    if not scans:
        return "no scan has this ID in its path"
    texts = {
        s: s.relative_to(top).as_posix().casefold().replace(row["id"].casefold() + "_", "_")
        for s in scans
    }
    sessions = {
        s: found[1] or found[2] for s, text in texts.items() if (found := _SESSION.search(text))
    }
    sessions = {scan: name for scan, name in sessions.items() if name != row["id"].casefold()}
    days = {scan: when for scan, text in texts.items() if (when := _day_in(text))}
    later = bool(_month(row["visit"]))
    if sessions:
        scans = _of_session(sessions, row["visit"].casefold().removeprefix("ses-"))
    elif days and (day or not later):
        wanted = day or min(days.values())
        gaps = {scan: abs((when - wanted).days) for scan, when in days.items()}
        scans = sorted((s for s in gaps if gaps[s] <= MAX_DAYS_FROM_VISIT), key=gaps.__getitem__)
    elif later:
        scans = []
    elif len(scans) > 1:
        scans = [scan for scan in scans if re.search(r"_t1w\.|_mpr-1_", texts[scan])]
        if not scans:
            return "several scans have this ID in their paths, and none is marked as the baseline"
    return (
        scans[0]
        if scans
        else f"none of this person's scans is from {'this visit' if later else 'the baseline'}"
    )


def _of_session(sessions: Mapping[Path, str], visit: str) -> list[Path]:
    month = _month(visit) if visit else 0.0
    coded = {scan: None if name.isdecimal() else _month(name) for scan, name in sessions.items()}
    same = [
        s
        for s, name in sessions.items()
        if name == visit or (month is not None and coded[s] == month)
    ]
    if same or month != 0:
        return same
    first = [scan for scan, name in sessions.items() if _FIRST_SESSION.fullmatch(name)]
    lone = len(set(sessions.values())) == 1 and not any(coded.values())
    return first or list(sessions) * lone


def _month(visit: str) -> float | None:
    with suppress(ValueError):
        return values.visit_month(visit)
    return None


def _day_in(text: str) -> datetime.date | None:
    with suppress(ValueError):
        return values.date(found[0], None) if (found := _DAY.search(text)) else None
    return None
