"""Telling that two IDs are one person, as they are written in tables and in paths."""

import re
import unicodedata
from collections.abc import Sequence

# Each study's ways to write its person's number.
_STUDIES = {
    "adni": re.compile(r"(?<!\d)\d{3}_?s_?(\d{4,5})(?!\d)|^(?:sub-)?adni[_-]?(\d+)(?![\ds]|_s)"),
    "aibl": re.compile(r"aibl[_-]?(\d+)"),
    "oas1": re.compile(r"oas1_?(\d{4})|sub-oasis1(\d{4})"),
    "oas2": re.compile(r"oas2_?(\d{4})"),
    "oas3": re.compile(r"oas3_?(\d{4})"),
    "oas4": re.compile(r"oas4_?(\d{4})"),
}
_BIDS = re.compile(r"sub-[a-z\d]+(?=_|$)")
# Endings that can only name a visit or a scan.
_WORDS = (
    r"mr\d+|ses-.*|bl|baseline|screening|follow[-_]?up\d*|fu\d*|re(?:test|scan|peat)\d*|"
    r"(?:visit|month|year|timepoint|session|wave|run)[-_ ]?\d+"
)
# Endings that may also number a person, as in AD_M01.
_CODES = (
    r"m(?P<month>\d{1,3})|(?:v|t|tp|y|scan)\d\d?|\d\d?(?:m|mo|y|yr)|d\d{4,5}|sc|pre|post|test|"
    r"(?:19|20)\d\d-?[01]\d-?[0-3]\d"
)
_ENDING = re.compile(rf"(?P<stem>.+?)[-_. ](?:(?P<word>{_WORDS})|{_CODES})(?:_t1w?)?")
# More scans of one stem than this are a site's, not a person's.
MAX_VISITS = 20


def study_person(text: str) -> str | None:
    """`adni-295` for 002_S_0295, sub-ADNI002S0295 and ADNI_295 alike."""
    for study, pattern in _STUDIES.items():
        if found := pattern.search(text.casefold()):
            return f"{study}-{int(found[found.lastindex or 1])}"
    return None


def person_of(name: str) -> str:
    """The ID without what only names a visit, such as _MR2, _bl or _ses-M012."""
    return people_of([name])[0]


def people_of(names: Sequence[str]) -> list[str]:
    """Each ID's person. The other IDs show whether an ending such as _m12 names a visit."""
    plain = [unicodedata.normalize("NFC", name).casefold() for name in names]
    endings = {name: found for name in plain if (found := _ENDING.fullmatch(name))}
    by_stem: dict[str, list[re.Match[str]]] = {}
    for found in endings.values():
        by_stem.setdefault(found["stem"], []).append(found)
    bare = set(plain)
    stems = {stem for stem, own in by_stem.items() if stem in bare or _are_visits(stem, own)}

    def person(name: str) -> str:
        if bids := _BIDS.match(name):
            return study_person(name) or bids[0]
        stem = endings[name]["stem"] if name in endings else name
        return study_person(name) or (stem if stem in stems else name)

    return [person(name) for name in plain]


def _are_visits(stem: str, endings: Sequence[re.Match[str]]) -> bool:
    """Visits fall on quarters of a year, and follow an ID that has a number of its own."""
    months = [int(found["month"]) for found in endings if found["month"]]
    if any(found["word"] for found in endings) or 0 in months:
        return True
    numbered = bool(re.search(r"\d", stem))
    return numbered and len(endings) <= MAX_VISITS and all(month % 3 == 0 for month in months)
