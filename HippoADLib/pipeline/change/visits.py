"""Choosing the visits of a person that can be compared, and measuring them together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from HippoADLib.catalogue.choices import MAX_INTERVAL_YEARS
from HippoADLib.cohort.clocks import Clocks, best_clock, year_of
from HippoADLib.cohort.entry import Entry
from HippoADLib.cohort.reviews import LEFT_OUT as REJECTED
from HippoADLib.cohort.timelines import Scan
from HippoADLib.errors import HippoADError, RefusalError
from HippoADLib.execution.listener import Progress
from HippoADLib.execution.workers import Call
from HippoADLib.longitudinal.likeness import odd_ones, traits_of
from HippoADLib.longitudinal.measurement import Change, measure_change
from HippoADLib.longitudinal.noise import MAX_MISMATCH
from HippoADLib.pipeline.examination import examine
from HippoADLib.pipeline.failures import explained
from HippoADLib.pipeline.person import with_header
from HippoADLib.representations.subject import Subject


@dataclass(frozen=True, eq=False)
class Visit:
    entry: Entry
    subject: Subject
    clocks: Clocks


@dataclass(frozen=True, eq=False)
class Course:
    """`visits` are in order, `years` after the first by the `clock`.

    Where fewer than two are left, there is no `change`, and `left_out` says why.
    """

    left_out: Sequence[HippoADError]
    visits: Sequence[Visit] = ()
    clock: str = ""
    change: Change | None = None

    @property
    def years(self) -> list[float]:
        return [
            visit.clocks[self.clock] - self.visits[0].clocks[self.clock] for visit in self.visits
        ]


def follow(scans: Sequence[Scan], device: str, progress: Progress, call: Call) -> Course:
    if len(scans) < 2:
        cause = "only one scan was found" if scans else "no scan was found"
        return Course([RefusalError(cause, "Give two visits or more, under one id or person")])
    visits, left_out = _examined(scans, device, progress, call)
    if len(visits) < 2:
        return Course(left_out)

    clock = best_clock([visit.clocks for visit in visits])
    doubt = next((f" ({scan.doubt})" for scan in scans if scan.doubt), "")
    remedy = "Add a column date or months, or give two scans and --interval"
    if clock is None:
        cause = f"nothing tells the interval between the visits{doubt}"
        return Course([*left_out, RefusalError(cause, remedy)])
    undated = (visit.entry.image for visit in visits if clock not in visit.clocks)
    left_out += [RefusalError(f"its date is not known{doubt}", remedy, path) for path in undated]
    visits = sorted((v for v in visits if clock in v.clocks), key=lambda v: v.clocks[clock])

    odd = odd_ones([traits_of(visit.subject) for visit in visits])
    if len(odd) == len(visits):  # no scan is more at fault than another
        return Course([*left_out, *odd.values()])
    left_out += [_about(visits[index].entry, why) for index, why in odd.items()]
    visits = [visit for index, visit in enumerate(visits) if index not in odd]
    progress("Measuring the change", 0.5)
    return _measured(Course(left_out, visits, clock))


def _examined(
    scans: Sequence[Scan], device: str, progress: Progress, call: Call
) -> tuple[list[Visit], list[HippoADError]]:
    visits = []
    left_out: list[HippoADError] = []
    for done, scan in enumerate(scans):
        progress("Outlining the visits", 0.05 + 0.45 * done / len(scans))
        try:
            if scan.rejected:
                raise RefusalError(f"the scan was {REJECTED}", "Take the verdict back to use it")
            subject = examine(scan.entry, device, call=call).accepted()
        except RefusalError as refusal:
            left_out.append(_about(scan.entry, refusal))
            continue
        except Exception as error:  # whatever is wrong with one visit, the others stand
            left_out.append(explained(error, scan.entry))
            continue
        header = subject.dicom
        told = {"DICOM": header.date and year_of(header.date), "age": scan.entry.age}
        clocks = scan.clocks | {name: years for name, years in told.items() if years}
        visits.append(Visit(with_header(scan.entry, header.age, header.sex), subject, clocks))
    return visits, left_out


def _measured(course: Course) -> Course:
    """A visit that will not match the others is left out, and the rest are measured again."""
    visits = course.visits
    if len(visits) < 2:
        return Course(course.left_out)
    try:
        if course.years[-1] > MAX_INTERVAL_YEARS:
            cause = f"the visits lie {course.years[-1]:.0f} years apart"
            raise RefusalError(cause, "Check their dates, and the unit of their times")
        change = measure_change([visit.subject for visit in visits])
    except RefusalError as refusal:
        return Course([*course.left_out, refusal])
    worst = int(np.argmax(change.mismatches))
    if change.mismatches[worst] <= MAX_MISMATCH:
        return replace(course, change=change)
    why = RefusalError(
        "the scans still differ too much once they are aligned",
        "Look for motion, noise or another protocol",
    )
    left_out = [*course.left_out, why if len(visits) == 2 else _about(visits[worst].entry, why)]
    return _measured(Course(left_out, [*visits[:worst], *visits[worst + 1 :]], course.clock))


def _about(entry: Entry, why: RefusalError) -> RefusalError:
    return RefusalError(why.cause, why.remedy, why.file or entry.image)
