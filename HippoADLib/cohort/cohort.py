"""A cohort table, read and checked whole: who takes part, with which target, and who does not."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from HippoADLib.catalogue.tasks import TASKS
from HippoADLib.cohort import reviews, values
from HippoADLib.cohort.columns import ALIASES, key_of, standard_name
from HippoADLib.cohort.demographics import is_missing_code
from HippoADLib.cohort.entry import Entry
from HippoADLib.cohort.exports import read_as_plain
from HippoADLib.cohort.inputs import entry_of, image_of
from HippoADLib.cohort.matching import match_images
from HippoADLib.cohort.numerals import Parser
from HippoADLib.cohort.oasis import from_first_scan
from HippoADLib.cohort.outcomes import Outcomes, has_visits, read_outcomes
from HippoADLib.cohort.readings import readings, span
from HippoADLib.cohort.table import Row, Table
from HippoADLib.cohort.visits import people_in
from HippoADLib.errors import HippoADError, UnreadableError
from HippoADLib.results.review import COLUMN as REVIEW
from HippoADLib.results.review import is_rejected

MIN_PEOPLE_PER_FOLD = 2
# Columns that hold the answer, and so can be no covariate.
_OUTCOME_COLUMNS = ("diagnosis", "event", "time", "time_years", "time_days")


@dataclass(frozen=True)
class Selection:
    """How a table is read. `images` is searched by ID where it has no `image` column.

    `mci` says what MCI counts as in a diagnosis study: "leave-out", "control" or "dementia".
    `reviews` is a batch's output folder, whose rejections and corrections hold in the study.
    """

    images: Path | None = None
    mci: str = ""
    reviews: Path | None = None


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

    `readings` give the range and the unit of each column, as it was read.
    """

    path: Path
    task: str
    source: str
    columns: Mapping[str, str]
    members: Sequence[Member]
    left_out: Sequence[LeftOut]
    readings: Sequence[str] = ()

    @property
    def sizes(self) -> list[int]:
        """How many people are of class 0 and of class 1, each by their first scan."""
        classes = {member.person: member.target[0] for member in reversed(self.members)}
        return [list(classes.values()).count(value) for value in (0, 1)]

    @property
    def sentence(self) -> str:
        groups = zip(self.sizes, TASKS[self.task].groups, strict=True)
        scans = f", in {len(self.members)} scans" if len(self.members) > sum(self.sizes) else ""
        return f"{sum(self.sizes)} people{scans}: {' and '.join(f'{n} {g}' for n, g in groups)}."

    def check_sizes(self, folds: int) -> None:
        design, needed = TASKS[self.task], MIN_PEOPLE_PER_FOLD * max(folds, 3)
        for value in design.needed:
            if self.sizes[value] < needed:
                raise HippoADError(
                    f"{folds} folds need at least {needed} people, {design.groups[value]}, and "
                    f"there are {self.sizes[value]}",
                    "Add people to the cohort, or lower --folds",
                    self.path,
                )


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
    names = [standard_name(name) for name in covariates]
    table.require(*names, "person" if "person" in table and "image" in table else "id")
    if both := next(
        (n for n in covariates if key_of(n) != standard_name(n) and key_of(n) in table), None
    ):
        cause = f"the table has both {both} and {standard_name(both)}"
        raise HippoADError(cause, f"Give {both} another name", path)
    if answer := next((n for n in names if n in _OUTCOME_COLUMNS or _is_origin(table, n)), None):
        raise HippoADError(f"{answer} is the outcome, and no covariate", "Leave it out", path)
    known = outcome_needed or any(column in table for column in _OUTCOME_COLUMNS)
    outcomes: Outcomes = (
        read_outcomes(table, task, selection.mci) if known else [(r, (1.0,)) for r in table.rows]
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
    used = [name for name in (*ALIASES, *names) if name in table]
    lines = readings(table, list(members), names)
    if "time_months" in TASKS[task].columns and known:
        months = [m.target[TASKS[task].columns.index("time_months")] for m in members.values()]
        lines.append(f"Follow-up: {span([round(month, 1) for month in months], 'months')}")
    columns = {name: table.headers[name] for name in used}
    return Cohort(table.path, task, table.source, columns, [*members.values()], left_out, lines)


def _is_origin(table: Table, column: str) -> bool:
    return table.headers[column] == table.headers.get("diagnosis")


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
