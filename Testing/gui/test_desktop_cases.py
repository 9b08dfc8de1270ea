"""The cases of `make test-desktop`, on the test host."""

import shutil

import pytest

from HippoADLib import resources
from HippoADLib.workflows.options import Options
from HippoADLib.workflows.predict import predict
from Testing.desktop import cases


@pytest.fixture(scope="session")
def batch(tmp_path_factory):
    folder = tmp_path_factory.mktemp("batch")
    (folder / "scans").mkdir()
    for name in ("first", "second"):
        shutil.copyfile(resources.SAMPLE_SCAN, folder / "scans" / f"{name}.nii.gz")
    (folder / "scans" / "third.nii.gz").write_text("no scan")
    predict(folder / "scans", folder / "results", Options(jobs=1))
    return folder / "results"


@pytest.mark.parametrize("part", cases.PARTS, ids=lambda part: part.__name__)
def test_case(host, ui, train_ui, batch, tmp_path, part):
    host.folder = tmp_path
    host.batch_results = lambda: shutil.copytree(batch, tmp_path / "results")
    with host.failing_on_vtk_errors():
        part(host)
