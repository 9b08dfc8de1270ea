"""The command line's words."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from HippoADLib import __version__, resources
from HippoADLib.results.result import RESEARCH_USE


def parse(words: list[str] | None) -> argparse.Namespace:
    """Wrong usage ends the program with status 2."""
    parser = argparse.ArgumentParser(
        prog="hippoad",
        description="Hippocampus segmentation and Alzheimer's disease models for T1 MRI.",
        epilog=RESEARCH_USE,
    )
    parser.add_argument("--version", action="version", version=f"hippoad {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def scan_command(name: str, summary: str) -> argparse.ArgumentParser:
        return _with_scan_arguments(commands.add_parser(name, help=summary, description=summary))

    scan_command("segment", "outline and measure both hippocampi")
    extract = scan_command("extract", "segment, then write the five representations")
    extract.add_argument(
        "--scaling", choices=("default", "paper"), default="default",
        help="of intensities: robust percentiles, or the paper's minimum to maximum",
    )  # fmt: skip
    extract.add_argument(
        "--surface", choices=("mesh", "marching-cubes"), default="mesh",
        help="what the point cloud is drawn from (default: mesh)",
    )  # fmt: skip
    extract.add_argument(
        "--seed", type=_at_least(0), default=0, metavar="N", help="of the point cloud's draw"
    )
    predict = scan_command("predict", "segment, score and explain")
    predict.add_argument(
        "--model", action="append", default=[], metavar="FILE_OR_NAME",
        help=f"a .hippoad file or a bundled name; repeatable (default: {resources.DEFAULT_MODEL})",
    )  # fmt: skip
    predict.add_argument(
        "--any-source", action="store_true",
        help="let a model read outlines from another tool than the one it learned from",
    )  # fmt: skip
    commands.add_parser("models", help="describe the bundled models")

    arguments = parser.parse_known_args(words)[0]
    # Read again by the command's own parser, which can take scans on both sides of an option.
    words = sys.argv[1:] if words is None else words
    command = commands.choices[arguments.command]
    arguments = command.parse_intermixed_args(
        words[1:], argparse.Namespace(command=arguments.command)
    )
    if arguments.command != "models":
        arguments.scans += [resources.SAMPLE_SCAN] * arguments.sample
        if not arguments.scans:
            command.error("name a scan, or give --sample")
    return arguments


def _with_scan_arguments(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    add = parser.add_argument
    add(
        "scans", nargs="*", type=Path, metavar="SCAN",
        help="a NIfTI, MGZ or NRRD file, a DICOM folder, a FreeSurfer subject, a folder of scans, "
        "or a cohort table",
    )  # fmt: skip
    add("--sample", action="store_true", help="the bundled sample scan")
    add(
        "--out",
        type=Path,
        default=Path("hippoad-results"),
        metavar="DIR",
        help="default: %(default)s",
    )
    add(
        "--aligned",
        action="store_true",
        help="the images are corrected and in template space already",
    )
    add(
        "--segmentation",
        type=Path,
        metavar="PATH",
        help="another tool's outline, in place of the built-in one",
    )
    add(
        "--save-images",
        action="store_true",
        help="also write the conformed and the registered whole image",
    )
    add(
        "--jobs",
        type=_at_least(1),
        metavar="N",
        help="scans at a time (default: one for each core, up to 8)",
    )
    add("--json", action="store_true", help="report progress and results as JSON lines")
    add("--verbose", action="store_true", help="print the traceback of each failure")
    return parser


def _at_least(minimum: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if int(text) < minimum:
            raise argparse.ArgumentTypeError(f"must be {minimum} or more")
        return int(text)

    return whole_number
