"""The people in an output folder of `hippoad change`, and their yearly changes, to be compared."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from HippoADLib.cohort.cohort import Cohort, LeftOut, Member
from HippoADLib.cohort.columns import name_columns
from HippoADLib.cohort.demographics import with_demographics
from HippoADLib.cohort.entry import Entry
from HippoADLib.cohort.outcomes import numbers
from HippoADLib.cohort.selection import Selection
from HippoADLib.cohort.table import Row, Table
from HippoADLib.cohort.variables import value_of
from HippoADLib.errors import HippoADError, reading
from HippoADLib.imaging.image import Array
from HippoADLib.imaging.template import SIDES
from HippoADLib.results import files
from HippoADLib.results.change import CHANGE_MM_PER_YEAR, PARTS, read_changes
from HippoADLib.results.result import Result
from HippoADLib.study.comparison import Observations, Question
from HippoADLib.surfaces.polydata import read_scalars
from HippoADLib.surfaces.template_mesh import load_template_mesh

SENTENCE = (
    "Each person's visits were registered to each other, and the yearly change of each volume, and "
    "of the surface along its normal, was taken from the first visit to the last."
)
_RATES = {
    f"{side.capitalize()} {part or 'hippocampus'}": f"{stem}_percent_per_year"
    for side in SIDES
    for part, stem in (("", side), *((part, f"{side}_{part}") for part in PARTS))
}
# The table has one row for each person, whatever these say of their first visit.
_OF_A_VISIT = ("id", "visit", "date")


def change_folder(path: Path) -> Path | None:
    """If the path is such a folder, or its change.csv."""
    folder = path.parent if path.name == files.CHANGE_TABLE else path
    is_one = (folder / files.CHANGE_TABLE).is_file() and (folder / files.PEOPLE).is_dir()
    return folder if is_one else None


@dataclass(frozen=True, eq=False)
class Changes:
    """`table` has the columns of each person's first visit, and as `id` their folder's name."""

    table: Table
    results: dict[str, Result]

    @classmethod
    def of(cls, folder: Path) -> "Changes":
        results = {result.id: result for result in read_changes(folder)}
        written = [*dict.fromkeys(name for each in results.values() for name in each.columns)]
        named = dict(zip(name_columns(written), written, strict=True))
        headers = {name: text for name, text in named.items() if name not in _OF_A_VISIT}
        rows = [
            Row(
                f"person {each.name}",
                {name: each.columns.get(text, "") for name, text in headers.items()}
                | {name: str(each.person.get(name, "")) for name in ("age", "sex")}
                | {"id": each.id},
            )
            for each in results.values()
        ]
        return cls(Table(folder, headers | {"age": "age", "sex": "sex"}, rows), results)

    def cohort(self, question: Question) -> Cohort:
        table, contrast = self.table, question.contrast
        table.require(*question.covariates)
        members, left_out = [], []
        for row, target in numbers(
            table, Selection(target=contrast.column, groups=contrast.groups)
        ):
            member = self._member(row, target, question.covariates)
            if isinstance(member, str):
                left_out.append(LeftOut(self.results[row["id"]].name, member))
            else:
                members.append(member)
        table.raise_problems()
        if not members:
            cause = f"everyone was left out, the first for this reason: {left_out[0].reason}"
            raise HippoADError(cause, "Check change.csv", table.path)
        return Cohort(
            table.path,
            "regression",
            "",
            table.headers,
            members,
            left_out,
            target=contrast.column,
            grouped=bool(contrast.groups),
        )

    def observed(self, cohort: Cohort) -> Observations:
        """Drawn on the template. A rate does not depend on the head's size."""
        results = [self.results[member.person] for member in cohort.members]
        maps = np.array([[_yearly(path) for path in self._maps(each)] for each in results])
        rates = np.array([[r.measurements.get(n) for n in _RATES.values()] for r in results], float)
        volumes = {n: own for n, own in zip(_RATES, rates.T, strict=True) if np.isfinite(own).all()}
        shapes = np.array([load_template_mesh().fine.vertices] * len(SIDES))
        return Observations(maps, shapes, volumes, rates[:, :0], "mm a year", "% a year")

    def _maps(self, result: Result) -> list[Path]:
        folder = self.table.path / files.PEOPLE / result.id
        return [folder / files.representation_file("change", side) for side in SIDES]

    def _member(
        self, row: Row, target: tuple[float, ...] | str, covariates: Sequence[str]
    ) -> Member | str:
        """Or the reason to leave the person out."""
        result = self.results[row["id"]]
        timed = result.measurements.get("left_percent_per_year") is not None
        if not (timed and all(path.exists() for path in self._maps(result))):
            return "no yearly change of both whole surfaces"
        if isinstance(target, str):
            return target
        values = {}
        for name in covariates:
            if (value := value_of(self.table, row, name)) is None:
                return f"no {name}"
            values[name] = value
        entry = Entry(result.name, Path(result.input), values=values)
        return Member(with_demographics(entry, self.table, row, "table"), result.id, target, {})


def _yearly(path: Path) -> Array:
    with reading(path, KeyError, UnicodeDecodeError):
        return read_scalars(path)[CHANGE_MM_PER_YEAR].astype(float)
