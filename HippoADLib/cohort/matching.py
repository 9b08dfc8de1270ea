"""Finding each row's scan in a folder, by the ID in its path."""

import datetime
import re
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path

from HippoADLib.cohort.examinations import preference
from HippoADLib.cohort.folders import find_scans, name_of
from HippoADLib.cohort.people import study_person
from HippoADLib.cohort.scan_visits import day_of, first_session, session_of
from HippoADLib.cohort.sessions import session_month
from HippoADLib.cohort.table import Row, Table
from HippoADLib.cohort.visits import dates_of
from HippoADLib.imaging.contrasts import is_enhanced_bids

# The baseline scan is taken at screening, up to three months before the baseline visit.
MAX_DAYS_FROM_VISIT = 120
_NOT_T1 = re.compile(
    r"(?<![a-z\d])(flair|t2w?|t2star|pdw?|pet|fdg|av45|pib|dwi|dti|swi|bold|fmri|asl|ct|"
    r"locali[sz]er|scout|survey|calibration|field_?map(ping)?|(?<!pre.)(?<!no.)(post)?(gad|gd))"
    r"(?![a-z\d])"
)
_EXAMINATION = re.compile(r"_mr_?(d?\d+)(?!\d)")
_NO_DATE = "the date of the visit is unknown, so no dated scan can be given to it"


def match_images(table: Table, rows: Sequence[Row], folder: Path) -> dict[Row, Path | str]:
    """Each row's scan, or why it has none."""
    scans = scans_by_id(table, folder)
    days = dates_of(table, strict=False)
    return {
        row: _of_visit(scans.get(row["id"].casefold(), []), table, row, days[row], folder)
        for row in rows
    }


def scans_by_id(table: Table, folder: Path) -> dict[str, list[Path]]:
    """The T1 scans of each of the table's IDs, which are in small letters."""
    owners = {_key(row["id"]): row["id"].casefold() for row in table.rows}
    people = {study_person(name): name for name in reversed(owners.values())}
    scans: dict[str, list[Path]] = {}
    for scan in find_scans(folder, deep=True):
        parts = (*scan.relative_to(folder).parts[:-1], name_of(scan))
        if not (owner := _owner(parts, owners, people, table.source)):
            continue
        text = _text(scan, folder)
        # As in OAS1_0001_MR2, an ID may name one examination of its person.
        numbers = {found[1] for each in (owner, text) if (found := _EXAMINATION.search(each))}
        enhanced_bids = is_enhanced_bids(scan.name)  # which is refused with its cause
        if len(numbers) < 2 and (enhanced_bids or not _NOT_T1.search(text.replace(owner, ""))):
            scans.setdefault(owner, []).append(scan)
    return scans


def _text(scan: Path, top: Path) -> str:
    return scan.relative_to(top).as_posix().casefold()


def _key(name: str) -> str:
    name = unicodedata.normalize("NFC", name).casefold()
    return "_".join(re.findall(r"(?:\d\.\d|[^\W_])+", name.removeprefix("sub-")))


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


def _of_visit(
    scans: list[Path], table: Table, row: Row, day: datetime.date | None, top: Path
) -> Path | str:
    if not scans:
        return "no scan has this ID in its path"
    name = row["id"].casefold()
    texts = {scan: _text(scan, top).replace(f"{name}_", "_") for scan in scans}
    scans = sorted(scans, key=lambda s: (is_enhanced_bids(s.name), preference(texts[s])))
    numbered = re.compile(rf"(?<![a-z\d])i{re.escape(row['image_number'])}(?!\d)")
    if row["image_number"] and (own := [scan for scan in scans if numbered.search(texts[scan])]):
        return own[0]

    sessions = {s: session for s in scans if (session := session_of(texts[s])) not in ("", name)}
    days = {scan: when for scan in scans if (when := day_of(scan, texts[scan]))}
    later = bool(session_month(row["visit"]))
    if sessions:
        scans = _of_session(sessions, row["visit"].casefold().removeprefix("ses-"))
    elif days and not day and (table.source == "AIBL" or "date" in table):
        return _NO_DATE
    elif days and (day or not later):
        wanted = day or min(days.values())
        gaps = {scan: abs((when - wanted).days) for scan, when in days.items()}
        near = [scan for scan in gaps if gaps[scan] <= MAX_DAYS_FROM_VISIT]
        scans = sorted(near, key=lambda scan: (preference(texts[scan])[0], gaps[scan]))
    elif later and not _EXAMINATION.search(name):
        scans = []
    elif len(scans) > 1:
        scans = [scan for scan in scans if re.search(r"_t1w\.|mpr-1[_.]", texts[scan])]
        if not scans:
            return "several scans have this ID in their paths, and none is marked as the baseline"
    if not scans:
        return f"none of this person's scans is from {'this visit' if later else 'the baseline'}"
    return scans[0]


def _of_session(sessions: Mapping[Path, str], visit: str) -> list[Path]:
    month = session_month(visit) if visit else 0.0
    same = [
        scan
        for scan, name in sessions.items()
        if name == visit or (month is not None and session_month(f"ses-{name}") == month)
    ]
    if same or month != 0:
        return same
    first = first_session(sessions)
    return [scan for scan, name in sessions.items() if name == first]
