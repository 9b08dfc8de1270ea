"""The entry point of `hippoad` and `python -m HippoADLib`."""

import argparse
import io
import logging
import sys

from HippoADLib.cli.arguments import parse
from HippoADLib.cli.printing import JsonPrinter, TextPrinter
from HippoADLib.errors import HippoADError
from HippoADLib.results import wording
from HippoADLib.results.result import Result
from HippoADLib.workflows.options import Options

INTERRUPTED = 130


def main(words: list[str] | None = None) -> int:
    """Status 0 if all is done, 1 if a scan was refused or failed, 2 for wrong usage."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a scan's name need not fit the code page
    arguments = parse(words)
    if arguments.command == "models":
        return _list_models()
    _set_up_logging(arguments.verbose)
    printer = JsonPrinter() if arguments.json else TextPrinter()
    options = Options(
        arguments.aligned,
        arguments.segmentation,
        arguments.save_images,
        arguments.jobs,
        printer.step,
        printer.result,
    )
    try:
        printer.step("Starting", 0.0)
        results = _run(arguments, options)
        printer.summary(results, arguments.out)
    except (HippoADError, OSError) as error:
        printer.error(str(error))
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED
    return int(any(result.status != "ok" for result in results))


def _run(arguments: argparse.Namespace, options: Options) -> list[Result]:
    if arguments.command == "segment":
        from HippoADLib.workflows.segment import segment

        return segment(arguments.scans, arguments.out, options)
    if arguments.command == "extract":
        from HippoADLib.representations.recipe import Recipe
        from HippoADLib.workflows.extract import extract

        recipe = Recipe(scaling=arguments.scaling, surface=arguments.surface, seed=arguments.seed)
        return extract(arguments.scans, arguments.out, options, recipe)
    from HippoADLib.workflows.predict import predict

    return predict(arguments.scans, arguments.out, options, arguments.model, arguments.any_source)


def _list_models() -> int:
    from HippoADLib.workflows.models import models

    for model in models():
        print(*wording.model_sentences(model), model["credit"], sep="\n")
    return 0


def _set_up_logging(verbose: bool) -> None:
    if verbose:
        logging.basicConfig()
        logging.getLogger("HippoADLib").setLevel(logging.DEBUG)
    else:  # nibabel logs each fault of a damaged header, beside the one line that names the file
        logging.disable(logging.ERROR)
