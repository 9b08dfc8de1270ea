"""The studies' own tables, with invented rows."""

import pytest

from HippoADLib.cohort.cohort import Selection, read_cohort
from HippoADLib.cohort.inputs import list_scans
from HippoADLib.cohort.people import people_of, person_of
from HippoADLib.errors import HippoADError
from Testing import dicom_writing

# Diagnoses at months 0, 12, 24 and 36: 1 control, 2 MCI, 3 dementia.
COURSES = {11: "2233", 12: "2 2 ", 13: "2323", 14: "2111", 15: "2", 16: "1233", 17: "3333"}
VISITS = [
    (rid, month, stage.strip())
    for rid, course in COURSES.items()
    for month, stage in zip((0, 12, 24, 36), course, strict=False)
]
WORDS = {"1": "CN", "2": "MCI", "3": "Dementia", "": ""}


def code(month):
    return f"m{month}" if month else "bl"


def write(path, header, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    mark = "\t" if path.suffix == ".tsv" else ","
    path.write_text("\n".join(mark.join(map(str, row)) for row in (header.split(), *rows)))
    return path


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def adni_scans(folder):
    for rid in COURSES:
        days = ("2009-12-20_08_00_00.0/I1/right.nii", "2011-01-04_08_00_00.0/I2/later.nii")
        touch(folder, *(f"ADNI/002_S_00{rid}/MPRAGE/{day}" for day in days))


def adnimerge(folder):
    adni_scans(folder)
    rows = [
        (r, f"002_S_00{r}", code(m), f"{2010 + m // 12}-01-05", "AD", 70, "Male", 16, WORDS[s])
        for r, m, s in reversed(VISITS)
    ]
    return write(
        folder / "ADNIMERGE.csv", "RID PTID VISCODE EXAMDATE DX_bl AGE PTGENDER PTEDUCAT DX", rows
    )


def dxsum(folder):
    adni_scans(folder)
    write(
        folder / "PTDEMOG.csv",
        "RID VISCODE PTGENDER PTDOBYY PTEDUCAT",
        [(r, "sc", 1, 1940, 16) for r in COURSES],
    )
    changes = {"1": 7, "2": 8, "3": 5, "": -4}
    rows = [
        (
            r,
            "v03",
            code(m),
            f"{2010 + m // 12}-01-05",
            *((s or "NA", -4) if m < 24 else (-4, changes[s])),
        )
        for r, m, s in VISITS
    ]
    screening = [(r, "v01", "sc", "2009-12-01", 3, -4) for r in COURSES]
    return write(
        folder / "DXSUM.csv", "rid viscode viscode2 examdate dxcurren dxchange", screening + rows
    )


def aibl(folder):
    touch(
        folder, *(f"AIBL/{rid}/MPRAGE/2010-01-05_08_00_00.0/right.nii" for rid in (*COURSES, 111))
    )
    write(
        folder / "aibl_ptdemog_01.csv",
        "RID VISCODE PTGENDER PTDOB",
        [(r, "bl", 1, "/1940") for r in COURSES],
    )
    write(
        folder / "aibl_cdr_01.csv",
        "RID VISCODE EXAMDATE",
        [(r, "bl", "01/05/2010") for r in COURSES],
    )
    rows = [(r, 1, code(m), s or 7) for r, m, s in VISITS]
    return write(folder / "aibl_pdxconv_01.csv", "RID SITEID VISCODE DXCURREN", rows)


def bids(folder):
    write(
        folder / "participants.tsv", "participant_id sex", [(f"sub-{r}", "male") for r in COURSES]
    )
    for rid in COURSES:
        rows = [(f"ses-M{m:03}", WORDS[s] or "n/a", 70 + m // 12) for r, m, s in VISITS if r == rid]
        write(folder / f"sub-{rid}" / f"sub-{rid}_sessions.tsv", "session_id diagnosis age", rows)
        anat = f"sub-{rid}/ses-{{0}}/anat/sub-{rid}_ses-{{0}}_{{1}}.nii.gz"
        names = (("M000", "acq-right_T1w"), ("M000", "FLAIR"), ("M012", "T1w"))
        touch(folder, *(anat.format(*each) for each in names))
    return folder


@pytest.mark.parametrize("export", [adnimerge, dxsum, aibl, bids])
def test_visits_become_time_and_event_by_the_papers_rules(export, tmp_path):
    cohort = read_cohort(export(tmp_path), "prognosis", ["age", "sex"])
    assert {m.entry.name[-2:]: m.target for m in cohort.members} == {"11": (1, 24), "12": (0, 24)}
    for member in cohort.members:
        assert "right" in member.entry.image.name
        assert f"{member.entry.name[-2:]}/" in member.entry.image.as_posix()
        assert member.entry.values == {"age": 70, "sex": 1}
    reasons = {each.id[-2:]: each.reason for each in cohort.left_out}
    for rid, words in ((13, "both ways"), (14, "neither"), (15, "no follow-up"), (16, "not MCI")):
        assert words in reasons[str(rid)]


@pytest.mark.parametrize("export", [adnimerge, dxsum, aibl, bids])
def test_diagnosis_takes_the_baseline_and_lists_mci_as_left_out(export, tmp_path):
    cohort = read_cohort(export(tmp_path), "diagnosis")
    assert {m.entry.name[-2:]: m.target for m in cohort.members} == {"16": (0,), "17": (1,)}
    assert [each.reason[:3] for each in cohort.left_out] == ["MCI"] * 5


def test_oasis_ratings_and_rescans(tmp_path):
    rows = [
        ("OAS1_0001_MR1", "F", 74, 0),
        ("OAS1_0001_MR2", "F", 74, 0),
        ("OAS1_0002_MR1", "M", 80, 0.5),
    ]
    rows += [("OAS1_0003_MR1", "M", 20, ""), ("OAS1_0004_MR1", "M", 90, 2)]
    touch(tmp_path / "scans", *(f"{row[0]}.nii" for row in rows[:4]))
    table = write(tmp_path / "oasis.csv", "ID M/F Age CDR", rows)
    cohort = read_cohort(table, "diagnosis", selection=Selection(tmp_path / "scans"))
    assert [(m.entry.image.stem, m.target[0]) for m in cohort.members] == [
        (row[0], row[3] > 0) for row in rows[:3]
    ]
    assert cohort.sizes == [1, 1]
    assert [each.reason[:7] for each in cohort.left_out] == ["no diag", "no scan"]


def test_a_scan_from_a_later_visit_is_not_taken_for_the_baseline(tmp_path):
    table = adnimerge(tmp_path)
    next(tmp_path.glob("ADNI/002_S_0011/*/2009*/*/*")).unlink()
    reasons = {each.id: each.reason for each in read_cohort(table, "prognosis").left_out}
    assert "from the baseline" in reasons["002_S_0011"]


def test_one_person_is_known_by_each_of_their_ids():
    assert len({person_of(name) for name in ("002_S_0295", "ADNI_295", "sub-ADNI002S0295")}) == 1
    assert len({person_of(name) for name in ("ADNI_295", "AIBL_295", "295", "0295")}) == 4
    assert person_of("sub-01_ses-M012") == person_of("sub-01") != person_of("sub-010")
    assert person_of("P1_MR2") == person_of("p1_ses-02") == person_of("P1")


@pytest.mark.parametrize(
    ("ids", "right", "others"),
    [
        ("2 1", "1.5T/2_T1w.nii", ["3_tesla/9.nii", "2/1.nii"]),
        ("002_S_0295 011_S_0002", "002/002_S_0295/a.nii", ["002/002_S_0999/a.nii"]),
        ("P1", "P1_bl.nii", ["P1_m12.nii", "P10_bl.nii"]),
        ("M012", "M012/t1.nii", []),
        ("P1", "P1/ses-01/P1_T1w.nii", ["P1/ses-01/P1_FLAIR.nii", "P1/ses-02/P1_T1w.nii"]),
        ("P1", "P1/MP-RAGE/2006-04-18/a.nii", ["P1/FDG_PET/2006-04-01/a.nii"]),
        ("sub-01", "sub-01/ses-20200101/anat/sub-01_ses-20200101_T1w.nii", []),
        ("OAS1_0001_MR1", "sub-OASIS10001/ses-M000/t1.nii", []),
    ],
)
def test_only_the_right_person_gets_a_scan(ids, right, others, tmp_path):
    touch(tmp_path, right, *others)
    table = write(tmp_path / "a.csv", "id diagnosis", [(name, "AD") for name in ids.split()])
    (member,) = read_cohort(table, "diagnosis").members
    assert (member.entry.name, member.entry.image) == (ids.split()[0], tmp_path / right)


def test_each_visit_gets_its_own_scan_or_none(tmp_path):
    touch(tmp_path, "P1/ses-M000/a.nii", "P1/ses-M012/a.nii")
    rows = [("P1", visit, 36 - 12 * n, 1) for n, visit in enumerate(("bl", "m12", 24))]
    cohort = read_cohort(write(tmp_path / "a.csv", "id visit time event", rows), "prognosis")
    assert [member.entry.image.parent.name for member in cohort.members] == ["ses-M000", "ses-M012"]


def test_an_unscheduled_visit_counts_by_its_date(tmp_path):
    touch(tmp_path, "002_S_0011.nii")
    visits = (
        ("bl", "2010-01-01", "MCI"),
        ("m12", "2011-01-01", "MCI"),
        ("uns1", "2011-07-01", "MCI to Dementia"),
    )
    table = write(
        tmp_path / "a.csv", "RID PTID VISCODE EXAMDATE DX", [(11, "002_S_0011", *v) for v in visits]
    )
    assert read_cohort(table, "prognosis").members[0].target == pytest.approx((1, 18), abs=0.1)


def test_a_participants_diagnosis_is_no_follow_up(tmp_path):
    write(tmp_path / "participants.tsv", "participant_id diagnosis", [("sub-1", "MCI")])
    write(tmp_path / "sub-1" / "sub-1_sessions.tsv", "session_id", [["ses-M024"], ["ses-M000"]])
    with pytest.raises(HippoADError, match="no follow-up"):
        read_cohort(tmp_path, "prognosis")


@pytest.mark.parametrize(
    ("names", "people"),
    [
        ("P1_bl P1_m12 p1-V2 P1 P1_2019-03-04 P1.followup", 1),
        ("smith_bl smith_m06 P2_m12 P2_m24_T1w", 2),
        ("OAS30001_MR_d0129 OAS30001_MR_d0757 sub-OAS30001 OAS30002_MR_d0129", 2),
        ("AD_M01 AD_M02 AD_M03 CN_V01 CN_V02", 5),
        ("site1_M001 site1_M003 site1_M006", 3),
        ("Müller Mu\u0308ller Möller", 2),
    ],
)
def test_a_visits_ending_is_told_from_a_persons_number(names, people):
    assert len(set(people_of(names.split()))) == people


def chosen(table, task="diagnosis"):
    """Each member's target and scan, and each other person's reason."""
    cohort = read_cohort(table, task)
    found = {m.entry.name: (*m.target, m.entry.image.as_posix()) for m in cohort.members}
    return found | {each.id: each.reason for each in cohort.left_out}


def test_an_adni_examination_gives_its_first_mprage_within_120_days(tmp_path):
    downloaded = {
        "B1-Calibration_Body": "08_05_00.0/I1",
        "Field_Mapping": "08_10_00.0/I2",
        "MP-RAGE_REPEAT": "08_30_00.0/I4",
        "MP-RAGE": "08_20_00.0/I3",
    }
    for rid, day in ((11, "2009-12-20"), (12, "2012-12-20")):
        for number, (name, time) in enumerate(downloaded.items()):
            slices = dicom_writing.series(number, name, StudyInstanceUID=f"1.{rid}")[:1]
            dicom_writing.write(slices, tmp_path / f"ADNI/002_S_00{rid}/{name}/{day}_{time}")
    touch(tmp_path, *(f"002_S_0013/{n}/2009-12-20_{t}/a.nii" for n, t in downloaded.items()))
    rows = [(rid, f"002_S_00{rid}", "bl", "2010-01-05", "CN") for rid in (11, 12, 13)]
    found = chosen(write(tmp_path / "a.csv", "RID PTID VISCODE EXAMDATE DX", rows))
    assert found["002_S_0011"][1].endswith("/I3") and "/I3/" in found["002_S_0013"][1]
    assert "from the baseline" in found["002_S_0012"]
    assert [entry.image.name for entry in list_scans([tmp_path / "ADNI"])] == ["I3", "I3"]


def test_aibl_dates_each_scan_by_its_own_tables(tmp_path):
    table = aibl(tmp_path)
    for rid in (16, 17):
        folder = tmp_path / f"AIBL/{rid}/MPRAGE"
        (folder / "2010-01-05_08_00_00.0").rename(folder / "2010-09-03_08_00_00.0")
    rows = [(16, "bl", "09/03/2010"), (17, "m18", "09/03/2010")]
    write(tmp_path / "aibl_mri3meta_01.csv", "RID VISCODE EXAMDATE", rows)
    found = chosen(table)
    assert found["AIBL_16"][0] == 0 and "from the baseline" in found["AIBL_17"]
    for name in ("mri3meta", "cdr"):
        (tmp_path / f"aibl_{name}_01.csv").unlink()
    with pytest.raises(HippoADError, match="date of the visit is unknown"):
        chosen(table)


def test_bids_sessions_are_ordered_by_time_and_not_by_name(tmp_path):
    people = {
        "sub-1": [("ses-a", "AD", "2012-01-01T09:00:00"), ("ses-b", "MCI", "2010-01-01T09:00:00")],
        "sub-2": [("ses-followup", "AD", "n/a"), ("ses-pre", "MCI", "n/a")],
        "sub-3": [("ses-a", "AD", "n/a"), ("ses-b", "MCI", "n/a")],
    }
    write(tmp_path / "participants.tsv", "participant_id", [[name] for name in people])
    for name, rows in people.items():
        write(tmp_path / name / f"{name}_sessions.tsv", "session_id diagnosis acq_time", rows)
        for kind in ("ce-gad_T1w", "run-1_T1w"):
            touch(tmp_path, *(f"{name}/{s}/anat/{name}_{s}_{kind}.nii" for s, *_ in rows))
    cohort = read_cohort(tmp_path, "diagnosis", selection=Selection(mci="control"))
    assert [(m.entry.image.name, m.target) for m in cohort.members] == [
        ("sub-1_ses-b_run-1_T1w.nii", (0,)),
        ("sub-2_ses-pre_run-1_T1w.nii", (0,)),
    ]
    assert "order of the sessions" in cohort.left_out[0].reason
    assert chosen(tmp_path, "prognosis")["sub-1"][:2] == pytest.approx((1, 24), abs=0.1)


def test_caps_gives_the_scan_under_t1_linear(tmp_path):
    start = "subjects/sub-{0}/ses-M000/{1}/sub-{0}_ses-M000_{2}.nii.gz"
    for person in (1, 2):
        touch(tmp_path, start.format(person, "t1/spm/dartel/group-a", "T1w_deformation"))
        touch(tmp_path, start.format(person, "t1/spm/segmentation/normalized_space", "T1w"))
    touch(tmp_path, *(start.format(1, "t1_linear", n) for n in ("desc-Crop_T1w", "res-1_T1w")))
    found = chosen(write(tmp_path / "a.csv", "id dx", [("sub-1", "AD"), ("sub-2", "AD")]))
    assert found["sub-1"][1].endswith("t1_linear/sub-1_ses-M000_res-1_T1w.nii.gz")
    assert found["sub-2"].startswith("no scan")
    assert [entry.image.name[:5] for entry in list_scans([tmp_path])] == ["sub-1", "sub-2"]


def test_an_image_search_gives_the_group_at_enrolment(tmp_path):
    images = [
        (1, 11, "SMC", "v02", "Calibration", "1/05/2010"),
        (3, 11, "SMC", "v02", "MPRAGE_Repeat", "1/05/2010"),
        (2, 11, "SMC", "v02", "MPRAGE", "1/05/2010"),
        (4, 11, "SMC", "v11", "MPRAGE", "1/05/2011"),
        (5, 12, "Patient", "sc", "MPRAGE", "1/05/2010"),
        (6, 13, "AD", "sc", "MPRAGE", "1/05/2010"),
        (7, 14, "CN", "init", "MPRAGE", "1/05/2017"),
    ]
    rows = [(f"I{n}", f"002_S_00{rid}", *rest) for n, rid, *rest in images]
    touch(tmp_path, *(f"ADNI_{row[1]}_MR_S9_{row[0]}.nii" for row in rows))
    header = "Image_Data_ID Subject Group Visit Description Acq_Date"
    found = chosen(write(tmp_path / "search.csv", header, rows))
    assert found["002_S_0011"][0] == 0 and found["002_S_0011"][1].endswith("I2.nii")
    assert found["002_S_0013"][0] == 1
    assert (found["002_S_0012"], found["002_S_0014"]) == ("no diagnosis", "no baseline visit")


def test_oasis_2_takes_the_first_visits_rating_and_scan(tmp_path):
    visits = [(1, 2, "Converted", 457, 0.5), (1, 1, "Converted", 0, 0), (2, 1, "Demented", 0, 1)]
    rows = [(f"OAS2_000{p}", f"OAS2_000{p}_MR{v}", g, v, d, cdr) for p, v, g, d, cdr in visits]
    scans = ("0001_MR1", "0001_MR2", "0002_MR2")
    touch(tmp_path, *(f"OAS2_{s}/RAW/mpr-{n}.nifti.img" for s in scans for n in (1, 2)))
    found = chosen(write(tmp_path / "a.csv", "Subject_ID MRI_ID Group Visit MR_Delay CDR", rows))
    assert found["OAS2_0001_MR1"] == (0, f"{tmp_path}/OAS2_0001_MR1/RAW/mpr-1.nifti.img")
    assert found["OAS2_0002_MR1"].startswith("no scan")


def test_oasis_3_takes_the_rating_nearest_to_the_first_scan(tmp_path):
    ratings = [(1, 0, 0), (1, 400, 0.5), (2, 0, 0), (2, 730, 1), (3, 0, 0)]
    rows = [(f"OAS3000{p}", f"OAS3000{p}_UDSb4_d{d:04}", d, 70 + d / 365, c) for p, d, c in ratings]
    for person, day in ((1, "0129"), (1, "0420"), (2, "0757"), (3, "2000")):
        name = f"OAS3000{person}_MR_d{day}/anat{{}}/sub-OAS3000{person}_ses-d{day}_{{}}.nii.gz"
        touch(tmp_path, name.format(1, "T2w"), name.format(2, "T1w"))
    write(tmp_path / "OASIS3_demographics.csv", "OASISID GENDER", [("OAS30002", 2)])
    header = "OASISID OASIS_session_label days_to_visit age_at_visit CDRTOT"
    cohort = read_cohort(write(tmp_path / "cdr.csv", header, rows), "diagnosis")
    assert [(m.entry.image.name[-16:], m.target, m.entry.age) for m in cohort.members] == [
        ("d0129_T1w.nii.gz", (0,), 70),
        ("d0757_T1w.nii.gz", (1,), 72),
    ]
    assert cohort.members[1].entry.sex == "F"
    assert [(each.id, each.reason) for each in cohort.left_out] == [
        ("OAS30003", "no scan at baseline")
    ]
