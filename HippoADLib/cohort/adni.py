"""The tables of ADNI and AIBL."""

import re
from dataclasses import replace

from HippoADLib.cohort import values
from HippoADLib.cohort.converting import coded_sex, converted, tables_beside, whole
from HippoADLib.cohort.examinations import preference
from HippoADLib.cohort.people import study_person
from HippoADLib.cohort.table import Row, Table
from HippoADLib.cohort.visits import dates_of
from HippoADLib.errors import UnreadableError
from HippoADLib.imaging.contrasts import names_other

_STAGES = {"1": "control", "2": "mci", "3": "dementia"}
# DXCHANGE says from which stage to which.
_CHANGES = dict(zip("179248356", ["control"] * 3 + ["mci"] * 3 + ["dementia"] * 3, strict=True))
_DEMOGRAPHICS = ("sex", "education", "ptdob", "ptdobyy")
# The files that date a visit. The later ones date its scan, and so come first.
_DATED = ("cdr", "mrimeta", "mri3meta")
# The visits of enrolment. People who go on from an earlier phase have init and v06 instead.
_ENROLMENT = re.compile(
    r"(4_)?(sc|scmri|bl)|v0[123]|(?!.*(init|cont)).*(screening|baseline).*", re.IGNORECASE
)


def is_clinical(table: Table) -> bool:
    return "rid" in table and ("viscode" in table or "viscode2" in table)


def from_clinical(table: Table) -> Table:
    """ADNIMERGE, DXSUM or AIBL's pdxconv."""
    merged = table.headers.get("diagnosis", "").casefold() == "dx"
    source = "ADNI" if merged or "viscode2" in table or "ptid" in table else "AIBL"
    visit = "viscode2" if "viscode2" in table else "viscode"
    coded = [name for name in ("diagnosis", "dxcurren", "dxchange") if name in table]
    if not coded:
        raise UnreadableError(
            f"this {source} table has no diagnosis",
            "Name ADNIMERGE, DXSUM or AIBL's pdxconv file",
            table.path,
        )
    people = {} if merged else _demographics(table)
    days = {} if "date" in table else _visit_dates(table, visit)

    def cells(row: Row) -> dict[str, str]:
        rid = whole(row["rid"])
        own = people.get(rid, {}) | _given(row)
        stages = ((_CHANGES if n == "dxchange" else _STAGES).get(whole(row[n])) for n in coded)
        day = own.get("date") or days.get((rid, row[visit]), "")
        return dict.fromkeys(row.cells, "") | own | {
            "id": own.get("ptid") or (rid and f"{source}_{rid}"),
            "visit": row[visit],
            "date": day,
            "diagnosis": next(filter(None, stages), "") or _in_words(own.get("diagnosis", "")),
            "sex": coded_sex(own.get("sex", "")),
            "age": own.get("age") or _years(own.get("ptdobyy") or own.get("ptdob", ""), day),
        }  # fmt: skip

    origins = {"id": "ptid" if "ptid" in table else "rid", "visit": visit, "diagnosis": coded[0]}
    return converted(table, source, origins, cells)


def is_image_search(table: Table) -> bool:
    of_adni = any((study_person(row["id"]) or "").startswith("adni") for row in table.rows[:1])
    grouped = "research_group" in table or table.headers.get("diagnosis", "").casefold() == "group"
    return of_adni and grouped and bool(_first_of(table, "acq_date", "study_date"))


def from_image_search(table: Table) -> Table:
    """A row for each image. Its group is that of enrolment, and says nothing of later visits."""
    group = _first_of(table, "research_group", "diagnosis")
    date = _first_of(table, "acq_date", "study_date")

    def cells(row: Row) -> dict[str, str]:
        enrolled = "visit" not in table or bool(_ENROLMENT.fullmatch(row["visit"]))
        stated = enrolled and row[group].casefold() not in ("patient", "phantom", "volunteer")
        return {
            "visit": "bl" if enrolled else row["visit"],
            "date": row[date],
            "diagnosis": row[group] if stated else "",
            "image_number": (row["image_data_id"] or row["image_id"]).lstrip("Ii"),
        }

    plain = converted(table, "ADNI", {"diagnosis": group, "date": date}, cells)
    days = dates_of(plain, strict=False)

    def rank(row: Row) -> tuple[object, ...]:
        other = names_other(row["description"]) or row["modality"] not in ("", "MRI")
        unnamed, repeat, _ = preference(row["description"])
        number = row["image_number"].zfill(10)
        return other, unnamed, days[row] is None, days[row], repeat, number

    # The first row of a visit stands for it, and is the only one whose image is looked for.
    rows = [
        row.with_cells(image_number="") if rank(row)[0] else row
        for row in sorted(plain.rows, key=rank)
    ]
    return replace(plain, rows=sorted(rows, key=lambda row: row["id"]))


def _first_of(table: Table, *columns: str) -> str:
    return next((column for column in columns if column in table), "")


def _in_words(cell: str) -> str:
    """Older exports say "MCI to Dementia". A number that is no stage says nothing."""
    return "" if whole(cell).isdecimal() else cell.rpartition(" to ")[2]


def _demographics(table: Table) -> dict[str, dict[str, str]]:
    """By RID. What the baseline's row gives comes first."""
    found: dict[str, dict[str, str]] = {}
    for other in tables_beside(table, "ptdemog"):
        for row in sorted(other.rows, key=lambda row: row["viscode"] == "bl"):
            cells = {name: cell for name, cell in _given(row).items() if name in _DEMOGRAPHICS}
            found.setdefault(whole(row["rid"]), {}).update(cells)
    return found


def _visit_dates(table: Table, visit: str) -> dict[tuple[str, str], str]:
    """By RID and visit."""
    return {
        (whole(row["rid"]), row[visit]): day.isoformat()
        for word in _DATED
        for other in tables_beside(table, word)
        for row, day in dates_of(replace(other, source="AIBL"), strict=False).items()
        if day
    }


def _given(row: Row) -> dict[str, str]:
    return {
        name: cell
        for name, cell in row.cells.items()
        if not values.is_missing(cell) and (cell[0] != "-" or whole(cell) not in ("-4", "-1"))
    }


def _years(born: str, day: str) -> str:
    """The exports give only the year of birth."""
    first, last = (re.search(r"\d{4}", text) for text in (born, day))
    return str(int(last[0]) - int(first[0])) if first and last else ""
