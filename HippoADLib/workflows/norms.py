"""`hippoad norms`: norms from one's own healthy controls."""

from collections.abc import Mapping
from dataclasses import replace

from HippoADLib.catalogue.segmenters import NEWEST_SEGMENTER
from HippoADLib.cohort.cohort import Selection
from HippoADLib.cohort.controls import healthy_controls
from HippoADLib.execution.listener import SILENT, Listener
from HippoADLib.results import files
from HippoADLib.results.study import Study
from HippoADLib.study import reporting
from HippoADLib.study.control_norms import check_count, publish_norms
from HippoADLib.study.morphometry import MORPHOMETRY
from HippoADLib.study.participants import participants
from HippoADLib.study.preparation import prepare
from HippoADLib.study.workspace import open_workspace
from HippoADLib.workflows.inputs import cohort_of, compute_of
from HippoADLib.workflows.options import AnyPath, Options


def norms(
    cohort: AnyPath,
    out: AnyPath,
    selection: Selection = Selection(),
    options: Options = Options(),
    cache: AnyPath | None = None,
    card: Mapping[str, str] | None = None,
    *,
    listener: Listener = SILENT,
) -> Study:
    """Writes `norms.safetensors`, for the option `norms`. Of a table with diagnoses, it takes the
    controls. `card` may hold their `name`, `scanner` and `credit`.
    """
    selection = replace(selection, mci=selection.mci or "leave-out")
    listed = healthy_controls(cohort_of(cohort, "diagnosis", (), selection, options, SILENT, False))
    check_count(len({member.person for member in listed.members}))
    recipe = replace(MORPHOMETRY, segmenter=options.segmenter or NEWEST_SEGMENTER)
    names = (*reporting.NAMES, files.NORMS)
    with open_workspace(out, names, cache, compute_of(options), listener) as space:
        prepared = prepare(listed.members, [recipe], space)
        group = participants(listed, prepared.of_commonest_source(), listener)
        return publish_norms(group, dict(card or {}), space)
