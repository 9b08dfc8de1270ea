"""Calls that fail on Windows and not elsewhere, made to fail as they do there."""

import errno
import shutil
from pathlib import Path

import psutil
import pytest

from HippoADLib.cohort.walking import subfolders
from HippoADLib.errors import HippoADError
from HippoADLib.execution.listener import SILENT
from HippoADLib.execution.output_folder import claimed
from HippoADLib.pipeline.loaded_models import ModelFile
from HippoADLib.results import files
from HippoADLib.results.model_header import bundled_models
from HippoADLib.workflows.segment import segment


@pytest.fixture
def hold_open(monkeypatch):
    """A file that is open can be neither replaced nor renamed, for so many tries."""
    replace = Path.replace

    def hold(name, tries=10**6):
        left = iter(range(tries))

        def refusing(source, target):
            if name in (source.name, target.name) and next(left, None) is not None:
                raise PermissionError(errno.EACCES, "Access is denied", source, None, target)
            return replace(source, target)

        monkeypatch.setattr(Path, "replace", refusing)

    return hold


def test_a_log_that_is_being_read_is_replaced_a_moment_later(hold_open, tmp_path):
    hold_open("fold.json", tries=2)
    files.write_whole(tmp_path / "fold.json", b"{}")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"{}"]


def test_an_output_folder_is_no_input_once_its_lock_is_deleted(tmp_path):
    with claimed(tmp_path / "out", [], SILENT) as out:
        pass
    (out / files.LOCK).unlink(missing_ok=True)
    assert not list(subfolders(tmp_path))


def test_a_table_that_is_open_in_excel_is_named(hold_open, tmp_path):
    segment(tmp_path / "missing.nii", tmp_path / "out")
    hold_open(files.TABLE)
    with pytest.raises(HippoADError, match=r"results\.csv: it is open in another program"):
        segment(tmp_path / "missing.nii", tmp_path / "out")
    assert (tmp_path / "out" / files.CONTACT_SHEET).exists()


def test_a_loaded_model_is_not_mapped_and_so_can_be_replaced(tmp_path):
    path = Path(shutil.copy(bundled_models()["oasis-roi"], tmp_path / "mine.hippoad"))
    assert ModelFile.of(path).load()
    process = psutil.Process()
    assert str(path) not in [each.path for each in (*process.memory_maps(), *process.open_files())]
