"""What a run makes of an earlier result. No scan is analysed here."""

from dataclasses import replace

import pytest

from HippoADLib import resources
from HippoADLib.cohort.entry import Entry
from HippoADLib.cohort.inputs import list_scans
from HippoADLib.pipeline.person import person_in
from HippoADLib.pipeline.planning import moved_scans, plan_job
from HippoADLib.pipeline.request import Request
from HippoADLib.pipeline.scan_job import _with_earlier_parts
from HippoADLib.results import files
from HippoADLib.results.folder import draft_folder, publish
from HippoADLib.results.ids import assign_ids
from HippoADLib.results.result import Result


@pytest.fixture
def entry(tmp_path):
    (tmp_path / "a.nii").write_text("a scan")
    return Entry("a", tmp_path / "a.nii", age=70.0, age_source="table")


@pytest.fixture
def planned(tmp_path):
    out = tmp_path / "out"
    return lambda entry: plan_job(entry, Request(resources.NORMS), "cpu", out / "a", out / "aside")


def finish(job, keys=(), **fields):
    result = Result(
        "a",
        job.entry.source,
        name="a",
        person=person_in(job.entry),
        keys=job.keys | dict(keys),
        geometry={"aligned": False, "series": 3},
        segmentation={"source": "built-in", "segmenter": 1},
        **fields,
    )
    with draft_folder(job.folder.parent) as draft:
        (draft / files.LABELS).write_text("automatic")
        publish(draft, result, job.aside)
    return job.folder / files.LABELS


def test_an_age_that_is_taken_out_of_the_table_is_not_inherited(entry, planned, tmp_path):
    finish(planned(entry))
    for text, age in (("id,image\na,a.nii", 70), ("id,image,age\na,a.nii,", None)):
        (tmp_path / "a.csv").write_text(text)
        job = planned(*list_scans([tmp_path / "a.csv"]))
        assert (job.entry.age, job.is_done()) == (age, age is not None)


@pytest.mark.parametrize(("covariates", "kept"), [({}, True), ({"age": 70}, False)])
def test_a_score_outlasts_a_new_age_only_if_it_read_none(covariates, kept, entry, planned):
    finish(planned(entry), {"scores": "key"}, predictions=[{"covariates": covariates}])
    assert "scores" in _with_earlier_parts(planned(entry)).keys
    assert ("scores" in _with_earlier_parts(planned(replace(entry, age=80.0))).keys) == kept


def test_only_a_refusal_of_the_scan_itself_replaces_an_older_versions_result(entry, planned):
    labels = finish(planned(entry), {"code": "older"})
    refused, failed = (Result("a", entry.source, status) for status in ("refused", "failed"))
    assert not planned(entry).standing(refused)
    assert planned(entry).standing(failed)
    assert planned(replace(entry, aligned=True)).standing(refused)
    labels.write_text("corrected")
    assert planned(entry).standing(refused)


def test_a_correction_holds_for_its_own_series_and_segmenter(entry, planned):
    (labels := finish(planned(entry))).write_text("corrected")
    assert planned(replace(entry, series=3)).entry.segmentation == labels
    assert planned(replace(entry, series=5)).entry.segmentation is None
    assert planned(replace(entry, segmentation_source="built-in")).entry.segmenter == 1


def test_a_scan_that_was_moved_keeps_its_result_and_its_correction(entry, planned, tmp_path):
    (labels := finish(planned(entry))).write_text("corrected")
    moved, out = replace(entry, image=tmp_path / "b.nii"), tmp_path / "out"
    moved.image.write_text("a scan")
    assert not moved_scans([moved], out)  # a copy is another input
    entry.image.unlink()
    assert assign_ids([("a", moved.source)], out, moved=moved_scans([moved], out)) == ["a"]
    assert planned(moved).entry.segmentation == labels
    moved.image.write_text("another scan")
    assert not moved_scans([moved], out)
