import csv

import pytest

from HippoADLib.cohort.entry import Entry
from HippoADLib.pipeline.batch import write_listing
from HippoADLib.pipeline.failures import explained
from HippoADLib.reports.pages import contact_sheet
from HippoADLib.results.folder import draft_folder, publish
from HippoADLib.results.ids import assign_ids
from HippoADLib.results.listing import list_reviews, read_rows
from HippoADLib.results.result import Result
from HippoADLib.results.table import as_row, results_table


def write(out, content, source="/a.nii"):
    with draft_folder(out) as draft:
        (draft / "outline").write_text(content)
        publish(draft, Result("a", source), out / "earlier-1")


@pytest.mark.parametrize(
    ("name", "expected"),
    [("../x", "_x"), ("CON", "_CON"), ("=1+1", "_1+1"), ("..", "scan"), ("Müller 1", "Müller 1")],
)
def test_an_id_is_a_safe_folder_name(name, expected, tmp_path):
    assert assign_ids([(name, "/a")], tmp_path) == [expected]


def test_shared_names_get_distinct_ids_whatever_the_order(tmp_path):
    scans = [("T1", "/a/T1.nii"), ("t1", "/b/t1.nii")]
    ids = assign_ids(scans, tmp_path)
    assert len({name.lower() for name in ids}) == 2
    assert assign_ids(scans[::-1], tmp_path) == ids[::-1]


def test_only_the_same_scan_takes_an_existing_folder(tmp_path):
    write(tmp_path, "first")
    (tmp_path / "theirs").mkdir()
    assert assign_ids([("a", "/a.nii")], tmp_path) == ["a"]
    assert assign_ids([("a", "/other/a.nii")], tmp_path) != ["a"]
    assert assign_ids([("theirs", "/a.nii")], tmp_path) != ["theirs"]


def test_a_new_result_keeps_what_the_user_added_or_changed(tmp_path):
    write(tmp_path, "first")
    (tmp_path / "a" / "notes").write_text("mine")
    write(tmp_path, "second")
    assert [(tmp_path / "a" / name).read_text() for name in ("outline", "notes")] == [
        "second",
        "mine",
    ]
    (tmp_path / "a" / "outline").write_text("corrected")
    assert [path.name for path in tmp_path.iterdir()] == ["a"]
    write(tmp_path, "third")
    assert (tmp_path / "earlier-1" / "a" / "outline").read_text() == "corrected"
    assert (tmp_path / "a" / "notes").read_text() == "mine"


def test_rows_are_read_with_every_column_from_any_version(tmp_path):
    (tmp_path / "results.csv").write_text(
        "id,input,status,message,score,score_2,risk_1y_2\na,'=a.nii,ok,,0.2,0.7,0.1\n"
    )
    (row,) = read_rows(tmp_path)
    assert (row["input"], row["score_2"], row["risk_1y_2"]) == ("=a.nii", "0.7", "0.1")
    assert row["left_mm3"] == ""


def test_users_text_stays_text(tmp_path):
    result = Result("a", "=cmd()", "failed", "<script>", measurements={"asymmetry_percent": -1.5})
    (tmp_path / "results.csv").write_bytes(results_table([as_row(result)]))
    (tmp_path / "contact_sheet.html").write_bytes(contact_sheet([result]))
    (row,) = csv.DictReader((tmp_path / "results.csv").read_text().splitlines())
    assert (row["input"], row["asymmetry_percent"]) == ("'=cmd()", "-1.5")
    assert "&lt;script&gt;" in (tmp_path / "contact_sheet.html").read_text()


def test_the_contact_sheet_puts_the_worst_first(tmp_path):
    margins = {"good": 0.9, "doubtful": 0.1, "fair": 0.5}
    results = [
        Result(name, "", checks={"fit": {"margin": margin}}) for name, margin in margins.items()
    ]
    (tmp_path / "contact_sheet.html").write_bytes(
        contact_sheet([*results, Result("bad", "", "refused")])
    )
    page = (tmp_path / "contact_sheet.html").read_text()
    assert sorted([*margins, "bad"], key=lambda name: page.index(f">{name}<")) == [
        "bad",
        "doubtful",
        "fair",
        "good",
    ]


def test_a_negative_number_stays_one_when_a_verdict_is_listed(tmp_path):
    columns = {"memory": "-0.5", "note": "-1+1"}
    write_listing(tmp_path, [Result("a", "/a", measurements={"left_z": -1.5}, columns=columns)])
    list_reviews(tmp_path)
    (row,) = csv.DictReader((tmp_path / "results.csv").read_text().splitlines())
    assert (row["left_z"], row["memory"], row["note"]) == ("-1.5", "-0.5", "'-1+1")


def test_the_cause_that_a_study_shares_quotes_nothing_of_an_unexpected_error(tmp_path):
    error = explained(ValueError("no field in /data/P001.nii"), Entry("a", tmp_path))
    assert error.cause == "unexpected ValueError" and "/data/P001.nii" in str(error)
