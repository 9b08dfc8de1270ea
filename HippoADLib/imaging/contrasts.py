"""What the name of a series, a folder or a file says about the kind of scan."""

import re


def _words(pattern: str) -> re.Pattern[str]:
    """Each stands apart from other letters, as FLAIR does in 3D_FLAIR2."""
    return re.compile(rf"(?<![a-z])(?:{pattern})(?![a-z])", re.IGNORECASE)


_T1 = re.compile(r"t1|mp2?[-_ ]?rage|spgr|bravo|tfl3d", re.IGNORECASE)
# Also a map of T1 times, and the scans that only set the scanner up.
_OTHER = re.compile(
    r"t2|flair|dwi|dti|swi|bold|fmri|scout|locali[sz]er|survey|calibration|angio|"
    r"map(?:s|ping)?(?![a-z])|t1_images|(?<![a-z])(?:pdw?|tof|p?c?asl)(?![a-z])",
    re.IGNORECASE,
)
_AGENT = r"gad(?:o\w*|avist)?|gd|km|ce|contrast|contraste"
_WITH_AGENT = _words(
    rf"(?:post|t1w?)?(?:{_AGENT})|t1c|post(?![-_ ]?(?:op|proc|surg|treat))|c\+|[a-z]*\+ ?c"
)
_WITHOUT_AGENT = _words(
    rf"(?:no|non|without|(?<!w/)wo|w/o|ohne|sans|sin)[-_ ]?(?:{_AGENT}|c)|"
    rf"pre[-_ ]?(?:{_AGENT})|pre(?![-_ ]?(?:op|surg|treat|scan))|nativ|native"
)
_NO_AGENT = re.compile(r"no|none|false|pre\w*|plain|unenhanced")


def names_t1(text: str) -> bool:
    return bool(_T1.search(text))


def names_other(text: str) -> bool:
    return bool(_OTHER.search(text))


def names_agent(text: str) -> bool:
    return bool(_WITH_AGENT.search(text)) and not names_no_agent(text)


def names_no_agent(text: str) -> bool:
    return bool(_WITHOUT_AGENT.search(text))


def is_enhanced_bids(name: str) -> bool:
    """Whether a BIDS file's name has a contrast agent, as `ce-gad` or as `acq-postgad`.

    A session may be called post for any reason, and so may an acquisition.
    """
    labels = (
        dict(re.findall(r"_(ce|acq)-([^_.]+)", name.lower())) if name.startswith("sub-") else {}
    )
    if "ce" in labels:
        return not (_NO_AGENT.fullmatch(labels["ce"]) or names_no_agent(labels["ce"]))
    acquisition = _T1.sub(" ", labels.get("acq", "")).strip()
    return acquisition != "post" and names_agent(acquisition)
