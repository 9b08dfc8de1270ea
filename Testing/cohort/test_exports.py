"""The studies' own tables, with invented rows."""

import pytest

from HippoADLib.cohort.cohort import Selection, read_cohort
from HippoADLib.cohort.people import person_of
from HippoADLib.errors import HippoADError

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
