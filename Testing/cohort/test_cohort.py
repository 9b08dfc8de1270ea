import numpy as np
import pytest

from HippoADLib.cohort.inputs import list_scans
from HippoADLib.cohort.splits import split_by_person
from HippoADLib.cohort.table import read_table
from HippoADLib.errors import HippoADError

CLEAN = "id,image,diagnosis,aligned\n007,scans/a.nii,control,yes\n008,scans/b.nii,dementia,\n"


@pytest.mark.parametrize("seed", range(5))
def test_no_person_crosses_a_split_and_each_is_tested_once(seed):
    numbers = np.random.default_rng(seed).integers(60, size=150)
    people, classes = numbers.astype(str), (numbers % 3 == 0).astype(int)
    folds = split_by_person(people, classes, 5, seed)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(150))
    for fold in folds:
        parts = (fold.training, fold.validation, fold.test)
        assert sum(len(set(people[part])) for part in parts) == len(set(people))
        assert all(set(classes[part]) == {0, 1} for part in parts)


def test_too_few_people_are_refused():
    with pytest.raises(HippoADError, match="at least 10 people"):
        split_by_person(list("abcdef"), np.array([0, 1] * 3), 5, 0)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , ").replace("id", "ID") + "\n,,,\n",
        CLEAN.replace("/", "\\"),
    ],
)
def test_a_table_as_people_save_it_reads_like_the_clean_one(text, tmp_path):
    (tmp_path / "a.csv").write_bytes(text.encode())
    first, second = read_table(tmp_path / "a.csv")
    assert (first.name, first.image, first.aligned) == ("007", tmp_path / "scans" / "a.nii", True)
    assert (second.diagnosis, second.aligned) == ("dementia", False)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no column named image"),
        ("id,image\n", "no scans"),
        ("id,image\n1,\n", "row 2 has no image"),
        (CLEAN.replace("yes", "maybe"), "maybe"),
    ],
)
def test_a_faulty_table_gets_a_message(text, cause, tmp_path):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(HippoADError, match=cause):
        read_table(tmp_path / "a.csv")


def test_a_folder_lists_its_scans_and_subjects(tmp_path):
    for name in ("a.nii.gz", "b.img", "b.hdr", "notes.txt", "._a.nii.gz", "bert/mri/orig.mgz"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert [entry.name for entry in list_scans([tmp_path])] == ["a", "b", "bert"]
    with pytest.raises(HippoADError, match="one segmentation was given for 3 scans"):
        list_scans([tmp_path], segmentation=tmp_path / "a.nii.gz")
