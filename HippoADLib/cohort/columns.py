"""What people call the columns that HippoAD reads."""

import re
from collections import Counter

ALIASES = {
    "id": tuple(
        person + ending
        for person in ("subject", "subj", "participant", "patient")
        for ending in ("_id", "id", "")
    ),
    "image": ("image_path", "scan", "t1", "t1w", "path", "file", "filename", "input"),
    "segmentation": (),
    "aligned": (),
    "axes": (),
    "series": (),
    "person": (),
    "diagnosis": ("dx", "group"),
    "time": ("time_months", "time_in_months"),
    "time_years": ("time_in_years",),
    "time_days": ("time_in_days",),
    "event": ("converted",),
    "visit": ("session_id", "session", "month", "months"),
    "date": ("visit_date", "exam_date", "examdate"),
    "age": ("age_years", "age_bl"),
    "sex": ("gender", "m_f", "ptgender"),
    "education": ("educ", "pteducat", "education_years", "education_level"),
}
UNITS = {
    "age": "years",
    "time": "months",
    "time_years": "years",
    "time_days": "days",
    "mr_delay": "days",
    "days_to_visit": "days",
}
_EXPORTED = ("rid", "ptid", "viscode", "viscode2", "cdr", "oasisid", "cdrtot", "acq_time")
_KNOWN = {*ALIASES, *(alias for aliases in ALIASES.values() for alias in aliases), *_EXPORTED}


def key_of(header: str) -> str:
    """`Time (years)` is `time_years`."""
    return re.sub(r"[\W_]+", "_", header.casefold()).strip("_")


def standard_name(header: str) -> str:
    key = key_of(header)
    return next((name for name, aliases in ALIASES.items() if key in aliases), key)


def known_count(cells: list[str]) -> int:
    return len(_KNOWN.intersection(map(key_of, cells)))


def numbered(names: list[str]) -> list[str]:
    """A second column called notes becomes `notes (2)`."""
    seen: Counter[str] = Counter()
    found = []
    for name in names:
        seen[name] += 1
        found.append(f"{name} ({seen[name]})" if name and seen[name] > 1 else name)
    return found


def name_columns(headers: list[str]) -> list[str]:
    """Each column's name here. An alias counts only where no better name is in the table."""
    keys = [key_of(header) for header in headers]
    renamed = {
        next((alias for alias in aliases if alias in keys), name): name
        for name, aliases in ALIASES.items()
        if name not in keys
    }
    if "event" in keys and not any(key.startswith("time") for key in keys):
        renamed |= {"month": "time", "months": "time"}
    named = any(key in ("id", *ALIASES["id"]) for key in keys)
    if not named and not {"viscode", "viscode2"} & set(keys):
        renamed[next((key for key in ("oasisid", "ptid") if key in keys), "rid")] = "id"
    return [renamed.get(key, key) for key in keys]
