"""What the name of a visit or a session says about when it was."""

import re
from collections.abc import Sequence
from contextlib import suppress

from HippoADLib.cohort import values

FIRST_SESSION = re.compile(r"sc|screening|pre|test|init|(v|visit|t|tp|mr|wave)?0*[01]")
LATER_SESSION = re.compile(r"post|retest|fu|follow_?up")


def session_month(name: str) -> float | None:
    """Of bl, m12, ses-M012 or 12; None of a name that gives no month."""
    with suppress(ValueError):
        return values.visit_month(name)
    return None


def in_order(names: Sequence[str], dates: Sequence[str]) -> list[int] | None:
    """The indices of a person's sessions from first to last, or None if the first is unknown.

    `dates` are blank or such as 2024-01-31. They outrank names, of which only some have an order.
    """
    indices = range(len(names))
    days = [values.iso_date(date) for date in dates]
    codes = [name.casefold().removeprefix("ses-") for name in names]
    numbers = [[int(number) for number in re.findall(r"\d+", code)] for code in codes]
    if all(days):
        return sorted(indices, key=lambda i: (days[i], numbers[i]))
    if len({re.sub(r"\d+", "#", code) for code in codes}) == 1:
        return sorted(indices, key=numbers.__getitem__)
    months = [session_month(f"ses-{code}") for code in codes]
    first = [i for i in indices if months[i] == 0]
    first = first or [i for i in indices if FIRST_SESSION.fullmatch(codes[i])]
    first = first or [i for i in indices if not LATER_SESSION.match(codes[i])]
    if len(first) != 1:
        return None
    return sorted(indices, key=lambda i: (i != first[0], months[i] is None, months[i], numbers[i]))
