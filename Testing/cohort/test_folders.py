import pytest

from HippoADLib.cohort.inputs import list_scans
from HippoADLib.errors import HippoADError


def names(folder, *files):
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return [entry.name for entry in list_scans([folder])]


def test_a_folder_lists_its_scans_and_subjects(tmp_path):
    files = (
        "a.nii.gz",
        "b.img",
        "b.hdr",
        "notes.txt",
        "._a.nii.gz",
        "bert/mri/orig.mgz",
        "labels/a.nii",
    )
    assert names(tmp_path, *files) == ["a", "b", "bert"]
    with pytest.raises(HippoADError, match="one segmentation was given for 3 scans"):
        list_scans([tmp_path], segmentation=tmp_path / "a.nii.gz")


def test_scans_of_one_name_are_told_apart_by_their_folders(tmp_path):
    (tmp_path / "loop").symlink_to(tmp_path)
    files = ("p1/t1.nii", "p2/t1.nii", "out/p1/result.json", "out/p1/hippocampus.nii.gz")
    assert names(tmp_path, *files) == ["p1_t1", "p2_t1"]


def test_a_bids_data_set_gives_its_t1_scans_alone(tmp_path):
    files = [
        f"sub-01/ses-{n}/anat/sub-01_ses-{n}_{kind}.nii.gz" for n in "ab" for kind in ("T1w", "T2w")
    ]
    files += ["sub-02/anat/sub-02_T1w.nii", "sub-02/func/sub-02_bold.nii"]
    files += ["derivatives/x/sub-02/anat/sub-02_T1w.nii", "participants.tsv"]
    assert names(tmp_path, *files) == ["sub-01_ses-a_T1w", "sub-01_ses-b_T1w", "sub-02_T1w"]


def test_bids_tables_give_each_scan_its_age_and_sex(tmp_path):
    sessions = ("1/ses-M000", "1/ses-M024", "2/ses-a", "2/ses-b", "3/ses-a")
    names(tmp_path, *(f"sub-{s}/anat/sub-{s.replace('/', '_')}_T1w.nii" for s in sessions))
    (tmp_path / "participants.tsv").write_text(
        "participant_id\tage\tsex\nsub-1\t70\tm\nsub-2\t60\tF\nsub-9\t999\tF\n"
    )
    (tmp_path / "sub-2" / "sub-2_sessions.tsv").write_text("session_id\tage\nses-b\t63\nses-a\tn/a")
    entries = list_scans([tmp_path])
    expected = [(70, "M"), (72, "M"), (60, "F"), (63, "F"), (None, "")]
    assert [(entry.age, entry.sex) for entry in entries] == expected
    assert list_scans([entries[3].image])[0].age_source == "BIDS"
