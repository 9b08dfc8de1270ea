"""Norms from a cohort's healthy controls, with the card that says who they were."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from HippoADLib import resources
from HippoADLib.catalogue.measurements import columns
from HippoADLib.cohort.controls import ADULT_AGES
from HippoADLib.errors import HippoADError
from HippoADLib.results import files, norm_wording
from HippoADLib.results.study import Study
from HippoADLib.statistics.norm_fitting import Controls, fit_norms, shift_norms
from HippoADLib.statistics.norms import MALE, Norms, terms
from HippoADLib.statistics.norms_file import load_norms, norms_bytes
from HippoADLib.study import reporting
from HippoADLib.study.cards import is_simulated
from HippoADLib.study.morphometry import morphometry
from HippoADLib.study.participants import Participants
from HippoADLib.study.preparation import PreparedScan
from HippoADLib.study.workspace import Workspace

# With 50 controls an SD is known to a tenth. With 5, a mean is known to under half an SD.
MIN_TO_FIT, MIN_TO_SHIFT = 50, 5
# How far the published age curve carries fitted norms past the controls' own ages.
EXTRAPOLATED_YEARS = 10
# A decade with fewer controls than this is named on the card.
THIN_DECADE = 15


def first_scans(group: Participants) -> list[PreparedScan]:
    """One for each person, or a person with many visits would count many times."""
    return [group.scans[index] for index in sorted(np.unique(group.people, return_index=True)[1])]


def controls_of(scans: Sequence[PreparedScan]) -> Controls:
    entries, found = [scan.member.entry for scan in scans], morphometry(scans)
    ages, male = np.array([e.age for e in entries]), np.array([MALE[e.sex] for e in entries])
    return Controls(ages, male, found.measurements, found.shapes)


def check_count(people: int) -> None:
    if people < MIN_TO_SHIFT:
        cause = f"norms need at least {MIN_TO_SHIFT} controls with an age, and there are {people}"
        raise HippoADError(cause, "Add healthy people, with their ages in a column age")


def publish_norms(group: Participants, given_card: dict[str, str], space: Workspace) -> Study:
    """`given_card` may hold a `name`, a `scanner` and a `credit`."""
    scans = first_scans(group)
    check_count(len(scans))
    controls, recipe = controls_of(scans), scans[0].inputs[0].recipe
    card = {
        **{"name": space.folder.name, "scanner": "", "credit": ""},
        **given_card,
        "source": recipe.segmentation_source,
        "segmenter": recipe.segmenter,
        "simulated": is_simulated(group.cohort),
        **_who(controls),
    }
    if len(scans) >= MIN_TO_FIT:
        norms = fit_norms(controls, card | _ages_covered(controls) | {"shifted_from": ""})
    else:
        bundled = load_norms(resources.NORMS)
        inherited = {name: bundled.card[name] for name in ("ages", "thin_ages", "credit")}
        norms = shift_norms(
            bundled, controls, card | inherited | {"shifted_from": bundled.card["name"]}
        )

    sentences = [*norm_wording.norms_sentences(norms.card), *group.notes]
    tables = {
        "A person of average head size: median (5th to 95th percentile)": _table(norms, controls)
    }
    study = Study(f"Norms {card['name']}", sentences, tables, _plots(norms, controls))
    study.left_out = group.left_out()
    return reporting.publish(study, {files.NORMS: norms_bytes(norms)}, space)


def _who(controls: Controls) -> dict[str, Any]:
    return {
        "people": len(controls.ages),
        "men": int(np.sum(controls.male == 1)),
        "women": int(np.sum(controls.male == 0)),
        "controls_ages": [int(controls.ages.min()), int(controls.ages.max())],
    }


def _ages_covered(controls: Controls) -> dict[str, Any]:
    youngest = max(ADULT_AGES[0], int(controls.ages.min()) - EXTRAPOLATED_YEARS)
    oldest = min(ADULT_AGES[1], int(controls.ages.max()) + EXTRAPOLATED_YEARS)
    edges = [youngest, *range(youngest // 10 * 10 + 10, oldest, 10), oldest + 1]
    counts = np.histogram(controls.ages, edges)[0]
    thin = [
        [first, beyond - 1, int(count)]
        for first, beyond, count in zip(edges, edges[1:], counts, strict=False)
        if count < THIN_DECADE * (beyond - first) / 10
    ]
    return {"ages": [youngest, oldest], "thin_ages": thin}


def _table(norms: Norms, controls: Controls) -> list[list[str]]:
    ages = norms.ages(3).round()
    people = terms(ages, 0.5, np.median(controls.measurements["icv_ml"]))
    rows = [["", *(f"At {age:.0f} years" for age in ages)]]
    for column in columns():
        if column.name in norms.measurements:
            scale, shown = column.measurement.norm, column.measurement.shown.format
            centiles = (norms.centile(column.name, scale, p, people) for p in (50, 5, 95))
            cells = (
                f"{shown(m)} ({shown(a)} to {shown(b)})" for m, a, b in zip(*centiles, strict=True)
            )
            rows.append([column.label, *cells])
    return rows


def _plots(norms: Norms, controls: Controls) -> list[dict[str, Any]]:
    ages = norms.ages(25)
    people = terms(ages, 0.5, np.median(controls.measurements["icv_ml"]))
    return [
        {
            "title": column.label,
            "x": "Age",
            "y": "mm³",
            "lines": {
                f"{p}th percentile": [
                    ages.tolist(),
                    norms.centile(column.name, column.measurement.norm, p, people).tolist(),
                ]
                for p in (95, 50, 5)
            },
        }
        for column in columns()
        if column.measurement.headline
    ]
