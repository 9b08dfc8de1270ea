import numpy as np
import pytest

from HippoADLib.cohort.clocks import best_clock
from HippoADLib.cohort.timelines import read_timelines
from HippoADLib.imaging.image import Image
from Testing.helpers import saved


def years_in(path):
    """Each person's years since their first scan, or None where nothing tells them."""
    found = {}
    for timeline in read_timelines(path):
        clock = best_clock([scan.clocks for scan in timeline.scans])
        years = sorted(scan.clocks[clock] for scan in timeline.scans if clock in scan.clocks)
        found[timeline.person] = [round(each - years[0], 2) for each in years] or None
    return found


def scans(folder, *names):
    for name in names:
        saved(Image(np.ones((2, 2, 2), np.uint8), np.eye(4)), folder / name)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("id,image,date|Ann,a.nii,2021-07-02|Ann,b.nii,2020-01-01", {"Ann": [0, 1.5]}),
        ("id,image,date|p,a.nii,2020-01-01|p,b.nii,2020-01-01", {"p": [0, 0]}),
        ("id,image,date|p,a.nii,01/02/2020|p,b.nii,03/04/2021", {"p": None}),
        ("id,image,date|p,a.nii,2020-01-01|p,b.nii,soon|p,c.nii,2021-01-01", {"p": [0, 1]}),
        ("id,image,visit|p,a.nii,bl|p,b.nii,m18", {"p": [0, 1.5]}),
        ("id,image,visit|p,a.nii,0|p,b.nii,12", {"p": [0, 1]}),
        ("id,image,visit|p,a.nii,1|p,b.nii,2", {"p": None}),
        ("id,image,visit,Years|p,a.nii,1,0|p,b.nii,2,2.5", {"p": [0, 2.5]}),
        ("id,image,Time (days)|p,a.nii,0|p,b.nii,730", {"p": [0, 2]}),
        ("id,image,months|p,2024-01-05/a.nii,0|p,2024-01-09/b.nii,24", {"p": [0, 2]}),
        ("id,image|P7_bl,P7_bl.nii|P7_m12,P7_m12.nii", {"P7": [0, 1]}),
        ("id,person,image,visit|1,x,a.nii,bl|2,x,b.nii,y1|3,x_m12,c.nii,bl",
         {"x": [0, 1], "x_m12": None}),
    ],
)  # fmt: skip
def test_a_table_tells_the_interval_in_many_ways_or_not_at_all(tmp_path, text, expected):
    (tmp_path / "visits.csv").write_text(text.replace("|", "\n"))
    assert years_in(tmp_path / "visits.csv") == expected


def test_whole_years_of_age_and_equal_header_dates_tell_no_interval():
    assert best_clock([{"age": 70, "DICOM": 1900}, {"age": 71, "DICOM": 1900}]) is None
    assert best_clock([{"age": 70.2}, {"age": 71.5}]) == "age"


@pytest.mark.parametrize("participants", ["", "participant_id\tgroup\nsub-01\tdrug\n"])
def test_a_bids_folder_gives_one_scan_for_each_session(tmp_path, participants):
    sessions = {"01": ("M000", "M018"), "02": ("a", "b"), "03": ("1", "2")}
    for subject, own in sessions.items():
        for name, kind in (
            (name, kind) for name in own for kind in ("run-1_T1w", "run-2_T1w", "T2w")
        ):
            scans(tmp_path, f"sub-{subject}/ses-{name}/anat/sub-{subject}_ses-{name}_{kind}.nii")
    dates = "session_id\tacq_time\nses-a\t2022-01-01T10:00:00\nses-b\t2020-01-01T10:00:00\n"
    (tmp_path / "sub-02/sub-02_sessions.tsv").write_text(dates)
    if participants:
        (tmp_path / "participants.tsv").write_text(participants)
    assert years_in(tmp_path) == {"sub-01": [0, 1.5], "sub-02": [0, 2], "sub-03": None}


def test_an_adni_download_is_dated_by_its_folders_with_or_without_a_table(tmp_path):
    for person, day in (("0295", "2006-04-18"), ("0295", "2007-10-18"), ("0413", "2006-05-02")):
        scans(
            tmp_path, f"ADNI/002_S_{person}/MPRAGE/{day}_08_20_30.0/I1/ADNI_002_S_{person}_MR.nii"
        )
    expected = {"002_S_0295": [0, 1.5], "002_S_0413": None}
    assert years_in(tmp_path) == expected
    rows = (
        "295,002_S_0295,bl,2006-05-09,CN",
        "295,002_S_0295,m18,2007-10-01,CN",
        "413,002_S_0413,bl,2006-05-19,CN",
    )
    (tmp_path / "ADNIMERGE.csv").write_text("\n".join(["RID,PTID,VISCODE,EXAMDATE,DX", *rows]))
    assert years_in(tmp_path / "ADNIMERGE.csv") == expected


def test_a_scan_that_a_review_rejected_is_marked(tmp_path):
    (tmp_path / "visits.csv").write_text("id,image,review\np,a.nii,accepted\np,b.nii,rejected")
    (timeline,) = read_timelines(tmp_path / "visits.csv")
    assert [scan.rejected for scan in timeline.scans] == [False, True]
