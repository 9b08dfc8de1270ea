"""What a reviewer decided about a batch holds in a study of the same scans."""

from dataclasses import replace

import pytest

from HippoADLib.cohort.cohort import Selection, read_cohort
from HippoADLib.errors import HippoADError
from HippoADLib.results import files, review
from HippoADLib.results.result import Result, read_result


@pytest.fixture
def table(tmp_path):
    """Of three scans. In `out`, a is accepted, b rejected and c corrected."""
    for name in "abc":
        scan, folder = tmp_path / f"{name}.nii", tmp_path / "out" / name
        scan.write_text(name)
        folder.mkdir(parents=True)
        outline = {"source": "built-in", "corrected": name == "c"}
        result = Result(name, str(scan), segmentation=outline, keys={"scan": files.digest(scan)})
        (folder / files.RESULT).write_bytes(result.to_bytes())
        (folder / files.LABELS).touch()
    (tmp_path / "out" / files.LEDGER).touch()
    review.write_review(tmp_path / "out" / "a", review.ACCEPTED)
    review.write_review(tmp_path / "out" / "b", review.REJECTED, "Mr B moved")
    (tmp_path / "cohort.csv").write_text("id,image,diagnosis\na,a.nii,0\nb,b.nii,1\nc,c.nii,1\n")
    return tmp_path / "cohort.csv"


def test_a_batch_beside_the_table_is_heeded(table):
    cohort = read_cohort(table, "diagnosis")
    assert [(each.id, each.reason) for each in cohort.left_out] == [("b", "rejected in the review")]
    outlines = [member.entry.segmentation for member in cohort.members]
    assert outlines == [None, table.parent / "out" / "c" / files.LABELS]


def test_an_edit_counts_before_the_batch_is_run_again(table):
    folder = table.parent / "out" / "a"
    written = {files.LABELS: files.digest(folder / files.LABELS)}
    result = replace(read_result(folder), files=written)
    (folder / files.RESULT).write_bytes(result.to_bytes())
    assert read_cohort(table, "diagnosis").members[0].entry.segmentation is None
    (folder / files.LABELS).write_text("edited")
    assert read_cohort(table, "diagnosis").members[0].entry.segmentation == folder / files.LABELS


def test_a_review_goes_with_its_scan_and_not_with_its_path(table, tmp_path_factory):
    table = table.parent.rename(tmp_path_factory.mktemp("far") / "moved") / table.name
    cohort = read_cohort(table, "diagnosis")
    assert cohort.left_out[0].id == "b" and cohort.members[1].entry.segmentation


def test_another_scan_at_the_same_path_is_not_reviewed(table):
    for name in ("b.nii", "c.nii"):
        table.with_name(name).write_text("another scan")
    assert [m.entry.segmentation for m in read_cohort(table, "diagnosis").members] == [None] * 3


def test_another_tools_corrected_outline_does_not_replace_a_built_in_one(table):
    folder = table.parent / "out" / "c"
    result = replace(read_result(folder), segmentation={"source": "first", "corrected": True})
    (folder / files.RESULT).write_bytes(result.to_bytes())
    assert read_cohort(table, "diagnosis").members[1].entry.segmentation is None


def test_a_batch_elsewhere_is_named(table, tmp_path_factory):
    out = (table.parent / "out").rename(tmp_path_factory.mktemp("far") / "out")
    assert not read_cohort(table, "diagnosis").left_out
    assert read_cohort(table, "diagnosis", selection=Selection(reviews=out)).left_out[0].id == "b"
    with pytest.raises(HippoADError, match="not an output folder"):
        read_cohort(table, "diagnosis", selection=Selection(reviews=out.parent))


def test_a_copy_of_the_results_table_carries_its_verdicts(table):
    table.write_text("id,input,review,diagnosis\na,a.nii,Rejected: blur,0\nc,c.nii,accepted,1\n")
    assert [each.id for each in read_cohort(table, "diagnosis").left_out] == ["a"]
