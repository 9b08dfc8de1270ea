"""`hippoad evaluate`: a finished model on an outside cohort."""

from dataclasses import replace
from pathlib import Path

from HippoADLib.cohort.cohort import Selection
from HippoADLib.errors import HippoADError
from HippoADLib.execution.listener import SILENT, Listener
from HippoADLib.learning.tasks import objective_of
from HippoADLib.pipeline.loaded_models import ModelFile
from HippoADLib.results.study import Study
from HippoADLib.study import reporting
from HippoADLib.study.evaluation import evaluate_model
from HippoADLib.study.known_people import KnownPeople
from HippoADLib.study.participants import participants
from HippoADLib.study.scoring import prepare_for
from HippoADLib.study.workspace import open_workspace
from HippoADLib.workflows.inputs import cohort_of, compute_of
from HippoADLib.workflows.options import AnyPath, Options


def evaluate(
    model: str | Path,
    cohort: AnyPath,
    out: AnyPath,
    selection: Selection = Selection(),
    options: Options = Options(),
    cache: AnyPath | None = None,
    any_source: bool = False,
    *,
    listener: Listener = SILENT,
) -> Study:
    """People whom the model was trained on are refused, by their ID or by their image."""
    file = ModelFile.of(model, options.networks)
    loaded = file.load()
    selection = replace(selection, target=selection.target or loaded.target.get("name", ""))
    listed = cohort_of(cohort, loaded.task, list(loaded.covariates), selection, options, listener)
    objective_of(loaded.task).require()
    known = KnownPeople.of(file.path, loaded.roster)
    if all(map(known.has_id, listed.members)):
        raise HippoADError(
            "the model was trained on everyone in this table",
            "Name an outside cohort; if these are other people with the same IDs, rename them",
            listed.path,
        )
    if not known.ids:
        listener.note("The model is not in its study's folder, which lists its people's IDs.")
    with open_workspace(out, reporting.NAMES, cache, compute_of(options), listener) as space:
        prepared = known.refuse_in(prepare_for(loaded, listed, any_source, space))
        return evaluate_model(file, participants(listed, prepared, listener), space)
