"""Which of the files in one folder are scans to measure."""

import re
import zipfile
from collections.abc import Sequence
from pathlib import Path

from HippoADLib.cohort.walking import children, is_document
from HippoADLib.errors import HippoADError
from HippoADLib.imaging.contrasts import is_enhanced_bids
from HippoADLib.imaging.formats import ZIP_SUFFIX, split_suffix
from HippoADLib.imaging.scan_files import pair_of

_LABEL_WORDS = re.compile(
    r"seg|label|mask|aparc|wmparc|hipp|_corr$|(?<![a-z])(roi|gt|truth|manual|first)(?![a-z])",
    re.IGNORECASE,
)
_NOBODYS_WORD = re.compile(r"t1w?|v\d+|a2009s|brain|left|right|[lr]h?")
_BIDS_T1 = re.compile(r"_(T1w|UNIT1)\.")
# In BIDS, the files that come with a T1 and are none.
_BIDS_PART = re.compile(r"_(part-(phase|real|imag)|inv-\d+|echo-0*[2-9])_")


def scan_files_in(folder: Path) -> list[Path]:
    """Without the label files beside them. A pair of a header and its voxels is one scan."""
    named = [file for file in children(folder) if split_suffix(file.name)[1] and not file.is_dir()]
    found = [file for file in named if _stands_for_a_scan(file)]
    bids = folder.name in ("anat", "t1_linear")
    if bids and any(file.name.startswith("sub-") for file in found):
        return _bids_t1(found)
    labels = _labels_among(found)
    return [file for file in found if file not in labels]


def _stands_for_a_scan(file: Path) -> bool:
    if pair := pair_of(file):
        return file == pair[1] or not pair[1].exists()
    if split_suffix(file.name)[1] != ZIP_SUFFIX:
        return True
    try:
        with zipfile.ZipFile(file) as archive:
            return not all(n.endswith("/") or is_document(n) for n in archive.namelist())
    except (OSError, zipfile.BadZipFile, UnicodeDecodeError):
        return True  # so that it gets its row


def _bids_t1(files: Sequence[Path]) -> list[Path]:
    """A scan after contrast agent stays only if there is no other, to be refused by name."""
    found = [f for f in files if _BIDS_T1.search(f.name) and not _BIDS_PART.search(f.name)]
    found = [file for file in found if not is_enhanced_bids(file.name)] or found
    found = [file for file in found if "_T1w." in file.name] or found
    return [file for file in found if "_desc-Crop" not in file.name] or found


def _labels_among(files: Sequence[Path]) -> set[Path]:
    """Only a file whose name suggests labels is opened. A person with nothing else keeps it."""
    stems = {file: split_suffix(file.name)[0] for file in files}
    known = set(stems.values())
    worded = {file for file, stem in stems.items() if _LABEL_WORDS.search(stem)}
    extended = {f for f, stem in stems.items() if re.sub(r"[-_.]?[^-_.]*$", "", stem) in known}
    likely = extended if len(worded) == len(files) else extended | worded
    labels = {file for file in likely if _holds_labels(file)}
    people = [_person(stem) for file, stem in stems.items() if file not in labels]
    if len(people) == 1 and not people[0].isdecimal():  # the folder is one person's
        return labels
    owners = {"", *people} if people else set()
    return {file for file in labels if _person(stems[file]) in owners}


def _person(stem: str) -> str:
    """The first number in a name or else its first word, of those that may tell people apart."""
    words = [
        word
        for word in re.split(r"[\W_]+", stem.casefold())
        if word and not _NOBODYS_WORD.fullmatch(word)
    ]
    number = re.search(r"\d+", " ".join(words))
    named = (word for word in words if not _LABEL_WORDS.search(word))
    return number[0] if number else next(named, "")


def _holds_labels(file: Path) -> bool:
    from HippoADLib.segmentation.label_files import holds_labels

    try:
        return holds_labels(file)
    except HippoADError:
        return bool(_LABEL_WORDS.search(split_suffix(file.name)[0]))
