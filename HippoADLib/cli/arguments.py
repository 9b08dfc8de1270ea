"""The command line's words."""

import argparse
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from HippoADLib import __version__, resources
from HippoADLib.catalogue import choices
from HippoADLib.catalogue.segmenters import NEWEST_SEGMENTER
from HippoADLib.errors import UsageError
from HippoADLib.results.result import RESEARCH_USE
from HippoADLib.workflows.validation import checked

Add = Callable[..., Any]
SCAN_COMMANDS = ("segment", "extract", "predict")


def parse(words: list[str] | None) -> argparse.Namespace:
    """Wrong usage ends the program with status 2."""
    parser = argparse.ArgumentParser(
        prog="hippoad",
        description="Hippocampus segmentation and Alzheimer's disease models for T1 MRI.",
        epilog=RESEARCH_USE,
    )
    parser.add_argument("--version", action="version", version=f"hippoad {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (summary, groups) in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        for group in groups:
            group(command.add_argument)

    name = parser.parse_known_args(words)[0].command
    # Read again by the command's own parser, which can take scans on both sides of an option.
    words, command = sys.argv[1:] if words is None else words, commands.choices[name]
    arguments = command.parse_intermixed_args(words[1:], argparse.Namespace(command=name))
    if name in SCAN_COMMANDS:
        if arguments.sample:
            arguments.scans.append(resources.SAMPLE_SCAN)
        if not arguments.scans:
            command.error("name a scan, or give --sample")
    return arguments


# fmt: off
def _scans(add: Add) -> None:
    add("scans", nargs="*", type=Path, metavar="SCAN",
        help="a NIfTI, MGZ or NRRD file, a DICOM folder, a FreeSurfer subject, a BIDS data set, "
        "a folder of scans, or a cohort table")
    add("--sample", action="store_true", help="the bundled sample scan")
    add("--segmentation", type=Path, metavar="PATH",
        help="another tool's outline, in place of the built-in one")
    add("--corrected", action="store_true",
        help="the segmentation is the built-in outline, corrected by hand")
    _person(add)
    add("--save-images", action="store_true",
        help="also write the conformed and the registered whole image")


def _person(add: Add) -> None:
    add("--covariates", dest="values", **_checked("covariate_values", metavar="NAME=VALUE,..."),
        default={}, help="of one person, for the percentiles and the models: age=74,sex=F")
    add("--norms", type=Path, metavar="FILE",
        help="from hippoad norms, in place of the bundled ones")


def _visits(add: Add) -> None:
    add("cohort", nargs="+", type=Path, metavar="COHORT",
        help="a table with a row for each visit, a BIDS or ADNI folder, or one person's scans")
    add("--interval", **_checked("interval", metavar="YEARS"),
        help="from the first of two scans to the second")
    _finding(add)


def _segmenter(add: Add) -> None:
    add("--segmenter", **_checked("segmenter"),
        help=f"the built-in segmenter's version (default: the model's, or {NEWEST_SEGMENTER})")


def _result(add: Add) -> None:
    add("folder", type=Path, metavar="FOLDER", help="one scan's folder in a batch's results")
    add("--segmentation", type=Path, metavar="PATH",
        help="the corrected outline (default: the folder's hippocampus.nii.gz)")


def _recipe(add: Add) -> None:
    add("--scaling", **_checked("scaling", choices.SCALINGS), default="default",
        help="of intensities: robust percentiles, or the paper's minimum to maximum")
    add("--surface", **_checked("surface", choices.SURFACES), default="mesh",
        help="what the point cloud is drawn from (default: mesh)")
    add("--seed", **_checked("seed"), default=0, help="of the point cloud's draw")


def _models(add: Add) -> None:
    add("--model", action="append", default=[], metavar="FILE_OR_NAME",
        help="a .hippoad file or a bundled name; repeatable "
        f"(default: {' and '.join(resources.DEFAULT_MODELS)})")



def _model(add: Add) -> None:
    add("model", metavar="MODEL", help="a .hippoad file or a bundled name")


def _source(add: Add) -> None:
    add("--any-source", action="store_true",
        help="let a model read outlines from another tool than the one it learned from")


def _imports(add: Add) -> None:
    add("--network", dest="networks", **_checked("networks", metavar="package.module:Class"),
        help="let a model import this network, if it was trained with one of your own")


def _baseline(add: Add) -> None:
    add("--baseline", **_checked("baseline", choices.SALIENCY_BASELINES), default="mean",
        help="what a box's saliency is measured from (default: the controls' mean)")


def _finding(add: Add) -> None:
    add("--images", type=Path, metavar="DIR",
        help="where to find the scans by ID, if the table names none (default: beside it)")
    add("--reviews", type=Path, metavar="DIR",
        help="a reviewed batch of these scans (default: any that is beside the table)")


def _cohort(add: Add) -> None:
    add("cohort", type=Path, metavar="COHORT",
        help="a .csv, .tsv or .xlsx table, plain or from ADNI, AIBL or OASIS, or a BIDS data set")
    _finding(add)
    add("--mci", **_checked("mci", choices.MCI),
        help="what MCI counts as in a diagnosis study")
    add("--cache", type=Path, metavar="DIR",
        help="for representations and checkpoints; runs can share one (default: in the output)")


def _plan(add: Add) -> None:
    add("--task", **_checked("task", choices.TASKS), default=choices.TASKS[0],
        help="default: %(default)s")
    add("--target", default="", metavar="COLUMN", help="what a regression estimates, such as age")
    add("--preset", **_checked("preset", choices.PRESETS), default=choices.PRESETS[0],
        help="default: %(default)s")
    add("--from", dest="from_model", metavar="MODEL", help="fine-tune this model")
    add("--surface", **_checked("surfaces", metavar="NAME[,NAME]"), default=[],
        help="what point clouds are drawn from: mesh (default), marching-cubes, or both")
    add("--augmentation", **_checked("augmentations", metavar="NAME[,NAME]"), default=[],
        help="for the boxes: mild, harsh, paper or none; several are compared "
        "(default: the preset's)")
    add("--check", action="store_true", help="only say what the table holds, and what is wrong")


def _training(add: Add) -> None:
    add("--representation", **_checked("representations", metavar="NAME[,NAME]|all"),
        default=["all"], help=f"{', '.join(choices.REPRESENTATIONS)} (default: all)")
    add("--sides", **_checked("sides", choices.SIDES), default=(),
        help="default: both, and left for the paper's preset")
    add("--covariates", **_checked("covariates", metavar="COLUMN,..."), default=[],
        help="columns that join each network, such as age,sex,site")
    add("--network", dest="networks", **_checked("networks", metavar="NAME[,NAME]"), default=[],
        help="resnet (default) or convnet for the boxes, or your own as package.module:Class")
    add("--epochs", **_checked("epochs"), help="at most (default: the preset's)")
    add("--folds", **_checked("folds"), default=5, help="default: 5")
    add("--seed", **_checked("seed"), default=0, help="of the folds and the training")


def _grid(add: Add) -> None:
    add("outside", type=Path, metavar="OUTSIDE", help="the cohort to evaluate on, such as AIBL")
    add("--outside-images", type=Path, metavar="DIR", help="as --images, for that cohort")
    add("--outlines", **_checked("outline_columns", metavar="COLUMN,..."), default=[],
        help="columns of both tables, each with one tool's segmentations")
    add("--preset", **_checked("preset", choices.PRESETS), default="paper", help="default: paper")


def _contrast(add: Add) -> None:
    add("--by", required=True, metavar="COLUMN",
        help="two groups, such as diagnosis, or a number, such as age")
    add("--groups", **_checked("groups", metavar="REFERENCE,OTHER"), default=[],
        help="which two, if the column has more")
    add("--covariates", **_checked("covariates", metavar="COLUMN,..."), default=[],
        help="columns to hold constant, such as age,sex,site; head size always is")
    add("--permutations", **_checked("permutations"), default=choices.PERMUTATIONS,
        help="default: %(default)s")
    add("--seed", **_checked("seed"), default=0, help="of the permutations")


def _simulation(add: Add) -> None:
    add("--subjects", **_checked("subjects"), default=120, help="default: %(default)s")
    add("--effect", **_checked("effect", metavar="X"), default=1.0,
        help="of the planted atrophy, from 0 for none to 2 (default: 1)")
    add("--seed", **_checked("seed"), default=0, help="other seeds give other people")


def _reading(add: Add) -> None:
    add("--aligned", action="store_true",
        help="the images are corrected and in template space already")
    add("--axes", **_checked("axes", metavar="LETTERS"),
        help="for images with no orientation: where each index runs to, such as ASL")
    add("--series", **_checked("series"), help="the number of the DICOM series to take")
    add("--device", **_checked("device", choices.DEVICES), default="auto",
        help="auto takes a CUDA GPU for train, evaluate and explain, and else the CPU")


def _running(add: Add) -> None:
    add("--out", type=Path, default=Path("hippoad-results"), metavar="DIR",
        help="default: %(default)s")
    add("--jobs", **_checked("jobs"), help="processes (default: one for each core)")
    add("--scheduler", default="", metavar="ADDRESS",
        help="of a Dask cluster that shares this file system")
    _telling(add)


def _telling(add: Add) -> None:
    add("--json", action="store_true", help="report progress and results as JSON lines")
    add("--verbose", action="store_true", help="print the traceback of each failure")


_COMMANDS: dict[str, tuple[str, Sequence[Callable[[Add], None]]]] = {
    "segment": ("outline and measure both hippocampi",
                (_scans, _segmenter, _reading, _running)),
    "extract": ("segment, then write the five representations",
                (_scans, _segmenter, _recipe, _reading, _running)),
    "predict": ("segment, score and explain",
                (_scans, _segmenter, _models, _source, _imports, _baseline, _reading, _running)),
    "update": ("measure one result again from its corrected outline",
               (_result, _imports, _telling)),
    "change": ("measure each person's change between visits",
               (_visits, _person, _segmenter, _reading, _running)),
    "train": ("train and compare models on a cohort",
              (_cohort, _plan, _training, _segmenter, _reading, _running)),
    "compare": ("map where two groups differ, or a number such as age acts",
                (_cohort, _contrast, _segmenter, _reading, _running)),
    "reproduce": ("run the paper's whole grid, and lay it out as its tables",
                  (_cohort, _grid, _training, _segmenter, _reading, _running)),
    "evaluate": ("measure a model on an outside cohort",
                 (_model, _cohort, _source, _imports, _reading, _running)),
    "explain": ("map what a model rests on, over a cohort's patients",
                (_model, _cohort, _source, _imports, _baseline, _reading, _running)),
    "norms": ("make norms from your own healthy controls", (_cohort, _reading, _running)),
    "simulate": ("write a simulated cohort with a planted atrophy", (_simulation, _running)),
    "models": ("describe the bundled models", ()),
}
# fmt: on


def _checked(name: str, known: Sequence[str] = (), metavar: str = "N") -> dict[str, Any]:
    """The keywords that hold an option to the rule of this name."""

    def convert(text: str) -> Any:
        try:
            return checked(name, text)
        except UsageError as error:
            raise argparse.ArgumentTypeError(f'"{text}": {error.remedy}') from error

    return {"type": convert, "metavar": "|".join(known) or metavar}
