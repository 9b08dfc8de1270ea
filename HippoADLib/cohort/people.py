"""Telling that two IDs are one person, as they are written in tables and in paths."""

import re

# Each study's ways to write its person's number.
_STUDIES = {
    "adni": re.compile(r"(?<!\d)\d{3}_?s_?(\d{4,5})(?!\d)|^(?:sub-)?adni[_-]?(\d+)(?![\ds]|_s)"),
    "aibl": re.compile(r"aibl[_-]?(\d+)"),
    "oas1": re.compile(r"oas1_?(\d{4})|sub-oasis1(\d{4})"),
    "oas2": re.compile(r"oas2_?(\d{4})|sub-oas2(\d{4})"),
}
_BIDS = re.compile(r"sub-[a-z\d]+(?=_|$)")
_VISIT = re.compile(r"_(mr\d+|ses-.*)$")


def study_person(text: str) -> str | None:
    """`adni-295` for 002_S_0295, sub-ADNI002S0295 and ADNI_295 alike."""
    for study, pattern in _STUDIES.items():
        if found := pattern.search(text.casefold()):
            return f"{study}-{int(found[found.lastindex or 1])}"
    return None


def person_of(name: str) -> str:
    """The ID without what only names a visit, such as _MR2 or _ses-M012."""
    bids = _BIDS.match(name.casefold())
    return study_person(name) or (bids[0] if bids else _VISIT.sub("", name.casefold()))
