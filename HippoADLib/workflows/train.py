"""`hippoad train`: from a cohort table to models and their comparison."""

from dataclasses import replace

from HippoADLib.execution.listener import SILENT, Listener
from HippoADLib.learning.tasks import objective_of
from HippoADLib.pipeline.loaded_models import ModelFile
from HippoADLib.results.study import Study
from HippoADLib.study.fine_tuning import StartingModel
from HippoADLib.study.model_specs import model_specs
from HippoADLib.study.participants import participants
from HippoADLib.study.preparation import prepare
from HippoADLib.study.training import train_models
from HippoADLib.study.training_report import file_names, publish_training
from HippoADLib.study.workspace import open_workspace
from HippoADLib.workflows.check import check
from HippoADLib.workflows.inputs import compute_of, with_options
from HippoADLib.workflows.options import AnyPath, Options
from HippoADLib.workflows.plan import Plan
from HippoADLib.workflows.validation import validated


def train(
    cohort: AnyPath,
    out: AnyPath,
    plan: Plan = Plan(),
    options: Options = Options(),
    cache: AnyPath | None = None,
    *,
    listener: Listener = SILENT,
) -> Study:
    """Cross-validate each model on the same folds. Called again, it does only what is left.

    `cache` holds the representations and the checkpoints; by default it is in `out`.
    """
    others = [with_options(entry, options) for entry in plan.pretraining]
    plan = replace(validated(plan), pretraining=others)
    listed = check(cohort, plan, options, listener=listener)
    objective_of(plan.task).require()
    start = None
    if plan.from_model:
        start = StartingModel.of(ModelFile.of(plan.from_model, (*plan.networks, *options.networks)))
    entries = [member.entry for member in listed.members]
    specs = model_specs(plan, entries, listener, start.model if start else None)
    with open_workspace(out, file_names(specs), cache, compute_of(options), listener) as space:
        prepared = prepare(listed.members, [spec.recipe for spec in specs], space)
        prepared = start.admitted(prepared) if start else prepared
        group = participants(listed, prepared.of_commonest_source(), listener)
        training = train_models(specs, plan, group, space, start)
        return publish_training(training, specs, plan, group, space)
