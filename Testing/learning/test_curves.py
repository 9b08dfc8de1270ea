import numpy as np

from HippoADLib.learning.curves import prognosis_curves
from HippoADLib.reports.plots import line_plot
from HippoADLib.results.colours import line_colours


def test_censoring_is_marked_on_each_curve_and_high_risk_is_red():
    # In each third: one event at month 10 among four, then censoring at 20, an event at 30.
    targets = np.tile([[1.0, 10], [0, 20], [1, 30], [0, 40]], (3, 1))
    read = [{"dementia_free": [1.0] * 41}] * 12
    plot = prognosis_curves(np.arange(12.0), targets, read)["kaplan_meier"]
    assert plot["marks"] == {"censored": [[20, 40] * 3, [0.75, 0.375] * 3]}
    assert line_plot(plot) != line_plot(plot | {"marks": {}})
    red, green, blue = line_colours(list(plot["lines"]))["high"]
    assert red > 2 * max(green, blue)
