"""Reading one cell. Each function raises `ValueError` with what to write instead."""

import datetime
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal, TypeVar

from HippoADLib.cohort.columns import key_of
from HippoADLib.cohort.numerals import number

Diagnosis = Literal["control", "mci", "dementia"]
T = TypeVar("T")

_MISSING = {"", "na", "n/a", "n.a.", "nan", "null", "#n/a", "-", "\u2013", ".", "?", "unknown"}
_DIAGNOSES: dict[Diagnosis, str] = {
    "control": "0 control controls cn nc hc nl cu ctrl ctl healthy normal healthy_control "
    "normal_control cognitively_normal cognitively_unimpaired nondemented non_demented "
    "no_dementia smc",
    "mci": "mci emci lmci smci pmci amci mild_cognitive_impairment",
    "dementia": "1 dementia demented ad dat alzheimer alzheimers alzheimer_s alzheimer_disease "
    "alzheimers_disease alzheimer_s_disease alzheimer_s_dementia ad_dementia probable_ad",
}
_YES_NO = {True: "1 true yes y", False: "0 false no n"}
_EVENTS = {
    True: f"{_YES_NO[True]} event converted converter progressed dementia",
    False: f"{_YES_NO[False]} censored stable non_converter nonconverter",
}
_SEXES = {1.0: "m male man", 0.0: "f female woman w"}
AGE = re.compile(
    r"(?:>=?|≥)? ?([-\u2212]?\d+(?:[.,\uff0e]\d*)?(?:e[-+]?\d+)?) ?"
    r"(?:\+|(y|yo|yrs?|years?|m|months|w|d|days))?",
    re.IGNORECASE,
)
_PER_YEAR = {"y": 1, "m": 12, "w": 365.25 / 7, "d": 365.25}
MAX_AGE_YEARS = 120
_NUMERIC_DATE = re.compile(r"(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?: .*)?")


def is_missing(text: str) -> bool:
    return text.casefold() in _MISSING


def yes_or_no(text: str) -> bool:
    return _word(text, _YES_NO, "write yes or no")


def event(text: str) -> bool:
    return _word(text, _EVENTS, "write 1 for dementia, or 0 for censored")


def sex(text: str) -> float:
    """1 for male, 0 for female."""
    return _word(text, _SEXES, "write M or F, since studies differ on the numbers")


def diagnosis(text: str) -> Diagnosis:
    remedy = "write control, MCI or dementia"
    if re.fullmatch(r"[\d.,]+", text):
        remedy = f"a diagnosis coded 1 and 2 could mean either group, so {remedy}"
    return _word(text, _DIAGNOSES, remedy)


def _word(text: str, spellings: dict[T, str], remedy: str) -> T:
    text = unicodedata.normalize("NFKC", text)
    key = key_of(re.sub(r"[.,]0+$", "", text).replace("-1", "minus one"))
    key = "" if re.search("[?<>]", text) else key
    for meaning, words in spellings.items():
        if key in words.split():
            return meaning
    raise ValueError(remedy)


def age(text: str) -> float:
    """In years, of 74.5, 74 years, DICOM's 074Y, or BIDS's 89+ for the oldest."""
    found = AGE.fullmatch(text)
    if not found:
        raise ValueError("write the age in years")
    years = number(found[1], decimal=".,") / _PER_YEAR[(found[2] or "y")[0].lower()]
    if not 0 < years <= MAX_AGE_YEARS:
        raise ValueError("no person is that old, so write the age in years or leave the cell empty")
    return years


def visit_month(text: str) -> float:
    """Of 12, m12, y1, ses-M012 or bl."""
    code = re.sub("^ses-", "", text.casefold())
    if code in ("bl", "baseline"):
        return 0.0
    if months := re.fullmatch(r"(?:m|month ?)(\d+)", code):
        return float(months[1])
    if years := re.fullmatch(r"y(\d+)", code):
        return 12.0 * int(years[1])
    if code == text and not code.startswith(("-", "v")):
        return number(text)
    raise ValueError("write the months since baseline, such as bl, m12 or 12")


def iso_date(text: str) -> datetime.date | None:
    """Of the first day such as 2024-01-31 that stands anywhere in the text."""
    found = re.search(r"(?<!\d)[12]\d{3}-\d\d-\d\d", text)
    with suppress(ValueError):
        return datetime.date.fromisoformat(found[0]) if found else None
    return None


def day_first(texts: Iterable[str]) -> bool | None:
    """What a column's own dates show of their order; None if they show both or neither."""
    shown = set()
    for found in filter(None, map(_NUMERIC_DATE.fullmatch, texts)):
        if int(found[1]) > 12 or found[2] == ".":
            shown.add(True)
        if int(found[3]) > 12:
            shown.add(False)
    return shown.pop() if len(shown) == 1 else None


def date(text: str, day_is_first: bool | None) -> datetime.date:
    from dateutil import parser

    numeric = _NUMERIC_DATE.fullmatch(text)
    if numeric and day_is_first is None and int(numeric[1]) != int(numeric[3]):
        raise ValueError("the day or the month could come first, so write it as 2024-01-31")
    try:
        # Two defaults show a part that is missing, which the parser would fill in.
        found, other = (
            parser.parse(
                text, default=default, dayfirst=bool(numeric and day_is_first), ignoretz=True
            )
            for default in (datetime.datetime(2000, 1, 1), datetime.datetime(2004, 3, 3))
        )
    except (ValueError, OverflowError):
        pass
    else:
        if found.date() == other.date() and not re.fullmatch(r"\d{1,7}", text):
            return datetime.date(found.year, found.month, found.day)
    raise ValueError("write a date, such as 2024-01-31")
