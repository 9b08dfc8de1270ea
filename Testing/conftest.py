import os
from pathlib import Path

import numpy as np
import pytest

from HippoADLib import resources
from HippoADLib.cohort.entry import Entry
from HippoADLib.imaging.reading import read_image
from HippoADLib.pipeline.examination import load_subject
from HippoADLib.workflows.change import change
from HippoADLib.workflows.options import Options
from HippoADLib.workflows.plan import Plan
from HippoADLib.workflows.predict import predict
from HippoADLib.workflows.simulate import simulate
from HippoADLib.workflows.train import train
from Testing.helpers import saved
from Utilities.planting import later_visit, plant

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The tests that share a trained study run in one process, so that it is trained once.

    They take longest, and so start first.
    """
    items.sort(key=lambda item: "diagnosis" not in item.fixturenames)
    for item in items:
        group = "studies" if "diagnosis" in item.fixturenames else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))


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


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    """A small cohort's table, with a deep atrophy."""
    return simulate(tmp_path_factory.mktemp("simulated"), subjects=36, effect=2)


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    """For studies to share, so that each scan is prepared once."""
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="session")
def diagnosis(simulated, cache, tmp_path_factory):
    """The folder of a short study of all the representations."""
    out = tmp_path_factory.mktemp("diagnosis")
    train(simulated, out, Plan(folds=3, epochs=14), cache=cache)
    return out


@pytest.fixture(scope="session")
def prognosis(simulated, cache, diagnosis, tmp_path_factory):
    out = tmp_path_factory.mktemp("prognosis")
    plan = Plan("prognosis", ["mesh"], covariates=["Age", "sex"], folds=3)
    train(simulated, out, plan, Options(jobs=1), cache)
    return out


@pytest.fixture(scope="session")
def outside(tmp_path_factory):
    """Other people of the same kind."""
    return simulate(tmp_path_factory.mktemp("outside"), subjects=12, effect=2, seed=1)


@pytest.fixture(scope="session")
def planted(sample, labels, tmp_path_factory):
    """The sample's result folder after two years in which its left lost 4%, and the true change."""
    folder = tmp_path_factory.mktemp("planted")
    loss = plant(sample, labels.with_data((labels.data == 17).astype("f4")), "thinned", 0.04)
    later = saved(later_visit(sample, loss, np.random.default_rng(0), 0.01), folder / "later.nii")
    options = Options(covariates={"age": 72, "sex": "M"})
    (result,) = change([resources.SAMPLE_SCAN, later], folder / "out", options, interval=2)
    assert result.status == "ok", result.message
    return folder / "out/people/later", 200 * (loss.remaining - 1) / (loss.remaining + 1)
