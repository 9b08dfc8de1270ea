"""For a user's own code: a cohort as a torch dataset, and a model as a torch module."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from HippoADLib.execution.listener import SILENT, Listener
from HippoADLib.learning.model import ScoringModule
from HippoADLib.learning.model_file import load_model
from HippoADLib.representations.recipe import Recipe
from HippoADLib.study.datasets import CohortDataset
from HippoADLib.study.model_specs import model_specs
from HippoADLib.study.participants import participants
from HippoADLib.study.preparation import prepare
from HippoADLib.study.workspace import open_workspace
from HippoADLib.workflows.check import planned_cohort
from HippoADLib.workflows.inputs import compute_of
from HippoADLib.workflows.options import AnyPath, Options
from HippoADLib.workflows.plan import Plan
from HippoADLib.workflows.validation import checked, validated


def dataset(
    cohort: AnyPath,
    representation: str | Recipe,
    cache: AnyPath,
    plan: Plan = Plan(),
    options: Options = Options(),
    *,
    listener: Listener = SILENT,
) -> CohortDataset:
    """The inputs and targets that `train` would use with this plan, or those of a given recipe."""
    plan = validated(plan)
    if isinstance(representation, Recipe):
        options = replace(options, segmenter=representation.segmenter)
    listed = planned_cohort(cohort, plan, options, listener)
    if isinstance(representation, Recipe):
        recipe = validated(representation)
    else:
        plan = replace(plan, representations=[checked("representation", representation)])
        recipe = model_specs(plan, [m.entry for m in listed.members], listener)[0].recipe
    with open_workspace(cache, (), cache, compute_of(options), listener) as space:
        prepared = prepare(listed.members, [recipe], space).matching([recipe])
        return CohortDataset(participants(listed, prepared.of_commonest_source(), listener))


def open_model(name_or_path: str | Path, networks: Sequence[str] = ()) -> ScoringModule:
    """`networks` are classes of your own, as package.module:Class, that the model may import."""
    return ScoringModule(load_model(name_or_path, networks=checked("networks", networks)))
