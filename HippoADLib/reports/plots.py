"""Line plots for the HTML pages."""

import base64
import io
from collections.abc import Mapping
from typing import Any

from HippoADLib.results.colours import LINES

SIZE_INCHES = (4.0, 3.3)


def line_plot(plot: Mapping[str, Any]) -> str:
    """A plot as `Study` describes it, as an image's address.

    Lines whose names differ only by a last number, as folds' do, share a colour and a label.
    """
    from matplotlib.figure import Figure

    figure = Figure(SIZE_INCHES)
    figure.subplots_adjust(0.16, 0.15, 0.97, 0.91)
    axes, labelled = figure.subplots(), {}
    if plot.get("diagonal"):
        axes.plot((0, 1), (0, 1), ":", color="0.6")
    for name, (x, y) in plot["lines"].items():
        label = name.rstrip("0123456789").rstrip()
        colour = [
            part / 255 for part in LINES[list({**labelled, label: 0}).index(label) % len(LINES)]
        ]
        few = len(x) <= 5
        (labelled[label],) = axes.plot(x, y, color=colour, linewidth=1.2, marker="." if few else "")
    axes.set(xlabel=plot["x"], ylabel=plot["y"])
    axes.set_title(plot["title"], fontsize=10)
    axes.spines[["top", "right"]].set_visible(False)
    if len(labelled) > 1:
        axes.legend(labelled.values(), labelled, fontsize=8, frameon=False)
    return as_address(figure)


def as_address(figure: Any) -> str:
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=130, metadata={"Software": None})
    return f"data:image/png;base64,{base64.b64encode(content.getvalue()).decode()}"
