"""Runs that are killed, repeated, doubled, or spread over a cluster."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from HippoADLib import resources
from HippoADLib.errors import HippoADError
from HippoADLib.execution.listener import Listener
from HippoADLib.results.result import read_result
from HippoADLib.workflows.change import change
from HippoADLib.workflows.options import Options
from HippoADLib.workflows.plan import Plan
from HippoADLib.workflows.segment import segment
from HippoADLib.workflows.train import train
from Testing.gui.driving import alive

HERE = Options(aligned=True, jobs=1)


def start(module, *words):
    command = [sys.executable, "-m", module, *map(str, words)]
    return subprocess.Popen(
        command, cwd=resources.ROOT.parent, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )


def wait_until(condition, limit_s=120):
    deadline = time.monotonic() + limit_s
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def kill_when(process, condition):
    """Only the run itself is killed. Its workers must follow."""
    wait_until(condition)
    workers = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    assert process.wait() == -signal.SIGKILL
    wait_until(lambda: not alive(workers), limit_s=5)


def written(out):
    return {path.parent.name: path.stat().st_mtime_ns for path in out.glob("[!.]*/result.json")}


def contents(out):
    return {name: (out / name / "result.json").read_text() for name in written(out)}


@pytest.fixture(scope="module")
def scans(outside):
    return sorted(outside.parent.glob("scans/*"))[:8]


@pytest.fixture(scope="module")
def expected(scans, tmp_path_factory):
    out = tmp_path_factory.mktemp("expected")
    segment(scans, out, HERE)
    return out


def test_after_a_kill_two_runs_at_once_finish_only_what_is_left(scans, expected, tmp_path):
    words = ("HippoADLib", "segment", *scans, "--aligned", "--out", tmp_path)
    kill_when(start(*words), lambda: len(written(tmp_path)) >= 2)
    before = written(tmp_path)
    assert len(before) < 8 and not (tmp_path / "results.csv").exists()
    assert [run.wait() for run in [start(*words), start(*words)]] == [0, 0]
    assert before.items() < written(tmp_path).items()
    assert contents(tmp_path) == contents(expected)
    assert (tmp_path / "results.csv").read_bytes() == (expected / "results.csv").read_bytes()
    assert not list(tmp_path.glob(".partial*"))


def test_a_changed_scan_option_or_file_is_never_answered_from_before(scans, tmp_path):
    scan, out = shutil.copy(scans[0], tmp_path / "a.nii.gz"), tmp_path / "out"
    (first,) = segment(scan, out, HERE)
    stamp = written(out)
    assert segment(scan, out, HERE) == [first] and written(out) == stamp

    times = scan.stat()
    shutil.copy(scans[1], scan)
    os.utime(scan, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert segment(scan, out, HERE)[0].measurements != first.measurements
    (out / "a" / "outline.png").unlink()
    assert segment(scan, out, HERE) and (out / "a" / "outline.png").exists()
    assert "t1_template.nii.gz" in segment(scan, out, replace(HERE, save_images=True))[0].files
    scan.write_text("no scan")
    assert segment(scan, out, HERE)[0].status == "failed"
    assert not written(out) and read_result(out / "earlier-1" / "a").status == "ok"


def test_a_kill_between_two_renames_loses_none_of_the_users_files(scans, tmp_path):
    (result,) = segment(scans[0], tmp_path, HERE)
    (tmp_path / result.id / "notes.txt").write_text("mine")
    (tmp_path / result.id).rename(tmp_path / ".earlier-0")
    assert segment(scans[0], tmp_path, HERE) == [result]
    assert (tmp_path / result.id / "notes.txt").read_text() == "mine"


def test_a_full_disk_leaves_nothing_that_looks_whole(scans, expected, tmp_path, monkeypatch):
    def write_half(path, content):
        with path.open("wb") as file:
            file.write(content[: len(content) // 2])
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", write_half)
        with pytest.raises(HippoADError, match="No space left"):
            segment(scans[0], tmp_path, HERE)
    assert not list(tmp_path.glob("[!.]*"))
    assert segment(scans[0], tmp_path, HERE) == [read_result(expected / scans[0].name[:-7])]


def test_a_killed_study_ends_with_the_same_metrics(simulated, prognosis, cache, tmp_path):
    out = tmp_path / prognosis.name  # which its models are named after
    (out / "cache").mkdir(parents=True)
    for file in cache.glob("*.input"):
        os.link(file, out / "cache" / file.name)
    words = ("HippoADLib", "train", simulated, "--out", out, "--task", "prognosis")
    words += ("--representation", "mesh", "--covariates", "age,sex", "--folds", 3)
    kill_when(start(*words), lambda: list(out.glob("cache/*.trained")))
    assert not (out / "metrics.json").exists()
    assert start(*words).wait() == 0
    for name in ("metrics.json", "predictions.csv", "splits.csv"):
        assert (out / name).read_bytes() == (prognosis / name).read_bytes()


@pytest.fixture
def cluster(tmp_path):
    """A real scheduler and two workers on loopback: its address, and their processes."""
    file, loopback = tmp_path / "scheduler.json", ("--host", "127.0.0.1", "--no-dashboard")
    loopback += ("--dashboard-address", "127.0.0.1:0")
    processes = [
        start("distributed.cli.dask_scheduler", *loopback, "--port", 0, "--scheduler-file", file)
    ]
    try:
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        for threads in (1, 2):
            how = ("--nthreads", threads, "--no-nanny", "--local-directory", tmp_path)
            processes.append(start("distributed.cli.dask_worker", address, *loopback, *how))
        yield address, processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


class Killer(Listener):
    def __init__(self, process):
        self.process = process

    def result(self, result):
        self.process.kill()


def test_a_cluster_that_loses_a_worker_gives_the_local_results(
    cluster, scans, expected, simulated, prognosis, cache, tmp_path
):
    address, workers = cluster
    options = Options(aligned=True, scheduler=address)
    results = segment(scans, tmp_path / "out", options, listener=Killer(workers[1]))
    assert {result.status for result in results} == {"ok"}
    assert contents(tmp_path / "out") == contents(expected)

    (tmp_path / "cache").mkdir()
    for file in cache.glob("*.input"):
        os.link(file, tmp_path / "cache" / file.name)
    plan = Plan("prognosis", ["mesh"], covariates=["age", "sex"], folds=3)
    out = tmp_path / prognosis.name
    train(simulated, out, plan, Options(scheduler=address), tmp_path / "cache")
    assert (out / "predictions.csv").read_bytes() == (prognosis / "predictions.csv").read_bytes()

    with pytest.raises(HippoADError, match="closed during the run"):
        segment(scans, tmp_path / "closed", options, listener=Killer(workers[0]))
    assert written(tmp_path / "closed")


def test_a_cluster_gives_the_local_change(cluster, data, tmp_path):
    pair = [data / f"oasis_slabs/images/OAS1_0061_MR{n}.nii.gz" for n in (1, 2)]
    for name, address in (("here", ""), ("there", cluster[0])):
        (result,) = change(pair, tmp_path / name, Options(aligned=True, scheduler=address), 1)
        assert result.status == "ok"
    assert (tmp_path / "here/change.csv").read_bytes() == (
        tmp_path / "there/change.csv"
    ).read_bytes()
