"""The table of a cohort with which a paper begins."""

from collections import Counter
from collections.abc import Callable, Sequence
from statistics import mean, stdev

from HippoADLib.catalogue.tasks import TASKS
from HippoADLib.cohort.cohort import Cohort, Member
from HippoADLib.cohort.variables import Value, category, is_categorical

TITLE = "The cohort: mean (SD; range), or number (share)"
_SEXES = {"F": "female", "M": "male"}
Reader = Callable[[Member], Value | None]


def cohort_table(cohort: Cohort, groups: Sequence[str] = ()) -> list[list[str]]:
    """By each person's first scan. `groups` name the targets 0 and 1, if not the task's do."""
    people = [*{member.person: member for member in reversed(cohort.members)}.values()]
    groups = groups or TASKS[cohort.task].groups
    parts = [[m for m in people if m.target[0] == n] for n in range(len(groups))] + [people]
    rows = [
        ["", *(name[0].upper() + name[1:] for name in groups), "All"],
        ["People", *(str(len(part)) for part in parts)],
    ]
    for label, read in _variables(cohort, bool(groups)).items():
        found = [[value for m in part if (value := read(m)) is not None] for part in parts]
        if is_categorical(found[-1]):
            names = {category(value): value for value in found[-1]}
            rows += [
                [f"{label}: {names[key]}", *(_count(each, key) for each in found)]
                for key in sorted(names)
            ]
        elif found[-1]:
            rows.append([label, *(_spread([float(x) for x in each]) for each in found)])
        if 0 < len(found[-1]) < len(people):
            missing = (str(len(part) - len(each)) for part, each in zip(parts, found, strict=True))
            rows.append([f"{label}: missing", *missing])
    return rows


def _variables(cohort: Cohort, grouped: bool) -> dict[str, Reader]:
    readers: dict[str, Reader] = {
        "Age, years": lambda member: member.entry.age,
        "Sex": lambda member: _SEXES.get(member.entry.sex),
    }
    for name in dict.fromkeys(("education", *cohort.members[0].entry.values)):
        if name not in ("age", "sex"):
            readers[cohort.columns.get(name, name)] = _covariate(name)
    if "time_months" in TASKS[cohort.task].columns:
        readers["Follow-up, months"] = lambda member: member.target[1]
    if not grouped and cohort.target != "age":
        readers[cohort.columns[cohort.target]] = lambda member: member.target[0]
    return readers


def _covariate(name: str) -> Reader:
    return lambda member: member.entry.values.get(name, member.confounders.get(name))


def _count(found: Sequence[Value], key: str) -> str:
    count = Counter(map(category, found))[key]
    return f"{count} ({count / len(found):.0%})" if found else "-"


def _spread(found: Sequence[float]) -> str:
    if len(found) < 2:
        return f"{found[0]:g}" if found else "-"
    decimals = 1 if max(map(abs, found)) >= 10 else 3
    centre, sd, low, high = (f"{f(found):.{decimals}f}" for f in (mean, stdev, min, max))
    return f"{centre} ({sd}; {low} to {high})"
