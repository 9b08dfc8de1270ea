import json
import subprocess
import sys

import pytest

from HippoADLib import resources
from HippoADLib.cli import main as entry_point
from HippoADLib.cli.arguments import parse
from HippoADLib.cohort.cohort import Selection
from HippoADLib.errors import UsageError
from HippoADLib.results.result import read_result
from HippoADLib.workflows.check import check
from HippoADLib.workflows.options import Options
from HippoADLib.workflows.plan import Plan
from HippoADLib.workflows.predict import predict
from HippoADLib.workflows.validation import validated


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


@pytest.mark.parametrize(
    ("words", "call"),
    [
        ("train a.csv --network lenet", lambda: check("a.csv", Plan(networks=["lenet"]))),
        ("train a.csv --folds 1", lambda: check("a.csv", Plan(folds=1))),
        ("train a.csv --task age", lambda: check("a.csv", Plan(task="age"))),
        ("train a.csv --mci maybe", lambda: check("a.csv", Plan(selection=Selection(mci="maybe")))),
        ("segment a.nii --jobs 0", lambda: Options(jobs=0)),
        ("segment a.nii --axes RRS", lambda: Options(axes="RRS")),
        ("predict a.nii --covariates age=720", lambda: Options(covariates={"age": 720})),
        ("predict a.nii --covariates age=-4", lambda: Options(covariates={"age": -4})),
        ("predict a.nii --baseline grey", lambda: predict("a.nii", "out", baseline="grey")),
        (
            "predict a.nii --covariates agee=72",
            lambda: predict("a.nii", "out", Options(covariates={"agee": 72})),
        ),
    ],
)
def test_the_command_and_the_api_refuse_alike(words, call, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(entry_point, "set_up_logging", lambda verbose: None)
    with pytest.raises(UsageError) as refusal:
        call()
    with pytest.raises(SystemExit, match="2"):
        sys.exit(entry_point.main(words.split()))
    assert refusal.value.remedy in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_slicers_worker_keeps_a_traceback(tmp_path):
    code = "import os; from HippoADLib.cli.serve import serve; serve(os.getppid())"
    words = json.dumps(["train", str(tmp_path / "absent.csv")])
    run = subprocess.run(
        [sys.executable, "-c", code],
        input=words,
        capture_output=True,
        text=True,
        cwd=resources.ROOT.parent,
    )
    assert json.loads(run.stdout.splitlines()[-1]) == {"event": "exit", "status": 1}
    assert "Traceback" in run.stderr


def test_a_lone_scan_is_segmented_alike_with_torch_in_a_second_process(predicted, tmp_path):
    code = "import sys; from HippoADLib.cli.main import main; main(); print('torch' in sys.modules)"
    segmenter = str(read_result(predicted).segmentation["segmenter"])
    words = ["segment", "--sample", "--out", tmp_path, "--segmenter", segmenter]
    printed = subprocess.check_output(
        [sys.executable, "-c", code, *words], cwd=resources.ROOT.parent
    )
    assert printed.split()[-1] == b"False"
    assert (
        read_result(tmp_path / predicted.name).measurements == read_result(predicted).measurements
    )


def test_none_stands_for_an_option_that_is_not_given():
    assert Options(axes=None, scheduler=None) == Options()
    assert validated(Plan(sides=None, networks=None)) == validated(Plan())
