"""`hippoad explain`: a model's mean saliency over a cohort's patients."""

from dataclasses import replace
from pathlib import Path

from HippoADLib.catalogue.representations import SPATIAL
from HippoADLib.cohort.cohort import Cohort, Member, Selection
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
    """Over those with dementia or an event, or with the highest third of a regression's target.

    Over everyone, if the table has no outcome.
    """
    file, baseline = ModelFile.of(model, options.networks), checked("baseline", baseline)
    loaded = file.load()
    if loaded.recipe.representation not in SPATIAL:
        raise HippoADError("a volume has no map", "Name another model", file.path)
    covariates = list(loaded.covariates)
    selection = replace(selection, target=selection.target or loaded.target.get("name", ""))
    listed = cohort_of(cohort, loaded.task, covariates, selection, options, listener, False)
    patients = replace(listed, members=_explained(listed))
    if not patients.members:
        raise HippoADError("the table has no patients", "Name one that has", listed.path)
    names = (*reporting.NAMES, *MAPS)
    with open_workspace(out, names, cache, compute_of(options), listener) as space:
        group = participants(patients, prepare_for(loaded, patients, any_source, space), listener)
        return explain_model(file, group, baseline, space)


def _explained(cohort: Cohort) -> list[Member]:
    """A regression's saliency starts from everyone's mean, so over everyone it would cancel."""
    values = sorted(member.target[0] for member in cohort.members)
    least = values[2 * len(values) // 3] if cohort.target else 1
    return [member for member in cohort.members if member.target[0] >= least]
