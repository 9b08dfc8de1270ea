import subprocess
import sys

import pytest

from HippoADLib import resources
from HippoADLib.cli.arguments import parse


def hippoad(*words, flags=()):
    command = [sys.executable, *flags, "-m", "HippoADLib", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, cwd=resources.ROOT.parent)


@pytest.mark.parametrize("content", [None, b"\x01" * 999])
def test_a_missing_or_unreadable_file_gets_one_line_and_status_1(content, tmp_path):
    if content:
        (tmp_path / "scan.nii").write_bytes(content)
    run = hippoad("predict", tmp_path / "scan.nii", "--out", tmp_path / "out")
    assert run.returncode == 1
    (line,) = (run.stdout + run.stderr).splitlines()
    assert "scan.nii" in line


@pytest.mark.parametrize("words", [[], ["predict"], ["segment", "--sample", "--jobs", "0"]])
def test_wrong_usage_is_status_2(words):
    assert hippoad(*words).returncode == 2


def test_scans_may_stand_on_both_sides_of_an_option():
    arguments = parse(["predict", "a.nii", "--out", "x", "b.nii", "--model", "m"])
    assert ([scan.name for scan in arguments.scans], arguments.model) == (["a.nii", "b.nii"], ["m"])


def test_help_imports_no_library():
    run = hippoad("predict", "--help", flags=["-X", "importtime"])
    assert run.returncode == 0
    assert "numpy" not in run.stderr


def test_extract_takes_the_recipes_options(tmp_path):
    run = hippoad("extract", "--sample", "--out", tmp_path, "--scaling", "paper", "--seed", 3)
    assert (run.returncode, run.stderr) == (0, "")
    assert str(tmp_path) in run.stdout
    stored = (tmp_path / "colin27_t1" / "result.json").read_text()
    assert '"scaling": "paper"' in stored and '"seed": 3' in stored


def test_models_says_what_each_learned_from():
    assert "OASIS-1" in hippoad("models").stdout
