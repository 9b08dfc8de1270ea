import numpy as np
import pytest

from HippoADLib.cohort.inputs import list_scans
from HippoADLib.errors import HippoADError
from HippoADLib.imaging.image import Image
from HippoADLib.results.result import Result
from Testing.helpers import saved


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
    (tmp_path / "sub-3" / "sub-3_sessions.tsv").touch()
    entries = list_scans([tmp_path])
    expected = [(70, "M"), (72, "M"), (60, "F"), (63, "F"), (None, "")]
    assert [(entry.age, entry.sex) for entry in entries] == expected
    assert list_scans([entries[3].image])[0].age_source == "BIDS"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ("p1/t1.nii p2/t1.vmr code/run.py", "p1_t1 p2"),
        ("ann/t1.nii bob/t1.rar", "ann_t1 bob"),
        ("a/p1/t1.nii a/p2/notes.txt a/p1/qc/x.png", "a_p1_t1 a_p2"),
        ("p1.nii p1.json p2.vmr p3.hdr p4.zip readme", "p1 p3 p4 p2.vmr"),
        ("template.nii p1/t1.nii", "p1_t1 template"),
        ("imagesTr/p1.nii labelsTr/p1.nii", "imagesTr_p1"),
        ("ann.nii bob.rar p1.nii p2/t1.vmr", "ann p1 bob.rar p2"),
        ("a/ann/t1.nii a/bob/t1.nii a/cy/t1.nii a/di/t1.vmr", "a_ann_t1 a_bob_t1 a_cy_t1 a_di"),
        ("t1.nii spm/c1t1.nii", "t1"),
        ("sub-a/anat/sub-a_UNIT1.nii sub-b/func/sub-b_bold.nii", "sub-a_UNIT1 sub-b"),
        ("anat/sub-a_ce-gad_T1w.nii anat/sub-a_T1w.nii anat/sub-a_part-phase_T1w.nii", "sub-a_T1w"),
    ],
)
def test_everybody_gets_a_row_and_nothing_else_does(files, expected, tmp_path):
    assert names(tmp_path, *files.split()) == expected.split()


def test_label_files_beside_the_scans_are_no_scans(tmp_path):
    scan = Image(np.random.default_rng(0).random((8, 8, 8)) * 999, np.eye(4))
    mask = scan.with_data(np.pad(np.full((6, 6, 6), 17, np.uint8), 1))
    for name in ("p1", "p2_mask", "p3_t1"):
        saved(scan, tmp_path / f"{name}.nii")
    for name in ("p1_left", "p3_hippocampus", "p4_seg", "brain_mask", "bob_seg"):
        saved(mask, tmp_path / f"{name}.nii")
    assert names(tmp_path) == ["bob_seg", "p1", "p2_mask", "p3_t1", "p4_seg"]


def test_a_person_whose_folder_took_their_own_results_is_still_listed(tmp_path):
    written = (".hippoad-digests", "t1/hippocampus.nii.gz", "earlier-1/t1/result.json")
    files = ["p1/t1.nii", "p2/t1.nii", *(f"{at}/{n}" for at in ("p1", "out") for n in written)]
    for out in ("p1", "out"):
        (tmp_path / out / "t1").mkdir(parents=True)
        result = Result("t1", "/before/a/move/p1/t1.nii")
        (tmp_path / out / "t1" / "result.json").write_bytes(result.to_bytes())
    assert names(tmp_path, *files) == ["p1_t1", "p2_t1"]
    assert names(tmp_path, ".hippoad-digests", "earlier-1/p/result.json") == ["p1_t1", "p2_t1"]
