"""Reading numbers as spreadsheets write them, where 1.047 may be one or a thousand."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence

_IN_DOUBT = re.compile(r"-?[1-9]\d{0,2}([.,])\d{3}")
_DECIMAL = re.compile(r"-?\d*([.,])\d+")
# 1 047, 1'047, 1.047,5 and 1,047,000 leave no doubt about the thousands.
_GROUPED = re.compile(r"-?[1-9]\d{0,2}([., '\u2019])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
# What ADNI, NACC and SPSS users write for a value that is missing.
_MISSING_CODES = {"-4", "-9", "-99", "-999", "-9999", "99", "888", "999", "9999"}
# With fewer other values, a column does not show what is usual in it.
MIN_OTHER_VALUES = 5
# More days than a life has, so a mark before three digits that would give them is a decimal one.
MAX_DAYS = 45_000

Parser = Callable[[str], float]


def number(text: str, decimal: str = ".", thousands: str = "") -> float:
    """`decimal` and `thousands` are the marks that have that meaning in a cell such as 1.047."""
    text = unicodedata.normalize("NFKC", text).replace("\u2212", "-")
    if mark := _IN_DOUBT.fullmatch(text):
        if mark[1] in thousands:
            text = text.replace(mark[1], "")
        elif mark[1] not in decimal:
            raise ValueError(
                "the mark could be a decimal point or stand for thousands, "
                "so leave it out or add a fourth decimal"
            )
    elif mark := _GROUPED.fullmatch(text):
        text = text.replace(mark[1], "")
    try:
        value = float(text.replace(",", ".").replace("_", "?"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError("write a number")
    return value


def decimal_marks(cells: Iterable[str]) -> str:
    """The marks that some cell shows to be decimal, as 74,5 and 0.047 do."""
    found = (_DECIMAL.fullmatch(cell) for cell in cells if not _IN_DOUBT.fullmatch(cell))
    return "".join({each[1] for each in found if each})


def column_parser(cells: Sequence[str], usual_marks: str, unit: str = "") -> Parser:
    """For the cells of one column. `usual_marks` are the decimal marks of the rest of the table.

    The column's own cells come first: beside 987, the cell 1.047 is not simply one.
    """
    decimal = decimal_marks(cells)
    grouped = (_GROUPED.fullmatch(cell) for cell in cells if not _IN_DOUBT.fullmatch(cell))
    thousands = "".join({each[1] for each in grouped if each} - set(decimal))
    doubtful = [cell for cell in cells if _IN_DOUBT.fullmatch(cell)]
    if unit == "years":
        decimal, thousands = ".,", ""
    elif unit == "days":
        if all(number(cell, thousands=".,") <= MAX_DAYS for cell in doubtful):
            thousands = "".join(mark for mark in ".," if mark not in decimal)
        decimal = ".,"
    elif not decimal and not any(len(cell) > 1 and cell.isdecimal() for cell in cells):
        decimal = usual_marks
    codes = _missing_codes(cells, decimal, thousands)

    def parse(text: str) -> float:
        if text in codes:
            raise ValueError(
                f"it looks like a code for a missing value; if it is none, write {text}.0"
            )
        return number(text, decimal, thousands)

    return parse


def _missing_codes(cells: Sequence[str], decimal: str, thousands: str) -> set[str]:
    """The usual codes that stand apart: the only negative value, or twice the largest other."""
    others = []
    for cell in set(cells) - _MISSING_CODES:
        try:
            others.append(number(cell, decimal, thousands))
        except ValueError:
            continue
    if len(others) < MIN_OTHER_VALUES:
        return set()
    low, high = min(others), max(others)
    return {code for code in _MISSING_CODES if float(code) < 0 <= low or float(code) > 2 * high > 0}
