"""Knowing one person under two IDs. Simulated people are far more alike than real ones."""

from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

from HippoADLib.cohort import simulation
from HippoADLib.cohort.cohort import Member
from HippoADLib.cohort.entry import Entry
from HippoADLib.imaging.anatomy import SAME_PERSON, signature, similarity
from HippoADLib.imaging.image import Grid
from HippoADLib.imaging.preprocessing import preprocess
from HippoADLib.imaging.reading import read_image
from HippoADLib.imaging.resampling import resample
from HippoADLib.learning.roster import Roster
from HippoADLib.representations.recipe import Recipe
from HippoADLib.results import files
from HippoADLib.study.input_cache import CachedInput
from HippoADLib.study.known_people import KnownPeople, anatomy_file, ids_file
from HippoADLib.study.preparation import Preparation, PreparedScan, anatomies, people_of_scans
from Testing.helpers import motion


@pytest.fixture(scope="module")
def scans(subject, tmp_path_factory):
    """Eight people, and then the first again, resampled and with another contrast."""
    grid, folder = simulation.GRID, tmp_path_factory.mktemp("anatomy")
    hippocampi = subject.segmentation.label_map(grid, np.eye(4)).data > 0
    brain = simulation.Anatomy.of(subject.scan.sample(grid).data, hippocampi)
    images = [simulation.draw_scan(brain, simulation.draw_person(n, 1, 0)) for n in range(8)]
    other_grid = Grid((90, 50, 50), motion((3, 0, 2), shift=(-57, -56, -47), scale=1.3))
    images.append(resample(images[0].with_data(images[0].data ** 1.4), other_grid))
    found = []
    for name, image in zip(map(str, range(9)), images, strict=True):
        save_file({"anatomy": signature(preprocess(image, aligned=True))}, folder / name)
        member = Member(Entry(name, Path(name)), name, (0,), {})
        found.append(PreparedScan(member, (CachedInput(folder / name, Recipe(), name),)))
    return found


def test_a_resampled_copy_is_its_person_and_nobody_else_is(scans):
    people = people_of_scans(scans)
    assert people[0] == people[8] and len(set(people)) == 8


def test_a_study_knows_its_people_by_their_anatomy(scans, tmp_path):
    (tmp_path / files.TRAINED_ON).write_bytes(ids_file(scan.member.person for scan in scans[:5]))
    (tmp_path / files.TRAINED_ON_ANATOMY).write_bytes(anatomy_file(anatomies(scans[:5])))
    known = KnownPeople.of(tmp_path / "a.hippoad", Roster())
    (refused,) = known.refuse_in(Preparation(scans[5:], [])).refused
    assert refused.member.person == "8" and "their anatomy matches" in refused.error.cause


def test_real_people_differ_and_match_their_rescans(data):
    first, again, other = (
        signature(preprocess(read_image(data / f"oasis_slabs/images/OAS1_{name}.nii.gz"), True))
        for name in ("0061_MR1", "0061_MR2", "0001_MR1")
    )
    assert similarity(first, other) < SAME_PERSON < similarity(first, again)
    assert similarity(first, first) == pytest.approx(1)


def test_a_roster_of_format_1_knows_an_id_with_its_visit():
    member = Member(Entry("P1_bl", Path()), "p1", (0.0,), {})
    assert KnownPeople(Roster.of(["p1_bl"])).has_id(member)
    assert not KnownPeople(Roster.of(["p2_bl"])).has_id(member)
