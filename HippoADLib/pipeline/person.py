"""The age and the sex of the person in a scan, and where each was found."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from HippoADLib.cohort.entry import Entry
from HippoADLib.results.result import Result

ENTERED, DICOM = "entered", "DICOM header"


def person_in(entry: Entry) -> dict[str, Any]:
    """As result.json holds it."""
    person: dict[str, Any] = {}
    if entry.age is not None:
        person |= {"age": entry.age, "age_source": entry.age_source}
    if entry.sex:
        person |= {"sex": entry.sex, "sex_source": entry.sex_source}
    return person


def with_header(entry: Entry, age: float | None, sex: str) -> Entry:
    """A DICOM header's age and sex serve where the user gave none."""
    if entry.age is None and age is not None:
        entry = replace(entry, age=age, age_source=DICOM)
    return replace(entry, sex=sex, sex_source=DICOM) if sex and not entry.sex else entry


def with_entered(entry: Entry, covariates: Mapping[str, Any]) -> Entry:
    """What was typed comes after the scan's own row in a table, and before BIDS."""
    if "age" in covariates and entry.age_source != "table":
        entry = replace(entry, age=covariates["age"], age_source=ENTERED)
    if "sex" in covariates and entry.sex_source != "table":
        entry = replace(entry, sex="M" if covariates["sex"] else "F", sex_source=ENTERED)
    return entry


def with_earlier(entry: Entry, earlier: Result) -> Entry:
    """A run that says nothing of the person keeps what an earlier run of that scan was told."""
    if entry.describes_person:
        return entry
    told: dict[str, Any] = {}
    for name in ("age", "sex"):
        source = f"{name}_source"
        if earlier.person.get(source, DICOM) != DICOM:
            told |= {name: earlier.person[name], source: earlier.person[source]}
    return replace(entry, columns=earlier.columns, **told)


def covariates_of(entry: Entry) -> dict[str, float | str]:
    """As a model reads them."""
    known = {} if entry.age is None else {"age": entry.age}
    if entry.sex:
        known["sex"] = float(entry.sex == "M")
    return {**known, **entry.values}
