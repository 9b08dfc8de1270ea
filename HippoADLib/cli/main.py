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
from HippoADLib.errors import HippoADError, UsageError
from HippoADLib.execution.process_pool import GARBAGE_THRESHOLD, set_up_logging
from HippoADLib.workflows.options import Options

WRONG_USAGE, INTERRUPTED = 2, 130


def main(words: list[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a scan's name need not fit the code page
    return execute(parse(words))


def execute(arguments: argparse.Namespace) -> int:
    """Status 0 if all is done, 1 if a scan was refused or failed, 2 for wrong usage."""
    if arguments.command == "models":
        return list_models()
    set_up_logging(arguments.verbose)
    printer = JsonPrinter() if arguments.json else TextPrinter()
    try:
        printer.step("Starting", 0.0)
        return 0 if COMMANDS[arguments.command](arguments, _options(arguments), printer) else 1
    except (HippoADError, OSError) as error:
        logging.getLogger(__name__).debug("The command stopped", exc_info=True)
        printer.error(error)
        return WRONG_USAGE if isinstance(error, UsageError) else 1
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


def _options(arguments: argparse.Namespace) -> Options:
    given = {name: value for name, value in vars(arguments).items() if value is not None}
    given["covariates"] = given.get("values", {})
    return Options(
        **{each.name: given[each.name] for each in fields(Options) if each.name in given}
    )
