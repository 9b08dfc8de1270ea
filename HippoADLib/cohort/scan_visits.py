"""What a scan's path says about its visit: the session, the day, or the days since enrolment."""

import datetime
import re
from collections.abc import Mapping
from pathlib import Path

from HippoADLib.cohort import values
from HippoADLib.cohort.bids import session_date
from HippoADLib.cohort.sessions import FIRST_SESSION, LATER_SESSION, session_month
from HippoADLib.cohort.visits import DAYS_PER_MONTH
from HippoADLib.cohort.walking import folders_below

_SESSION = re.compile(r"(?<![a-z\d])(?:ses-([a-z\d]+)|(m\d\d+|bl|sc|baseline)(?![a-z\d]))")
_DAYS = re.compile(r"(?:_|ses-)d(\d{4,5})(?!\d)")


def session_of(text: str) -> str:
    """Such as m012 or bl, in small letters; or "" if the text names no session."""
    found = _SESSION.search(text.casefold())
    return found[1] or found[2] if found else ""


def days_of(text: str) -> float | None:
    """Since enrolment: of OAS30001_MR_d0129, or of a session that names its month."""
    if found := _DAYS.search(text.casefold()):
        return float(found[1])
    month = session_month(f"ses-{session_of(text)}")
    return None if month is None else month * DAYS_PER_MONTH


def day_of(scan: Path, text: str) -> datetime.date | None:
    """The date in `text`, the scan's path below the cohort's folder, or in its subfolders."""
    if (day := values.iso_date(text)) or not scan.is_dir():
        return day
    days = (values.iso_date(folder.name) for folder in folders_below(scan))
    return min(filter(None, days), default=None)


def session_day(scan: Path, session: str) -> datetime.date | None:
    """From the session's table of scans in BIDS, or from a name such as ses-20200131."""
    if re.fullmatch(r"(19|20)\d{6}", session):
        return values.iso_date(f"{session[:4]}-{session[4:6]}-{session[6:]}")
    folder = next((f for f in scan.parents if f.name.casefold() == f"ses-{session}"), None)
    return values.iso_date(session_date(folder.parent, folder.name)) if folder else None


def first_session(sessions: Mapping[Path, str]) -> str | None:
    """Which of a person's sessions is the baseline, where none is called so; None if unknown."""
    names = list(dict.fromkeys(sessions.values()))
    if not any(session_month(f"ses-{name}") for name in names):
        days = {name: session_day(scan, name) for scan, name in sessions.items()}
        if all(days.values()) and len(names) > 1:
            return min(names, key=lambda name: (days[name], name))
        if len(names) == 1 and not LATER_SESSION.match(names[0]):
            return names[0]
    return next((name for name in sorted(names) if FIRST_SESSION.fullmatch(name)), None)
