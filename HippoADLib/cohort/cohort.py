"""A cohort table, read and checked whole: who takes part, with which target, and who does not."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from HippoADLib.catalogue.tasks import TASKS
from HippoADLib.cohort import reviews, values
from HippoADLib.cohort.columns import ALIASES, UNITS, key_of, standard_name
from HippoADLib.cohort.demographics import is_missing_code
from HippoADLib.cohort.entry import Entry
from HippoADLib.cohort.exports import read_as_plain
from HippoADLib.cohort.inputs import entry_of, image_of
from HippoADLib.cohort.matching import match_images
from HippoADLib.cohort.numerals import Parser
from HippoADLib.cohort.oasis import from_first_scan
from HippoADLib.cohort.outcomes import Outcomes, has_visits, read_outcomes
from HippoADLib.cohort.readings import readings, span
from HippoADLib.cohort.selection import Selection as Selection
from HippoADLib.cohort.table import Row, Table
from HippoADLib.cohort.variables import Domain, column_named, domain_of
from HippoADLib.cohort.visits import people_in
from HippoADLib.errors import HippoADError, UnreadableError
from HippoADLib.results.review import COLUMN as REVIEW
from HippoADLib.results.review import is_rejected

MIN_PEOPLE_PER_FOLD = 2
# Columns that hold the answer, and so can be no covariate.
_OUTCOME_COLUMNS = ("diagnosis", "event", "time", "time_years", "time_days")


@dataclass(frozen=True)
class Member:
    """`target` is as `outcomes` describes it. `confounders` are those that the table gives."""

    entry: Entry
    person: str
    target: tuple[float, ...]
    confounders: Mapping[str, float]


@dataclass(frozen=True)
class LeftOut:
    """`refused` tells a fault of the scan from a rule of the study."""

    id: str
    reason: str
    refused: bool = False


@dataclass(frozen=True)
class Cohort:
    """`columns` are the headers as they were written, by what they were taken for.

    `readings` give the range and the unit of each column, as it was read. `target` is the
    column that a regression reads, which is `grouped` if it stands for two groups.
    """

    path: Path
    task: str
    source: str
    columns: Mapping[str, str]
    members: Sequence[Member]
    left_out: Sequence[LeftOut]
    readings: Sequence[str] = ()
    target: str = ""
    grouped: bool = False

    @property
    def people(self) -> int:
        return len({member.person for member in self.members})

    @property
    def sizes(self) -> list[int]:
        """How many people are of class 0 and of class 1, each by their first scan."""
        classes = {member.person: member.target[0] for member in reversed(self.members)}
        return [list(classes.values()).count(value) for value in (0, 1)]

    @property
    def sentence(self) -> str:
        scans = f", in {len(self.members)} scans" if len(self.members) > self.people else ""
        if groups := TASKS[self.task].groups:
            sizes = " and ".join(f"{n} {g}" for n, g in zip(self.sizes, groups, strict=True))
            return f"{self.people} people{scans}: {sizes}."
        if not self.target or self.grouped:
            return f"{self.people} people{scans}."
        found = span([member.target[0] for member in self.members], UNITS.get(self.target, ""))
        return f"{self.people} people{scans}: {self.columns[self.target]} from {found}."

    def check_sizes(self, folds: int) -> None:
        design, needed = TASKS[self.task], MIN_PEOPLE_PER_FOLD * max(folds, 3)
        if not design.groups and self.people < 2 * needed:
            cause = f"{folds} folds need at least {2 * needed} people, and there are {self.people}"
            raise HippoADError(cause, "Add people to the cohort, or lower --folds", self.path)
        if not design.groups and len({member.target for member in self.members}) < 2:
            raise HippoADError(f"everyone has the same {self.target}", "Check it", self.path)
        for value in design.needed:
            if self.sizes[value] < needed:
                raise HippoADError(
                    f"{folds} folds need at least {needed} people, {design.groups[value]}, and "
                    f"there are {self.sizes[value]}",
                    "Add people to the cohort, or lower --folds",
                    self.path,
                )


def covariate_domains(members: Sequence[Member], names: Sequence[str]) -> dict[str, Domain]:
    return {name: domain_of(name, [m.entry.values[name] for m in members]) for name in names}


def read_cohort(
    path: Path,
    task: str,
    covariates: Sequence[str] = (),
    selection: Selection = Selection(),
    outcome_needed: bool = True,
) -> Cohort:
    """Unless `outcome_needed`, everyone in a table with no outcome counts as a patient."""
    if selection.images and not selection.images.is_dir():
        raise UnreadableError("no such folder", "Check the path", selection.images)
    table = read_as_plain(path)
    folder = selection.images or table.path.parent
    table = from_first_scan(table, folder)
    if selection.outlines:
        table = _with_outlines(table, selection.outlines)
    names = [standard_name(name) for name in covariates]
    table.require(*names, "person" if "person" in table and "image" in table else "id")
    if both := next(
        (n for n in covariates if key_of(n) != standard_name(n) and key_of(n) in table), None
    ):
        cause = f"the table has both {both} and {standard_name(both)}"
        raise HippoADError(cause, f"Give {both} another name", path)
    answers = _outcome_columns(table, task, selection, outcome_needed)
    if answer := next((name for name in names if name in answers), None):
        raise HippoADError(f"{answer} is the outcome, and no covariate", "Leave it out", path)
    known = outcome_needed or any(column in table for column in answers)
    targets = answers if known and not TASKS[task].groups else []
    outcomes: Outcomes = (
        read_outcomes(table, task, selection) if known else [(r, (1.0,)) for r in table.rows]
    )

    images, people = _images(table, outcomes, folder), people_in(table)
    members, left_out = {}, []
    reviewed = reviews.reviewed_scans(table.path, selection.reviews)
    for row, outcome in outcomes:
        member = _member(table, row, outcome, images.get(row, ""), people[row], names, task)
        if isinstance(member, Member):
            entry = (
                None if is_rejected(row[REVIEW]) else reviews.as_reviewed(member.entry, reviewed)
            )
            member = replace(member, entry=entry) if entry else reviews.LEFT_OUT
        if isinstance(member, str):
            left_out.append(LeftOut(row["id"] or row.place, member))
        else:
            members[row] = member
    table.raise_problems()
    if not members:
        reasons = ", ".join(
            f"{why} ({n})" for why, n in Counter(o.reason for o in left_out).items()
        )
        remedy = "Check the task. Name the scans in a column image, or their folder with --images"
        raise UnreadableError(f"everyone was left out: {reasons}", remedy, path)
    used = [name for name in (*ALIASES, *names, *targets) if name in table]
    lines = readings(table, list(members), [*names, *targets])
    if "time_months" in TASKS[task].columns and known:
        months = [m.target[TASKS[task].columns.index("time_months")] for m in members.values()]
        lines.append(f"Follow-up: {span([round(month, 1) for month in months], 'months')}")
    columns = {name: table.headers[name] for name in used}
    taking_part, target = [*members.values()], "".join(targets)
    return Cohort(
        table.path,
        task,
        table.source,
        columns,
        taking_part,
        left_out,
        lines,
        target,
        bool(selection.groups),
    )


def _outcome_columns(table: Table, task: str, selection: Selection, needed: bool) -> list[str]:
    """For a diagnosis, also the column that it was derived from."""
    if TASKS[task].groups:
        origin = table.headers.get("diagnosis")
        return [*_OUTCOME_COLUMNS, *(n for n, header in table.headers.items() if header == origin)]
    if needed or standard_name(selection.target) in table:
        return [column_named(table, selection.target)]
    return []


def _with_outlines(table: Table, name: str) -> Table:
    column = column_named(table, name)
    rows = [row.with_cells(segmentation=row[column]) for row in table.rows]
    return replace(table, headers=table.headers | {"segmentation": name}, rows=rows)


def _images(table: Table, outcomes: Outcomes, folder: Path) -> Mapping[Row, Path | str]:
    rows = [row for row, outcome in outcomes if not isinstance(outcome, str)]
    if "image" in table:
        unscanned = "no scan at baseline" if table.source or has_visits(table) else ""
        return {r: (not r["image"] and unscanned) or image_of(table, r) for r in rows}
    return match_images(table, rows, folder)


def _member(
    table: Table,
    row: Row,
    outcome: tuple[float, ...] | str,
    image: Path | str,
    person: str,
    names: list[str],
    task: str,
) -> Member | str:
    """Or the reason to leave the row out."""
    if isinstance(outcome, str):
        return outcome
    if isinstance(image, str):
        return image
    entry = entry_of(table, row, image, names)
    for column, file in (("image", entry.image), ("segmentation", entry.segmentation)):
        if file and not os.path.exists(file):  # noqa: PTH110
            table.complain(row, column, f'has "{row[column]}": no such file')
    for name in names:
        if values.is_missing(row[name]) or is_missing_code(row[name], row["id"]):
            if table.source:
                return f"no {name}"
            table.complain(row, name, "is empty")
    return Member(entry, person, outcome, _confounders(table, row, TASKS[task].confounders))


def _confounders(table: Table, row: Row, names: Sequence[str]) -> dict[str, float]:
    """They only balance the folds, so one that is no number, such as "other", counts as missing."""
    parsers: dict[str, list[Parser]] = {
        "age": [values.age],
        "sex": [values.sex, table.numbers("sex")],
    }
    found = {}
    for name in names:
        for parse in parsers.get(name) or [table.numbers(name)]:
            with suppress(ValueError):
                found[name] = parse(row[name])
    return found
