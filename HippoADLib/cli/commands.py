"""Each command's call of its workflow, which it imports only then. True if all was done."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from HippoADLib.cli.printing import TextPrinter
from HippoADLib.results import files, wording
from HippoADLib.workflows.options import Options


def _segment(given: Namespace, options: Options, printer: TextPrinter) -> bool:
    from HippoADLib.workflows.segment import segment

    return printer.summary(segment(given.scans, given.out, options, listener=printer), given.out)


def _extract(given: Namespace, options: Options, printer: TextPrinter) -> bool:
    from HippoADLib.representations.recipe import Recipe
    from HippoADLib.workflows.extract import extract

    recipe = Recipe(scaling=given.scaling, surface=given.surface, seed=given.seed)
    return printer.summary(
        extract(given.scans, given.out, options, recipe, listener=printer), given.out
    )


def _predict(given: Namespace, options: Options, printer: TextPrinter) -> bool:
    from HippoADLib.workflows.predict import predict

    results = predict(
        given.scans,
        given.out,
        options,
        given.model,
        given.any_source,
        given.baseline,
        listener=printer,
    )
    return printer.summary(results, given.out)


def _update(given: Namespace, options: Options, printer: TextPrinter) -> bool:
    from HippoADLib.workflows.update import update

    result = update(given.folder, options, listener=printer)
    return printer.summary([result], given.folder.resolve().parent)


def _change(given: Namespace, options: Options, printer: TextPrinter) -> bool:
    from HippoADLib.cohort.selection import Selection
    from HippoADLib.workflows.change import change

    selection = Selection(given.images, reviews=given.reviews)
    results = change(given.cohort, given.out, options, given.interval, selection, listener=printer)
    return printer.changes(results, given.out)


def _train(given: Namespace, options: Options, printer: TextPrinter) -> bool:
    from HippoADLib.workflows.check import check

    plan = replace(
        _plan(given),
        task=given.task,
        target=given.target,
        from_model=given.from_model,
        surfaces=given.surface,
        augmentations=given.augmentation,
    )
    if given.check:
        return bool(check(given.cohort, plan, options, listener=printer))
    check(given.cohort, plan)  # so that a wrong cell is named before torch is loaded
    from HippoADLib.workflows.train import train

    return printer.study(
        train(given.cohort, given.out, plan, options, given.cache, listener=printer), given.out
    )


def _compare(given: Namespace, options: Options, printer: TextPrinter) -> bool:
    from HippoADLib.workflows.compare import compare

    question = (given.by, given.covariates, given.groups, given.permutations, given.seed)
    study = compare(
        given.cohort,
        given.out,
        *question,
        _selection(given),
        options,
        given.cache,
        listener=printer,
    )
    return printer.study(study, given.out)


def _reproduce(given: Namespace, options: Options, printer: TextPrinter) -> bool:
    from HippoADLib.workflows.reproduce import reproduce

    grid = (_plan(given), given.outlines, given.outside_images)
    study = reproduce(
        given.cohort, given.outside, given.out, *grid, options, given.cache, listener=printer
    )
    return printer.study(study, given.out)


def _evaluate(given: Namespace, options: Options, printer: TextPrinter) -> bool:
    from HippoADLib.workflows.evaluate import evaluate

    return printer.study(evaluate(*_on_cohort(given, options), listener=printer), given.out)


def _explain(given: Namespace, options: Options, printer: TextPrinter) -> bool:
    from HippoADLib.workflows.explain import explain

    return printer.study(
        explain(*_on_cohort(given, options), baseline=given.baseline, listener=printer), given.out
    )


def _norms(given: Namespace, options: Options, printer: TextPrinter) -> bool:
    from HippoADLib.workflows.norms import norms

    study = norms(
        given.cohort, given.out, _selection(given), options, given.cache, listener=printer
    )
    printer.note(f"Use them with --norms {given.out.absolute() / files.NORMS}")
    return printer.study(study, given.out)


def _simulate(given: Namespace, options: Options, printer: TextPrinter) -> bool:
    from HippoADLib.workflows.simulate import simulate

    table = simulate(given.out, given.subjects, given.effect, given.seed, options, listener=printer)
    printer.note(f"{given.subjects} simulated people are in {table}")
    return True


def list_models() -> int:
    from HippoADLib.workflows.models import models

    for model in models():
        print(*wording.model_sentences(model), model["credit"], sep="\n")
    return 0


def _plan(given: Namespace) -> Any:
    from HippoADLib.workflows.plan import Plan

    return Plan(
        representations=given.representation,
        preset=given.preset,
        sides=given.sides,
        covariates=given.covariates,
        networks=given.networks,
        epochs=given.epochs,
        folds=given.folds,
        seed=given.seed,
        selection=_selection(given),
    )


def _selection(given: Namespace) -> Any:
    from HippoADLib.cohort.cohort import Selection

    return Selection(given.images, given.mci or "", given.reviews)


def _on_cohort(given: Namespace, options: Options) -> tuple[Any, Any, Any, Any, Any, Any, Any]:
    selection = _selection(given)
    return given.model, given.cohort, given.out, selection, options, given.cache, given.any_source


COMMANDS: dict[str, Callable[[Namespace, Options, TextPrinter], bool]] = {
    "segment": _segment,
    "extract": _extract,
    "predict": _predict,
    "update": _update,
    "change": _change,
    "train": _train,
    "compare": _compare,
    "reproduce": _reproduce,
    "evaluate": _evaluate,
    "explain": _explain,
    "norms": _norms,
    "simulate": _simulate,
}
