import os
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from threadpoolctl import threadpool_limits

from HippoADLib import resources
from HippoADLib.execution.memory import keeping_freed_memory
from HippoADLib.execution.workers import Compute, Workers
from HippoADLib.imaging import head_search
from HippoADLib.surfaces import fitting


@pytest.mark.parametrize(
    ("shared", "arguments"), [(fitting._modes, ()), (head_search._kernels, (1.0,))]
)
def test_shared_numbers_do_not_depend_on_the_threads_of_who_asks_first(shared, arguments):
    found = []
    for threads in (1, 2):
        shared.cache_clear()
        with threadpool_limits(threads):
            found.append(shared(*arguments))
    np.testing.assert_equal(*found)


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_item_that_kills_its_process_stops_no_other(jobs):
    def job(item):
        return item * 10 if item != 2 else os.kill(os.getpid(), signal.SIGKILL)

    with Workers(Compute(jobs), most=2) as workers:
        assert list(workers.map(job, range(6), isolated=True)) == [0, 10, None, 30, 40, 50]


def test_an_item_whose_process_dies_once_is_tried_again(tmp_path):
    def job(item):
        if not (tmp_path / str(item)).exists():
            (tmp_path / str(item)).touch()
            os._exit(1)
        return item

    with Workers(Compute(2), most=2) as workers:
        assert list(workers.map(job, range(3))) == [0, 1, 2]


def test_a_pool_that_began_with_one_item_grows():
    def job(_item):
        time.sleep(0.01)
        return os.getpid()

    with Workers(Compute(2), most=2) as workers:
        list(workers.map(job, [0], isolated=True))
        assert len(set(workers.map(job, range(4)))) == 2


def test_an_error_in_a_worker_keeps_its_traceback():
    with Workers(Compute(2), most=2) as workers, pytest.raises(ZeroDivisionError) as raised:
        list(workers.map(lambda item: 1 / item, [1, 0]))
    assert "in <lambda>" in raised.value.__notes__[0]


def test_memory_goes_back_to_the_system_after_training():
    def kept_mb():
        before = psutil.Process().memory_info().rss
        np.ones(300 * 2**20, np.uint8)
        return (psutil.Process().memory_info().rss - before) / 2**20

    with keeping_freed_memory():
        kept_mb()
    assert kept_mb() < 30


def test_the_code_key_follows_every_file_wherever_it_lies(tmp_path):
    for folder in ("HippoADLib", "Resources"):
        shutil.copytree(resources.ROOT.parent / folder, tmp_path / folder)

    def key():
        code = "from HippoADLib.execution.keys import code_key; print(code_key())"
        return subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path)

    keys = [key(), key()]
    for name in ("HippoADLib/new/step.py", "Resources/Weights/new.safetensors"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("")
        keys.append(key())
    assert keys[0] == keys[1] and len(set(keys)) == 3
