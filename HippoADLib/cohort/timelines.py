"""Each person's scans, and all that a table or a path says about when they were taken."""

import datetime
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from HippoADLib.cohort.bids import PARTICIPANTS, with_bids_demographics, with_sessions
from HippoADLib.cohort.clocks import DAYS_PER_YEAR, Clocks, path_clocks, table_clocks
from HippoADLib.cohort.entry import Entry
from HippoADLib.cohort.examinations import preference
from HippoADLib.cohort.exports import read_as_plain
from HippoADLib.cohort.folders import find_scans, name_of
from HippoADLib.cohort.inputs import entry_of, image_of
from HippoADLib.cohort.matching import MAX_DAYS_FROM_VISIT, scans_by_id
from HippoADLib.cohort.people import MAX_VISITS, people_of, study_person
from HippoADLib.cohort.reviews import Reviewed, as_reviewed, reviewed_scans
from HippoADLib.cohort.scan_visits import day_of, session_of
from HippoADLib.cohort.selection import Selection
from HippoADLib.cohort.sessions import session_month
from HippoADLib.cohort.table import Row, Table
from HippoADLib.errors import UnreadableError
from HippoADLib.results.review import COLUMN as REVIEW
from HippoADLib.results.review import is_rejected


@dataclass(frozen=True)
class Scan:
    """`doubt` says why a date that was given could not be read. A review may have `rejected` it."""

    entry: Entry
    clocks: Clocks = field(default_factory=dict)
    doubt: str = ""
    rejected: bool = False


@dataclass(frozen=True)
class Timeline:
    """The scans are in no order yet, since a DICOM header may be the first to tell it."""

    person: str
    scans: Sequence[Scan]


def read_timelines(path: Path, selection: Selection = Selection()) -> list[Timeline]:
    """`path` is a table or a folder."""
    images = selection.images
    if images and not images.is_dir():
        raise UnreadableError("no such folder", "Check the path", images)
    if path.is_dir():
        found = _in_folder(path)
    elif "image" in (table := read_as_plain(path)):
        found = _in_rows(table)
    else:
        table.require("id")
        found = _matched(table, images or table.path.parent)
    if not any(timeline.scans for timeline in found):
        remedy = "Name the scans in a column image, or their folder with --images"
        raise UnreadableError("no scan was found", remedy, path)
    reviewed = reviewed_scans(path / PARTICIPANTS if path.is_dir() else path, selection.reviews)
    return [replace(each, scans=[_as_reviewed(s, reviewed) for s in each.scans]) for each in found]


def _as_reviewed(scan: Scan, reviewed: Reviewed) -> Scan:
    rejected = is_rejected(scan.entry.columns.get(REVIEW, ""))
    entry = None if rejected else as_reviewed(scan.entry, reviewed)
    return replace(scan, entry=entry) if entry else replace(scan, rejected=True)


def _in_rows(table: Table) -> list[Timeline]:
    if "person" not in table:
        table.require("id")
    clocks, doubts = table_clocks(table)
    found = []
    for person, rows in _people(table):
        entries = {r: entry_of(table, r, image_of(table, r), ()) for r in rows if r["image"]}
        completed = with_bids_demographics(list(entries.values()))
        scans = [
            Scan(entry, path_clocks(entry.image, row["image"]) | clocks[row], doubts[row])
            for row, entry in zip(entries, completed, strict=True)
        ]
        found.append(Timeline(person, scans))
    table.raise_problems()
    return found


def _people(table: Table) -> list[tuple[str, list[Row]]]:
    """Where IDs repeat they are people's. Where none does, an ID's ending may name its visit."""
    names = [row["person"] or table.read(row, "id", str, needed=True) or "" for row in table.rows]
    keys = [name.casefold() for name in names]
    if "person" not in table and len(set(keys)) == len(keys):
        keys = people_of(names)
    return [
        (_shared_name([names[index] for index in own]), [table.rows[index] for index in own])
        for own in _indices_by(keys)
    ]


def _matched(table: Table, folder: Path) -> list[Timeline]:
    """The scans are the visits. Each takes its cells from the row of its session or its day."""
    by_id, (clocks, doubts), found = scans_by_id(table, folder), table_clocks(table), []
    for person, rows in _people(table):
        owned = {
            path: [row for row in rows if row["id"].casefold() == name]
            for name in dict.fromkeys(row["id"].casefold() for row in rows)
            for path in by_id.get(name, [])
        }
        scans = []
        for path, text in _one_for_each_visit(owned, folder).items():
            own, candidates = path_clocks(path, text), owned[path]
            row = _row_of(session_of(text), own, {each: clocks[each] for each in candidates})
            if row is None and len(candidates) == 1 and len(rows) > 1:
                row = candidates[0]  # its ID names the visit
            entry = replace(entry_of(table, row or rows[0], path, ()), name=name_of(path, folder))
            if "path date" in own:  # a scan's own day is better than that of its visit
                own["date"] = own["path date"]
            if row:
                scans.append(Scan(entry, clocks[row] | own, doubts[row]))
            else:
                scans.append(Scan(replace(entry, age=None, age_source="") if scans else entry, own))
        found.append(Timeline(person, scans))
    table.raise_problems()
    return found


def _row_of(session: str, own: Clocks, rows: Mapping[Row, Clocks]) -> Row | None:
    for row, clocks in rows.items():
        month = session_month(row["visit"])
        if session and row["visit"].casefold().removeprefix("ses-") == session:
            return row
        if month is not None and month == session_month(f"ses-{session}"):
            return row
        apart = abs(clocks.get("date", 0) - own.get("path date", datetime.MAXYEAR))
        if apart * DAYS_PER_YEAR <= MAX_DAYS_FROM_VISIT:
            return row
    return None


def _in_folder(folder: Path) -> list[Timeline]:
    if subjects := sorted(path.name for path in folder.glob("sub-*") if path.is_dir()):
        if (folder / PARTICIPANTS).is_file():
            table = read_as_plain(folder)
        else:
            table = Table(folder / PARTICIPANTS, {"id": "participant_id"}, [], source="BIDS")
        listed = {row["id"].removeprefix("sub-") for row in table.rows}
        rows = [Row(s, {"id": s}) for s in subjects if s.removeprefix("sub-") not in listed]
        if rows:
            more = with_sessions(Table(table.path, {"id": "participant_id"}, rows))
            table = replace(
                table, headers=more.headers | table.headers, rows=table.rows + more.rows
            )
        return _matched(table, folder)

    paths = find_scans(folder, deep=True)
    parts = [path.relative_to(folder).parts for path in paths]
    # A download from ADNI has its people below a folder of its own.
    names = [
        next(filter(study_person, own), own[0]) if len(own) > 1 else name_of(path)
        for own, path in zip(parts, paths, strict=True)
    ]
    groups = [(_shared_name([names[i] for i in own]), own) for own in _indices_by(people_of(names))]
    if len(groups) == len(paths) <= MAX_VISITS:
        groups = [(folder.absolute().name, list(range(len(paths))))]  # one person's folder
    found = []
    for person, own in groups:
        texts = _one_for_each_visit([paths[index] for index in own], folder)
        entries = with_bids_demographics([Entry(name_of(path, folder), path) for path in texts])
        scans = [Scan(entry, path_clocks(entry.image, texts[entry.image])) for entry in entries]
        found.append(Timeline(person, scans))
    return found


def _one_for_each_visit(paths: Iterable[Path], top: Path) -> dict[Path, str]:
    """The best scan of each session or day, with its path below `top`."""
    texts = {path: path.relative_to(top).as_posix() for path in paths}
    visits: dict[object, Path] = {}
    for path in sorted(texts, key=lambda each: ("_ce-" in each.name, preference(texts[each]))):
        visits.setdefault(session_of(texts[path]) or day_of(path, texts[path]) or path, path)
    return {path: texts[path] for path in sorted(visits.values())}


def _indices_by(keys: Sequence[str]) -> list[list[int]]:
    found: dict[str, list[int]] = {}
    for index, key in enumerate(keys):
        found.setdefault(key, []).append(index)
    return list(found.values())


def _shared_name(names: Sequence[str]) -> str:
    """OAS1_0061, of OAS1_0061_MR1 and OAS1_0061_MR2."""
    start = os.path.commonprefix(list(names))  # noqa: RUF071
    if start.casefold() in map(str.casefold, names) or len({n.casefold() for n in names}) == 1:
        return min(names, key=len)
    return re.sub(r"[\W_]+[^\W_]*$", "", start) or names[0]
