import subprocess
import sys
from pkgutil import resolve_name

from HippoADLib import resources
from HippoADLib.catalogue import checks, choices, measurements
from HippoADLib.catalogue.representations import NETWORK_LABELS, REPRESENTATIONS
from HippoADLib.catalogue.tasks import METRIC_LABELS, TASKS
from HippoADLib.cohort import outcomes
from HippoADLib.learning import augmentation, presets
from HippoADLib.learning.tasks import objective_of
from HippoADLib.networks.building import NETWORKS
from HippoADLib.pipeline import measurements as functions
from HippoADLib.results import wording
from HippoADLib.results.listing import read_rows
from HippoADLib.workflows.segment import segment


def test_the_tables_need_only_the_standard_library():
    names = "checks, choices, measurements, representations, tasks"
    command = [sys.executable, "-S", "-c", f"from HippoADLib.catalogue import {names}"]
    assert subprocess.run(command, cwd=resources.ROOT.parent).returncode == 0


def test_each_row_names_code_that_exists():
    for kind in REPRESENTATIONS.values():
        for function in filter(None, (kind.build, kind.points)):
            assert callable(resolve_name(f"HippoADLib.representations.{function}"))
        assert set(kind.networks) <= set(NETWORKS) == set(NETWORK_LABELS)
    for name, task in TASKS.items():
        assert callable(getattr(outcomes, task.reader))
        assert {*task.metrics, objective_of(name).paper_choice} <= set(METRIC_LABELS)
    assert set(choices.PRESETS) == set(presets.PRESETS)
    assert set(choices.AUGMENTATIONS) == set(augmentation.AUGMENTATIONS)


def test_the_manual_lists_every_check():
    manual = "".join(
        page.read_text(encoding="utf-8") for page in (resources.ROOT.parent / "docs").glob("*.md")
    )
    for key, check in checks.CHECKS.items():
        assert f"`{check.stored_as or key}`" in manual


def test_a_new_measurement_needs_only_a_row_and_a_function(monkeypatch, tmp_path):
    row = measurements.Measurement("{side}_length_mm", "length_mm", "{side} length", "{:.0f} mm")
    monkeypatch.setattr(measurements, "MEASUREMENTS", (*measurements.MEASUREMENTS, row))

    def length_mm(subject, side):
        return 41.04 if side == "left" else 43.0

    monkeypatch.setattr(functions, "length_mm", length_mm, raising=False)
    (result,) = segment(resources.SAMPLE_SCAN, tmp_path)
    assert read_rows(tmp_path)[0]["left_length_mm"] == "41.0"
    assert ("Right length", "43 mm") in wording.figure_rows(result)
    assert "43 mm" in (tmp_path / result.id / "report.html").read_text(encoding="utf-8")
