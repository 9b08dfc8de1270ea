"""The people of a cohort whom norms can be made from."""

from dataclasses import replace

from HippoADLib.cohort.cohort import Cohort, LeftOut, Member

ADULT_AGES = (18, 90)


def healthy_controls(cohort: Cohort) -> Cohort:
    """In a table with no diagnoses, everyone counts as healthy."""
    reasons = [(member, _reason_against(member, cohort)) for member in cohort.members]
    left_out = [LeftOut(member.entry.name, reason) for member, reason in reasons if reason]
    members = [member for member, reason in reasons if not reason]
    return replace(cohort, members=members, left_out=[*cohort.left_out, *left_out])


def _reason_against(member: Member, cohort: Cohort) -> str:
    entry, (youngest, oldest) = member.entry, ADULT_AGES
    if "diagnosis" in cohort.columns and member.target[0]:
        return "not a control"
    if entry.age is None or not youngest <= entry.age <= oldest:
        return f"no age from {youngest} to {oldest}"
    return "aligned, so that the head's size is lost" if entry.aligned else ""
