import subprocess
import sys
from pkgutil import resolve_name

from HippoADLib import resources
from HippoADLib.catalogue import checks, choices
from HippoADLib.catalogue.representations import NETWORK_LABELS, REPRESENTATIONS
from HippoADLib.catalogue.tasks import METRIC_LABELS, TASKS
from HippoADLib.cohort import outcomes
from HippoADLib.learning import augmentation, presets
from HippoADLib.learning.tasks import objective_of
from HippoADLib.networks.building import NETWORKS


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
