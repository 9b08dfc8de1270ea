import re
import sys
import tomllib
from xml.etree import ElementTree

import pytest
import slicer

from HippoADLib import resources
from HippoADLib.gui.process.extras import EXTRAS, extras_of

ROOT = resources.ROOT.parent
SCRIPT = ROOT / "HippoADLib" / "batch.py"


@pytest.fixture
def batch(host, monkeypatch, tmp_path):
    """Runs the script as Slicer does, and returns the status that it exits with."""

    def run(*words):
        statuses = []
        monkeypatch.setattr(slicer.util, "exit", statuses.append)
        monkeypatch.setattr(sys, "argv", [str(SCRIPT), "--", *map(str, words)])
        exec(SCRIPT.read_text(encoding="ascii"), {"__name__": "__main__", "__file__": str(SCRIPT)})
        (status,) = statuses
        return status

    monkeypatch.chdir(tmp_path)
    yield run
    host.scene.Clear(False)


def test_each_scan_gets_a_scene_and_a_bad_one_status_1(host, batch, tmp_path, capsys):
    from HippoADLib.gui.scene.case import cases

    assert batch("predict", "--sample", "missing.nii", "--out", "out", "--save-scenes") == 1
    assert "score" in capsys.readouterr().out
    (scene,) = (tmp_path / "out" / "scenes").iterdir()
    host.scene.Clear(False)
    assert host.scene.ReadFromMRB(str(scene), True)
    (case,) = cases()
    assert case.result.id == scene.stem == "colin27_t1"
    assert len(case.parts("mesh")) == 2


@pytest.mark.parametrize(
    ("words", "status"),
    [([], 2), (["predict"], 2), (["--help"], 0), (["models"], 0), (["train", "none.csv"], 1)],
)
def test_it_always_exits_with_the_commands_status(batch, words, status):
    assert batch(*words) == status


def test_it_installs_only_when_told_and_never_asks(batch, monkeypatch, capsys):
    calls = []
    monkeypatch.setattr(
        slicer.packaging, "pip_check", lambda wanted: str(wanted).startswith("torch")
    )
    monkeypatch.setattr(
        slicer.packaging, "pip_ensure", lambda lines, **how: calls.append((lines, how))
    )
    assert (batch("models"), calls) == (1, [])
    assert "--install" in capsys.readouterr().err
    batch("train", "none.csv", "--task", "prognosis", "--install")
    ((lines, how),) = calls
    assert not (how["prompt_install"] or how["show_progress"] or how["prompt_restart"])
    assert any(line.startswith("scikit-survival") for line in lines)


def test_a_crash_is_not_taken_for_a_refusal(host, batch, monkeypatch, tmp_path, capsys):
    (tmp_path / "sitecustomize.py").write_text("import os; os.abort()")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert batch("models") == 3
    assert "crashed" in capsys.readouterr().err


def test_an_unforeseen_error_still_ends_slicer(batch, monkeypatch):
    monkeypatch.setattr(slicer.packaging, "pip_check", lambda wanted: 1 / 0)
    assert batch("models") == 1


def test_the_installers_extras_are_the_projects():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    assert list(EXTRAS.values()) == extras["prognosis"] + extras["cluster"]


@pytest.mark.parametrize(
    ("command", "extras"),
    [
        ("train prognosis --out prognosis", []),
        ("train a.csv --task=prognosis", ["prognosis"]),
        ("train a.csv --task prognosis --check", []),
        ("segment a.nii --sched address", ["cluster"]),
        ("evaluate oasis-roi a.csv", []),
        ("train --task prognosis", []),
    ],
)
def test_extras_come_from_what_a_command_means(command, extras):
    assert extras_of(command.split()) == extras


@pytest.mark.parametrize("form", sorted(resources.FORMS.glob("*.ui")), ids=lambda path: path.stem)
def test_every_control_has_a_tooltip_and_a_name_of_its_own(form):
    widgets = list(ElementTree.parse(form).iter("widget"))
    assert len({each.get("name") for each in widgets}) == len(widgets)
    controls = [w for w in widgets if not re.fullmatch("QWidget|QLabel|ctk.*", w.get("class"))]
    assert [w.get("name") for w in controls if w.find("property[@name='toolTip']") is None] == []
