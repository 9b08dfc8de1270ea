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
