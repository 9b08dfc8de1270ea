"""The plain table as people save it."""

import datetime
import zipfile

import openpyxl
import pytest

from HippoADLib.cohort import sheets
from HippoADLib.cohort.cohort import Selection, read_cohort
from HippoADLib.cohort.controls import healthy_controls
from HippoADLib.cohort.inputs import list_scans
from HippoADLib.errors import HippoADError, TableError

CLEAN = (
    "id,image,diagnosis,time,event,age,sex\n"
    "007,scans/a.nii,control,36,0,74.5,F\n"
    "008,scans/b.nii,dementia,12.5,1,80,M\n"
)
VISITS = "id,date,diagnosis,image\n1,{},MCI,scans/a.nii\n1,{},dementia,\n"


@pytest.fixture
def read(tmp_path):
    (tmp_path / "scans").mkdir()
    for name in "ab":
        (tmp_path / "scans" / f"{name}.nii").touch()

    def members(text, task="diagnosis", covariates=(), name="a.csv", **selection):
        if text is not None:
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_cohort(tmp_path / name, task, covariates, Selection(**selection)).members

    return members


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("80", "080Y").replace("74.5", "74.5 years"),
        CLEAN.replace("sex", "sex,notes").replace(",M", ",M,転居").encode("shift_jis"),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".5", ",5"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , ") + "\n,,,\n",
        "Our cohort, 2026\n\n" + CLEAN.replace("\n008", "\n\n008"),
        CLEAN.replace("/", "\\").replace("007", '="007"'),
        CLEAN.replace("id,image,diagnosis,time", "Subject ID,Scan,DX,Time (months)"),
        CLEAN.replace("id,", "SubjectID,").replace("time", "months"),
        CLEAN.replace("id,", "PTID,"),
        CLEAN.replace("sex", "sex,notes").replace(",F", ',F,"moved,\ntwice"'),
        CLEAN.replace("control", "CN").replace("dementia", "Alzheimer's disease"),
        CLEAN.replace("control", "0").replace("dementia", "1.0"),
        CLEAN.replace(",0,", ",No,").replace(",1,", ",TRUE,").replace(",F", ",female"),
        CLEAN.replace("sex", "sex,notes").replace(",M", ",M,Müller").encode("cp1252"),
    ],
)
@pytest.mark.parametrize("task", ["diagnosis", "prognosis"])
def test_it_reads_like_the_clean_one(read, text, task):
    assert read(text, task, ["age", "sex"]) == read(CLEAN, task, ["age", "sex"])


def test_the_clean_one_is_read_right(read, tmp_path):
    first, second = read(CLEAN, "prognosis", ["Age", "sex"])
    assert (first.entry.name, first.entry.image) == ("007", tmp_path / "scans" / "a.nii")
    assert (first.target, second.target) == ((0, 36), (1, 12.5))
    assert (first.entry.values, second.entry.values["sex"]) == ({"age": 74.5, "sex": 0}, 1)
    assert read(CLEAN.replace("time", "time_years"), "prognosis")[1].target == (1, 150)


def test_a_workbook_keeps_its_zeros_and_dates(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    rows = [
        (7, datetime.date(2020, 1, 2), "MCI", "scans/a.nii"),
        (7, datetime.date(2021, 1, 2), "AD"),
    ]
    for row in (["Visits"], [], ["ID", "Date", "Diagnosis", "Image"], *rows):
        sheet.append(row)
    sheet["A4"].number_format = sheet["A5"].number_format = "000"
    book.save(tmp_path / "a.xlsx")
    (member,) = read(None, "prognosis", name="a.xlsx")
    assert (member.entry.name, member.target) == ("007", pytest.approx((1, 12), abs=0.05))


@pytest.mark.parametrize(
    "dates",
    [
        ("2020-02-01", "2021-03-15"),
        ("01/02/2020", "15/03/2021"),
        ("2/1/20", "3/15/21"),
        ("01.02.2020", "15.3.2021"),
        ("1 Feb 2020", "15-Mar-21"),
        ("20200201", "2021-03-15 09:30:00"),
    ],
)
def test_dates_give_the_months_between_them(read, dates):
    assert read(VISITS.format(*dates), "prognosis")[0].target == pytest.approx((1, 13.4), abs=0.01)


@pytest.mark.parametrize(
    ("text", "task", "cause"),
    [
        ("", "diagnosis", "no row names the columns"),
        (CLEAN.replace("80", "999"), "diagnosis", "row 3, column age.*no person is that old"),
        (CLEAN.replace("80", "-4"), "diagnosis", "row 3, column age"),
        ("id,image\n", "diagnosis", "no scans"),
        ("id,image\n1,scans/a.nii", "diagnosis", "no column named diagnosis"),
        (CLEAN.replace("age", "Diagnosis"), "diagnosis", "two columns"),
        (CLEAN.replace("b.nii", "c.nii"), "diagnosis", "row 3, column image.*no such file"),
        (CLEAN.replace("control", "1").replace("dementia", "2"), "diagnosis", "coded 1 and 2"),
        (CLEAN.replace("control", "MCI"), "diagnosis", "row 2, column diagnosis.*--mci"),
        (CLEAN.replace("control", "n/a"), "diagnosis", "row 2, column diagnosis, is empty"),
        (CLEAN.replace(",F", ',"F'), "diagnosis", "row 2 has a quotation mark"),
        (CLEAN.replace("008", ""), "diagnosis", "row 3, column id, is empty"),
        (CLEAN.replace("id,", "Proband,"), "diagnosis", "no column named id"),
        (CLEAN.replace("dementia", "AD?"), "diagnosis", "row 3, column diagnosis"),
        (CLEAN.replace("diagnosis", "CDR"), "diagnosis", "no column named diagnosis"),
        (VISITS.replace("date", "visit").format(0, 1), "prognosis", "visits or months"),
        (CLEAN.replace("74.5", "74,5"), "diagnosis", "row 2 has more cells"),
        (CLEAN.replace("36", '"1,200"'), "prognosis", "thousands"),
        (CLEAN.replace("36", "3"), "prognosis", "time_years"),
        (CLEAN.replace("12.5", "-1"), "prognosis", "row 3, column time"),
        (CLEAN.replace(",1,", ",2,"), "prognosis", "row 3, column event"),
        (VISITS.format("01/02/2020", "05/03/2021"), "prognosis", "the day or the month"),
        (VISITS.format("43862", "March 2021"), "prognosis", "row 2.*row 3.*write a date"),
    ],
)
def test_what_is_wrong_or_in_doubt_is_named(read, text, task, cause):
    with pytest.raises(HippoADError, match=cause):
        read(text, task)


def test_all_problems_are_found_in_one_reading(read):
    with pytest.raises(TableError) as raised:
        read(
            CLEAN.replace("74.5", "old").replace(",M", ",2").replace("a.nii", "x"),
            covariates=["age", "sex"],
        )
    assert len(raised.value.problems) == 3


def test_what_only_balances_the_folds_may_be_anything(read):
    first, second = read(CLEAN.replace("80", "89+").replace(",F", ",other"))
    assert (first.confounders, second.confounders) == ({"age": 74.5}, {"age": 89, "sex": 1})


def test_the_outcome_is_no_covariate(read):
    with pytest.raises(HippoADError, match="is the outcome"):
        read(CLEAN, covariates=["event"])


@pytest.mark.parametrize(
    ("mci", "targets"), [("leave-out", [1]), ("control", [0, 1]), ("dementia", [1, 1])]
)
def test_mci_counts_as_the_user_says(read, mci, targets):
    assert [m.target[0] for m in read(CLEAN.replace("control", "LMCI"), mci=mci)] == targets


def test_a_table_past_the_limits_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text("image\n" + "a\n" * (sheets.MAX_ROWS + 1))
    with pytest.raises(HippoADError, match="more than 200,000 rows"):
        list_scans([tmp_path / "a.csv"])
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bomb:
        bomb.writestr("xl/sharedStrings.xml", bytes(sheets.MAX_BYTES + 1))
    with pytest.raises(HippoADError, match="more than 100 MB"):
        list_scans([tmp_path / "a.xlsx"])


def test_a_scan_carries_its_age_its_sex_and_the_other_columns(tmp_path):
    (tmp_path / "a.csv").write_text(
        "Site,ID,image,Age,Sex,MMSE,Site\n007,a,a.nii,074Y,female,=1+1,x\n,b,b.nii,60-65,2,n/a\n"
    )
    first, second = list_scans([tmp_path / "a.csv"])
    assert (first.age, first.sex, first.age_source, first.sex_source) == (74, "F", "table", "table")
    assert list(first.columns.items()) == [("Site", "007"), ("MMSE", "=1+1"), ("Site (2)", "x")]
    assert (second.age, second.sex, second.age_source) == (None, "", "")
    assert (second.columns["Age"], second.columns["Sex"]) == ("60-65", "2")


def test_the_age_at_the_scan_comes_before_that_at_the_baseline(tmp_path):
    (tmp_path / "a.csv").write_text("id,image,age_bl,AgeAtScan\na,a.nii,70,78\n")
    assert list_scans([tmp_path / "a.csv"])[0].age == 78


def test_only_adni_and_aibl_have_a_code_for_a_missing_age(tmp_path):
    (tmp_path / "a.csv").write_text("id,image,age\n002_S_0295,a.nii,-4\n")
    assert list_scans([tmp_path / "a.csv"])[0].age is None
    (tmp_path / "a.csv").write_text("id,image,age\np1,a.nii,-4\np2,b.nii,720\n")
    with pytest.raises(TableError, match=r"row 2, column age.*row 3, column age"):
        list_scans([tmp_path / "a.csv"])


def column(name, cells, mark="\t"):
    rows = [(f"p{n}", "scans/a.nii", "AD", "1", cell) for n, cell in enumerate(cells.split("|"))]
    return "\n".join(map(mark.join, [("id", "image", "diagnosis", "event", name), *rows]))


@pytest.mark.parametrize("mark", "\t;")
@pytest.mark.parametrize(
    "cells", ["1.047|365", "1,047|365", "1 047|365", "1'047|365.0", "1.047,0|365", "1047.0|365"]
)
def test_a_thousand_days_are_not_one(read, cells, mark):
    months = [member.target[1] for member in read(column("time_days", cells, mark), "prognosis")]
    assert months == pytest.approx([34.4, 12], abs=0.01)


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("asf", "1.047|0.987", [1.047, 0.987]),
        ("asf", "1.047|1.306", [1.047, 1.306]),
        ("age", "74,512|80", [74.512, 80]),
        ("age", "888M|>89", [74, 89]),
        ("age", "7.45E+01|\uff17\uff14\uff0e\uff15", [74.5, 74.5]),
        ("etiv", "1,500|1,344.5", [1500, 1344.5]),
        ("etiv", "1.047|987", "thousands"),
        ("mmse", "30|29|28|25|22|-4", "code for a missing value"),
        ("education", "8|10|12|16|20|99", "code for a missing value"),
        ("weight", "60|70|75|80|90|99", [60, 70, 75, 80, 90, 99]),
    ],
)
def test_a_covariate_is_read_by_its_own_column(read, name, cells, expected):
    if isinstance(expected, str):
        with pytest.raises(TableError, match=expected):
            read(column(name, cells), covariates=[name])
    else:
        assert [
            m.entry.values[name] for m in read(column(name, cells), covariates=[name])
        ] == expected


@pytest.mark.parametrize("cells", ["16.2|12.5|3", "27.5|4.2|6.1", "340|180|250"])
def test_times_that_may_be_years_or_days_are_refused(read, cells):
    with pytest.raises(HippoADError, match="may not be months"):
        read(column("time", cells), "prognosis")
    assert read(column("time", "6|6|6|12|24"), "prognosis")[4].target == (1, 24)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("names", [("Müller", "Möller"), ("O\u2019Neil", "Šmid"), ("é", "è")])
def test_names_survive_each_of_excels_encodings(read, encoding, names):
    text = "person,image,diagnosis\n{},scans/a.nii,AD\n{},scans/b.nii,CN\n".format(*names)
    assert [m.person for m in read(text.encode(encoding))] == [name.casefold() for name in names]


def test_a_later_sheet_never_beats_the_first(read, tmp_path):
    book = openpyxl.Workbook()
    for sheet, extra in ((book.active, []), (book.create_sheet("2019"), ["age"])):
        sheet.append(["id", "image", "diagnosis", *extra])
        sheet.append([sheet.title, "scans/a.nii", "AD"])
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(HippoADError, match='"Sheet" and "2019"'):
        read(None, name="a.xlsx")
    book["2019"].title = "old"
    book.save(tmp_path / "a.xlsx")
    assert read(None, name="a.xlsx")[0].entry.name == "Sheet"


def test_patient_is_no_diagnosis(read):
    with pytest.raises(TableError, match="write control, MCI or dementia"):
        read(CLEAN.replace("dementia", "Patient"))


def test_each_columns_range_and_unit_are_told(read, tmp_path):
    read(CLEAN.replace("time", "time_days").replace("36", '"1,047"').replace("80", "old"))
    assert read_cohort(tmp_path / "a.csv", "prognosis").readings == [
        "diagnosis: 1 control, 1 dementia",
        "event: 1 censored, 1 with an event",
        "time_days: 12.5 to 1047 days",
        "age: 74.5 to 74.5 years; 1 missing or not understood",
        "sex: 1 F, 1 M",
        "Follow-up: 0.4 to 34.4 months",
    ]


@pytest.mark.parametrize(
    ("filler", "cause"),
    [("\n" * sheets.MAX_LINES, "lines"), (("," * 400 + "\n") * 25_000, "cells")],
    ids=["lines", "cells"],
)
def test_a_table_of_too_many_lines_or_cells_is_refused_unparsed(read, filler, cause):
    with pytest.raises(HippoADError, match=f"more than [\\d,]+ {cause}"):
        read(CLEAN.replace("\n008", f"\n{filler}008"))
    assert read(CLEAN + filler) == read(CLEAN)


def test_norms_leave_out_those_whom_a_rating_calls_impaired(tmp_path):
    (tmp_path / "a.nii").touch()
    rows = "".join(f"p{n},a.nii,70,{cdr}\n" for n, cdr in enumerate(("0", "0.5", "1", "")))
    (tmp_path / "a.csv").write_text(f"id,image,age,CDR\n{rows}")
    cohort = healthy_controls(read_cohort(tmp_path / "a.csv", "diagnosis", outcome_needed=False))
    assert [member.entry.name for member in cohort.members] == ["p0", "p3"]
