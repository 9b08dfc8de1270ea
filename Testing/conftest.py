import os
from pathlib import Path

import pytest

from HippoADLib import resources
from HippoADLib.cohort.entry import Entry
from HippoADLib.imaging.reading import read_image
from HippoADLib.workflows.predict import predict
from HippoADLib.workflows.subjects import load_subject

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"Nothing may skip in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("the real scans in ../shared/data are absent")
    return DATA


@pytest.fixture(scope="session")
def sample():
    return read_image(resources.SAMPLE_SCAN)


@pytest.fixture(scope="session")
def subject():
    return load_subject(Entry("sample", resources.SAMPLE_SCAN))


@pytest.fixture(scope="session")
def labels(subject):
    """The sample's outline on its own grid."""
    return subject.segmentation.label_map(subject.stored, subject.scan.scan_to_template)


@pytest.fixture(scope="session")
def predicted(tmp_path_factory):
    """The sample's result folder."""
    out = tmp_path_factory.mktemp("predicted")
    (result,) = predict(resources.SAMPLE_SCAN, out)
    assert result.status == "ok", result.message
    return out / result.id
