"""Line plots for the HTML pages."""

import base64
import io
from collections.abc import Mapping
from typing import Any

from HippoADLib.results.colours import kind_of_line, line_colours

SIZE_INCHES = (4.0, 3.3)


def line_plot(plot: Mapping[str, Any]) -> str:
    """A plot as `Study` describes it, as an image's address."""
    from matplotlib.figure import Figure

    figure = Figure(SIZE_INCHES)
    figure.subplots_adjust(0.16, 0.15, 0.97, 0.91)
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
    return as_address(figure)


def as_address(figure: Any) -> str:
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=130, metadata={"Software": None})
    return png_address(content.getvalue())


def png_address(content: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(content).decode()}"
