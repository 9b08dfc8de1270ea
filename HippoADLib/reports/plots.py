"""Line plots for the HTML pages."""

import base64
import io
from collections.abc import Mapping
from typing import Any

from HippoADLib.results.colours import kind_of_line, line_colours

SIZE_INCHES = (4.0, 3.3)
# Text stays text, a user's $ is no formula, and the same plot gives the same file.
STYLE: Any = {"svg.fonttype": "none", "svg.hashsalt": "hippoad", "text.parse_math": False}


def line_plot(plot: Mapping[str, Any]) -> str:
    """A plot as `Study` describes it, as an image's address."""
    return svg_address(plot_svg(plot))


def plot_svg(plot: Mapping[str, Any]) -> bytes:
    from matplotlib import rc_context

    with rc_context(STYLE):
        return as_svg(_figure(plot))


def _figure(plot: Mapping[str, Any]) -> Any:
    from matplotlib.figure import Figure

    figure = Figure(SIZE_INCHES)
    figure.subplots_adjust(0.16, 0.33 if "at_risk" in plot else 0.15, 0.97, 0.91)
    axes, labelled = figure.subplots(), {}
    if plot.get("diagonal"):
        axes.plot((0, 1), (0, 1), ":", color="0.6")
    colours = line_colours(list(plot["lines"]))
    for name, (x, y) in plot["lines"].items():
        marker = "." if len(x) <= 5 else ""
        (labelled[kind_of_line(name)],) = axes.plot(
            x, y, color=colours[name], lw=1.2, marker=marker
        )
    for name, (x, y) in plot.get("marks", {}).items():
        (labelled[name],) = axes.plot(x, y, "+", color=line_colours([name])[name], ms=4, mew=0.7)
    axes.set(xlabel=plot["x"], ylabel=plot["y"])
    axes.set_title(plot["title"], fontsize=10)
    axes.spines[["top", "right"]].set_visible(False)
    if len(labelled) > 1:
        axes.legend(labelled.values(), labelled, fontsize=8, frameon=False)
    if "at_risk" in plot:
        _numbers_at_risk(axes, plot["at_risk"], colours)
    return figure


def _numbers_at_risk(axes: Any, at_risk: Mapping[str, Any], colours: Mapping[str, Any]) -> None:
    axes.set_xticks(at_risk["months"])
    axes.text(-0.19, -0.27, "At risk", transform=axes.transAxes, size=8)
    for row, (name, counts) in enumerate(at_risk["counts"].items()):
        height, style = -0.36 - 0.08 * row, {"size": 8, "color": colours[name]}
        axes.text(-0.19, height, name, transform=axes.transAxes, **style)
        for month, count in zip(at_risk["months"], counts, strict=True):
            axes.text(
                month, height, count, transform=axes.get_xaxis_transform(), ha="center", **style
            )


def as_svg(figure: Any) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format="svg", dpi=200, metadata={"Creator": None, "Date": None})
    return content.getvalue()


def svg_address(content: bytes) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(content).decode()}"


def as_address(figure: Any) -> str:
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=130, metadata={"Software": None})
    return png_address(content.getvalue())


def png_address(content: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(content).decode()}"
