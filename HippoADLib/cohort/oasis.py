"""The tables of OASIS-1, -2 and -3, in which a dementia rating (CDR) above 0 is dementia."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from HippoADLib.cohort import values
from HippoADLib.cohort.converting import coded_sex, converted, tables_beside
from HippoADLib.cohort.demographics import age_column
from HippoADLib.cohort.matching import scans_by_id
from HippoADLib.cohort.people import study_person
from HippoADLib.cohort.scan_visits import days_of
from HippoADLib.cohort.table import Row, Table
from HippoADLib.cohort.visits import DAYS_PER_MONTH

# OASIS-3 rates people once a year, on other days than it scans them.
MAX_DAYS_FROM_RATING = 183
RATINGS = ("cdr", "cdrtot", "cdr_global")
# The columns that name a visit of OASIS-3, as in OAS30001_UDSb4_d0339.
_LABELS = ("oasis_session_label", "adrc_adrcclinicaldata_id", "visit")


def is_rated(table: Table) -> bool:
    """OASIS-2's own `Group` is the person's over all visits, so the rating comes before it."""
    diagnosed = "diagnosis" in table and "mr_delay" not in table
    rated = any(column in table for column in RATINGS)
    return rated and not diagnosed and any(_study(row).startswith("oas") for row in table.rows)


def from_ratings(table: Table) -> Table:
    rating = next(column for column in RATINGS if column in table)
    people = {row["id"]: row for other in _demographics(table) for row in other.rows}

    def cells(row: Row) -> dict[str, str]:
        score = table.read(row, rating, table.numbers(rating))
        found = {"diagnosis": "" if score is None else "dementia" if score > 0 else "control"}
        if "mr_delay" in table:
            days = table.read(row, "mr_delay", table.numbers("mr_delay"), needed=True) or 0
            return found | {"id": row["mri_id"] or row["id"], "visit": _months(days)}
        if _study(row) == "oas3":
            return found | _of_oasis_3(table, row, people.get(row["id"], row))
        return found

    origins = {"diagnosis": rating} | ({"visit": "mr_delay"} if "mr_delay" in table else {})
    return converted(table, "OASIS", origins, cells)


def from_first_scan(table: Table, folder: Path) -> Table:
    """OASIS-3's visits, counted from the rating that is nearest to each person's first rated scan.

    Any other table stays as it is.
    """
    if "days" not in table or "image" in table or table.source != "OASIS":
        return table
    scans = scans_by_id(table, folder)
    people: dict[str, list[Row]] = {}
    for row in table.rows:
        people.setdefault(row["id"].casefold(), []).append(row)
    rows = [
        row for name, own in people.items() for row in _since_scan(own, scans.get(name, []), folder)
    ]
    return replace(table, headers=table.headers | {"image": "image"}, rows=rows)


def _since_scan(rows: Sequence[Row], scans: Sequence[Path], top: Path) -> list[Row]:
    rated = {row: float(row["days"]) for row in rows if row["days"] and row["diagnosis"]}
    paths = [scan.relative_to(top) for scan in scans]
    dated = [(day, path) for path in paths if (day := days_of(path.as_posix())) is not None]
    start, image = min(rated.values(), default=0), ""
    for day, path in sorted(dated, key=lambda each: (each[0], "T1w" not in each[1].name)):
        gaps = {days: abs(days - day) for days in rated.values()}
        if gaps and min(gaps.values()) <= MAX_DAYS_FROM_RATING:
            start, image = min(gaps, key=gaps.__getitem__), str(top.absolute() / path)
            break
    return [
        row.with_cells(visit=_months(days - start), image=image if days == start else "")
        for row, days in rated.items()
        if days >= start
    ] or list(rows[:1])


def _of_oasis_3(table: Table, row: Row, person: Row) -> dict[str, str]:
    days = next((d for label in _LABELS if (d := days_of(row[label])) is not None), None)
    if days is None:
        days = table.read(row, "days_to_visit", table.numbers("days_to_visit"))
    age = row[age_column(table)]
    at_entry = table.unchecked().read(
        row if row["ageatentry"] else person, "ageatentry", values.age
    )
    if values.is_missing(age) and at_entry and days is not None:
        age = f"{at_entry + days / 365.25:.2f}"
    found = {
        "age": age,
        "sex": coded_sex(row["sex"] or person["sex"]),
        "education": row["education"] or person["education"],
    }
    if days is None or days_of(row["id"]) is not None:  # a row for each scan needs no matching
        return found
    return found | {"days": f"{days:.0f}", "visit": _months(days)}


def _demographics(table: Table) -> list[Table]:
    is_third = any(_study(row) == "oas3" for row in table.rows[:1])
    return list(tables_beside(table, "demographics")) if is_third else []


def _study(row: Row) -> str:
    return (study_person(row["id"]) or "").partition("-")[0]


def _months(days: float) -> str:
    return f"{days / DAYS_PER_MONTH:.2f}"
