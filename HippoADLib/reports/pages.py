"""HTML pages, each of which needs no other file but the contact sheet."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import jinja2

from HippoADLib import resources
from HippoADLib.catalogue.checks import is_volume_check, label_of
from HippoADLib.catalogue.measurements import SIDES
from HippoADLib.reports.percentile_chart import percentile_chart
from HippoADLib.reports.plots import line_plot, png_address
from HippoADLib.results import change, files, norm_wording, wording
from HippoADLib.results.colours import DEVIATION_LIMIT_Z, DIVERGING
from HippoADLib.results.result import RESEARCH_USE, Result


def write_report(result: Result, folder: Path, page: str = "report.html") -> None:
    """One page that needs no other file."""
    pictures = {path.name: png_address(path.read_bytes()) for path in folder.glob("*.png")}
    (folder / files.REPORT).write_bytes(render(page, result=result, pictures=pictures))


def contact_sheet(results: Sequence[Result]) -> bytes:
    """Scans without a result first, then by estimated error or, with none, by the weakest check."""
    worst_first = sorted(
        results, key=lambda each: (each.status == "ok", -each.error_percent, each.weakest_check)
    )
    return render("contact_sheet.html", results=worst_first)


def render(name: str, **values: object) -> bytes:
    page = _environment().get_template(name)
    return page.render(values).encode(errors="replace")


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(resources.REPORTS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.globals.update(
        files=files,
        wording=wording,
        norm_wording=norm_wording,
        change_wording=change,
        notice=RESEARCH_USE,
        sides=SIDES,
        diverging=DIVERGING,
        deviation_limit=DEVIATION_LIMIT_Z,
        line_plot=line_plot,
        percentile_chart=percentile_chart,
        check_label=label_of,
        is_volume_check=is_volume_check,
    )
    return environment
