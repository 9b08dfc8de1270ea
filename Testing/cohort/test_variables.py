import pytest

from HippoADLib.cohort.contrasts import contrast_in
from HippoADLib.cohort.table import read_table
from HippoADLib.cohort.variables import domain_of, encoded, value_of
from HippoADLib.errors import HippoADError


@pytest.fixture
def table(tmp_path):
    def with_column(name, cells):
        rows = (f"s{number},{cell}" for number, cell in enumerate(cells.split("|")))
        (tmp_path / "a.csv").write_text("\n".join([f"id,{name}", *rows]))
        return read_table(tmp_path / "a.csv")

    return with_column


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("clinic", "Oslo|oslo|Bergen|Bergen", [[0, 1], [0, 1], [1, 0], [1, 0]]),
        ("site_id", "1|2|1.0|2", [[1, 0], [0, 1], [1, 0], [0, 1]]),
        ("mmse", "30|28|21|2.5", [[30], [28], [21], [2.5]]),
    ],
)
def test_a_column_is_numbers_or_categories(name, cells, expected, table):
    read = table(name, cells)
    found = [value_of(read, row, name) for row in read.rows]
    assert [encoded(value, domain_of(name, found)) for value in found] == expected


def test_a_slip_among_numbers_is_a_wrong_cell_and_names_are_no_covariate(table):
    read = table("mmse", "30|2o|21|25")
    assert [value_of(read, row, "mmse") for row in read.rows] == [30, None, 21, 25]
    assert 'has "2o"' in next(iter(read.problems))
    with pytest.raises(HippoADError, match="3 categories in 3 scans"):
        domain_of("name", ["a", "b", "c"])


@pytest.mark.parametrize(
    ("name", "cells", "groups", "phrase"),
    [
        ("DX", "AD|CN|MCI|control", (), "dementia minus control"),
        ("DX", "AD|CN|MCI", ("MCI", "AD"), "dementia minus mci"),
        ("status", "AD|CN|AD", (), "AD minus CN"),
        ("group", "2|1|2", (), "group 2 minus group 1"),
        ("Gender", "M|F|female", (), "male minus female"),
        ("sex", "M|F", ("M", "F"), "female minus male"),
        ("Age", "70|71|80", (), "for each year of Age"),
    ],
)
def test_the_controls_are_the_reference(name, cells, groups, phrase, table):
    assert contrast_in(table(name, cells), name, groups).phrase == phrase
