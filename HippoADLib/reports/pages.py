"""HTML pages, each of which needs no other file but the contact sheet."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import jinja2

from HippoADLib import resources
from HippoADLib.catalogue.checks import label_of
from HippoADLib.reports.plots import line_plot, png_address
from HippoADLib.results import files, wording
from HippoADLib.results.result import RESEARCH_USE, Result


def write_report(result: Result, folder: Path) -> None:
    """One page that needs no other file."""
    paths = (folder / name for name in (files.PICTURE, files.SALIENCY_PICTURE))
    pictures = {path.name: png_address(path.read_bytes()) for path in paths if path.exists()}
    (folder / files.REPORT).write_bytes(render("report.html", result=result, pictures=pictures))


def contact_sheet(results: Sequence[Result]) -> bytes:
    """Scans without a result first, then by estimated error or, with none, by the weakest check."""
    worst_first = sorted(
        results, key=lambda each: (each.status == "ok", -each.error_percent, each.weakest_check)
    )
    return render("contact_sheet.html", results=worst_first)


def render(name: str, **values: object) -> bytes:
    page = _environment().get_template(name)
    text = page.render(
        values,
        files=files,
        wording=wording,
        notice=RESEARCH_USE,
        line_plot=line_plot,
        check_label=label_of,
    )
    return text.encode(errors="replace")


@cache
def _environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(resources.REPORTS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
