"""A BIDS data set's tables: a row for each session, in the order of time."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from HippoADLib.cohort import values
from HippoADLib.cohort.demographics import age_of, is_missing_code, with_demographics
from HippoADLib.cohort.entry import Entry
from HippoADLib.cohort.sessions import in_order, session_month
from HippoADLib.cohort.table import Row, Table, read_table
from HippoADLib.cohort.visits import DAYS_PER_MONTH
from HippoADLib.errors import UnreadableError

PARTICIPANTS = "participants.tsv"
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def with_sessions(participants: Table, strict: bool = True) -> Table:
    """A row for each session, with its participant's cells and its `date`, where one is given.

    Unless `strict`, a table of sessions that cannot be read counts as absent.
    """
    participants.require("id")
    table = replace(participants, headers=dict(participants.headers), rows=[], source="BIDS")
    for row in participants.rows:
        subject = participants.path.parent / row["id"]
        sessions = None if "event" in participants else _sessions(subject, strict)
        if sessions is None or not sessions.rows:
            table.rows.append(row)
            continue
        table.headers = sessions.headers | table.headers
        table.problems |= sessions.problems
        table.rows += _visits(table, row, sessions.rows, subject)
    if any(row["date"] for row in table.rows):
        table.headers.setdefault("date", "acq_time")
    return table


def session_date(subject: Path, session: str) -> str:
    """The day of a session, such as ses-02, in its table of scans; or "" if there is none."""
    file = subject / session / f"{subject.name}_{session}_scans.tsv"
    scans = _read(file)
    days = (_DAY.match(row["acq_time"]) for row in (scans.rows if scans else ()))
    return min((day[0] for day in days if day), default="")


def with_bids_demographics(entries: Sequence[Entry]) -> list[Entry]:
    """Each scan that lies in a BIDS data set gets the age and the sex that it lacks from there."""
    places = [_place(entry) for entry in entries]
    subjects: dict[Path, set[str]] = {}
    for subject, _ in filter(None, places):
        subjects.setdefault(subject.parent, set()).add(subject.name)
    tables = {root: _of_subjects(root, names) for root, names in subjects.items()}
    rows: dict[Path, list[Row]] = {}
    for root, table in tables.items():
        for row in table.rows:
            rows.setdefault(root / row["id"], []).append(row)

    def completed(entry: Entry, subject: Path, session: str) -> Entry:
        own = rows.get(subject, [])
        row = next((row for row in own if row["visit"] == session), None)
        if row is None and own:
            row = _unlisted_session(tables[subject.parent], own, session)
        return with_demographics(entry, tables[subject.parent], row, "BIDS") if row else entry

    found = [completed(e, *place) if place else e for e, place in zip(entries, places, strict=True)]
    for table in tables.values():
        table.raise_problems()
    return found


def _place(entry: Entry) -> tuple[Path, str] | None:
    """The subject's folder and the session's name, if the entry lacks what they might give."""
    if entry.age is not None and entry.sex:
        return None
    folders = Path(entry.source).parents
    subject = next((folder for folder in folders if folder.name.startswith("sub-")), None)
    if subject is None:
        return None
    below = Path(entry.source).relative_to(subject).parts[0]
    return subject, below if below.startswith("ses-") else ""


def _of_subjects(root: Path, names: set[str]) -> Table:
    """Scans need no table, so a subject whom the participants lack may still have sessions."""
    table = _read(root / PARTICIPANTS) or Table(root / PARTICIPANTS, {}, [])
    listed = {f"sub-{row['id'].removeprefix('sub-')}": row for row in table.rows}
    rows = [listed.get(name, Row(name, {})).with_cells(id=name) for name in sorted(names)]
    headers = {name: text for name, text in table.headers.items() if name != "event"}
    subjects = Table(table.path, {"id": "participant_id"} | headers, rows)
    return with_sessions(subjects, strict=False).unchecked()


def _unlisted_session(table: Table, rows: Sequence[Row], session: str) -> Row:
    """The first row, as old as the person is at a session whose name gives the month."""
    months = (session_month(session) or 0) - (session_month(rows[0]["visit"]) or 0)
    return _aged(table, rows[0], months)


def _visits(table: Table, participant: Row, sessions: Sequence[Row], subject: Path) -> list[Row]:
    """Where nothing gives their order, they are marked `unordered`."""
    dated = []
    for row in sessions:
        day = _DAY.match(row["acq_time"])
        date = row["date"] if _given(row["date"], participant) else ""
        date = date or (day[0] if day else session_date(subject, row["visit"]))
        dated.append(row.with_cells(date=date))
    order = in_order([row["visit"] for row in dated], [row["date"] for row in dated])
    visits = dated if order is None else [dated[index] for index in order]
    found: list[Row] = []
    baseline = next((v for v in visits if session_month(v["visit"]) == 0), visits[0])
    for visit in visits:
        inherited = _aged(table, participant, _months_between(baseline, visit))
        if visit is not baseline:  # the participant's own diagnosis says nothing of a later session
            inherited = inherited.with_cells(diagnosis="", cdr="", date="")
        filled = {name: cell for name, cell in visit.cells.items() if _given(cell, participant)}
        own = {"id": participant["id"], "unordered": "yes" if order is None else ""}
        found.append(Row(visit.place, {**inherited.cells, **filled, **own}))
    return found


def _months_between(first: Row, later: Row) -> float:
    days = [values.iso_date(row["date"]) for row in (first, later)]
    if days[0] and days[1]:
        return (days[1] - days[0]).days / DAYS_PER_MONTH
    return (session_month(later["visit"]) or 0) - (session_month(first["visit"]) or 0)


def _aged(table: Table, row: Row, months: float) -> Row:
    """A participant's age is that at the first session."""
    age = age_of(table.unchecked(), row) if months else None
    return row if age is None else row.with_cells(age=f"{age + months / 12:.2f}")


def _given(cell: str, participant: Row) -> bool:
    return not values.is_missing(cell) and not is_missing_code(cell, participant["id"])


def _sessions(subject: Path, strict: bool) -> Table | None:
    file = subject / f"{subject.name}_sessions.tsv"
    if strict and os.path.isfile(file):  # noqa: PTH113
        return read_table(file, f" of {file.name}")
    return _read(file)


def _read(file: Path) -> Table | None:
    """A table that only adds to what is known, and that may be absent or empty."""
    try:
        return read_table(file, f" of {file.name}")
    except UnreadableError:
        return None
