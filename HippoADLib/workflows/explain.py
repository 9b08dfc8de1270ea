"""`hippoad explain`: a model's mean saliency over a cohort's patients."""

from dataclasses import replace
from pathlib import Path

from HippoADLib.catalogue.representations import SPATIAL
from HippoADLib.cohort.cohort import Selection
from HippoADLib.errors import HippoADError
from HippoADLib.execution.listener import SILENT, Listener
from HippoADLib.pipeline.loaded_models import ModelFile
from HippoADLib.results.study import Study
from HippoADLib.study import reporting
from HippoADLib.study.participants import participants
from HippoADLib.study.population_saliency import MAPS, explain_model
from HippoADLib.study.scoring import prepare_for
from HippoADLib.study.workspace import open_workspace
from HippoADLib.workflows.inputs import cohort_of, compute_of
from HippoADLib.workflows.options import AnyPath, Options
from HippoADLib.workflows.validation import checked


def explain(
    model: str | Path,
    cohort: AnyPath,
    out: AnyPath,
    selection: Selection = Selection(),
    options: Options = Options(),
    cache: AnyPath | None = None,
    any_source: bool = False,
    baseline: str = "mean",
    *,
    listener: Listener = SILENT,
) -> Study:
    """Over those with dementia or an event; over everyone, if the table has no outcome."""
    file, baseline = ModelFile.of(model), checked("baseline", baseline)
    loaded = file.load()
    if loaded.recipe.representation not in SPATIAL:
        raise HippoADError("a volume has no map", "Name another model", file.path)
    covariates = list(loaded.covariates)
    listed = cohort_of(cohort, loaded.task, covariates, selection, options, listener, False)
    patients = replace(listed, members=[member for member in listed.members if member.target[0]])
    if not patients.members:
        raise HippoADError("the table has no patients", "Name one that has", listed.path)
    names = (*reporting.NAMES, *MAPS)
    with open_workspace(out, names, cache, compute_of(options), listener) as space:
        group = participants(patients, prepare_for(loaded, patients, any_source, space), listener)
        return explain_model(file, group, baseline, space)
