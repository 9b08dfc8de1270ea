"""The entry point of `hippoad` and `python -m HippoADLib`."""

import argparse
import gc
import io
import logging
import sys
from dataclasses import fields
from typing import NoReturn

from HippoADLib.cli.arguments import parse
from HippoADLib.cli.commands import COMMANDS, list_models
from HippoADLib.cli.printing import JsonPrinter, TextPrinter
from HippoADLib.errors import HippoADError
from HippoADLib.workflows.options import Options
from HippoADLib.workflows.workers import GARBAGE_THRESHOLD

INTERRUPTED = 130


def main(words: list[str] | None = None) -> int:
    """Status 0 if all is done, 1 if a scan was refused or failed, 2 for wrong usage."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a scan's name need not fit the code page
    arguments = parse(words)
    if arguments.command == "models":
        return list_models()
    _set_up_logging(arguments.verbose)
    printer = JsonPrinter() if arguments.json else TextPrinter()
    try:
        printer.step("Starting", 0.0)
        return int(
            not COMMANDS[arguments.command](arguments, _options(arguments, printer), printer)
        )
    except (HippoADError, OSError) as error:
        printer.error(error)
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED


def run() -> NoReturn:
    """`main` as a whole process, without the second that Python spends on torch's objects.

    Collecting garbage during the imports frees nothing, nor does taking them apart at the end.
    """
    gc.set_threshold(GARBAGE_THRESHOLD)
    status = main()
    gc.freeze()
    sys.exit(status)


def _options(arguments: argparse.Namespace, printer: TextPrinter) -> Options:
    given = {name: value for name, value in vars(arguments).items() if value is not None}
    given["covariates"] = given.get("values", {})
    return Options(
        on_step=printer.step,
        on_result=printer.result,
        on_note=printer.note,
        on_epochs=printer.epochs,
        **{each.name: given[each.name] for each in fields(Options) if each.name in given},
    )


def _set_up_logging(verbose: bool) -> None:
    if verbose:
        logging.basicConfig()
        logging.getLogger("HippoADLib").setLevel(logging.DEBUG)
    else:  # nibabel logs each fault of a damaged header, beside the one line that names the file
        logging.disable(logging.ERROR)
