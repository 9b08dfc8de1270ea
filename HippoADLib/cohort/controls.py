"""The people of a cohort whom norms can be made from."""

import re
from dataclasses import replace

from HippoADLib.cohort.cohort import Cohort, LeftOut, Member
from HippoADLib.cohort.columns import key_of
from HippoADLib.cohort.entry import Entry
from HippoADLib.cohort.oasis import RATINGS

ADULT_AGES = (18, 90)


def healthy_controls(cohort: Cohort) -> Cohort:
    """In a table with no diagnoses, everyone counts as healthy whom no CDR calls impaired."""
    reasons = [(member, _reason_against(member, cohort)) for member in cohort.members]
    left_out = [LeftOut(member.entry.name, reason) for member, reason in reasons if reason]
    members = [member for member, reason in reasons if not reason]
    return replace(cohort, members=members, left_out=[*cohort.left_out, *left_out])


def _reason_against(member: Member, cohort: Cohort) -> str:
    entry, (youngest, oldest) = member.entry, ADULT_AGES
    if "diagnosis" in cohort.columns and member.target[0]:
        return "not a control"
    if "diagnosis" not in cohort.columns and _is_impaired(entry):
        return "a dementia rating above 0"
    if entry.age is None or not youngest <= entry.age <= oldest:
        return f"no age from {youngest} to {oldest}"
    return "aligned, so that the head's size is lost" if entry.aligned else ""


def _is_impaired(entry: Entry) -> bool:
    cells = (cell for header, cell in entry.columns.items() if key_of(header) in RATINGS)
    return any(re.fullmatch(r"0?[.,]50*|[123]([.,]0+)?", cell) for cell in cells)
