"""The DICOM examinations below a folder, and the best of an examination's series by its path."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from HippoADLib.cohort.walking import children, folders_below, is_document
from HippoADLib.imaging.contrasts import names_other, names_t1
from HippoADLib.imaging.formats import split_suffix

# As ADNI's and AIBL's archive lays out a download: person/description/date_time/I1234.
_DOWNLOADED = re.compile(
    r"(?P<person>.*)/(?P<series>[^/]+)/(?P<day>\d{4}-\d\d-\d\d)_[\d_.]+(/[IS]\d+)?"
)
_REPEAT = re.compile(r"repe|rpt|(?<![a-z])mpr-r", re.IGNORECASE)


def examinations(top: Path) -> list[Path]:
    """A path for each examination: its folder or, if it has none, that of a series or a slice."""
    studies, found = {}, []
    downloads: dict[tuple[str, str], list[Path]] = {}
    for folder in folders_below(top):
        if not (files := _unnamed_files(folder)):
            continue
        from HippoADLib.imaging import dicom_folders

        if (study := dicom_folders.examination_in(files)) is None:
            continue
        if place := downloaded(folder):
            if not names_other(place["series"]):
                downloads.setdefault((place["person"], place["day"]), []).append(folder)
        elif slices := dicom_folders.one_slice_for_each_visit(files):
            found += slices
        else:
            studies[folder] = study
    best = [min(own, key=lambda f: preference(_from_series(f))) for own in downloads.values()]
    return sorted([*found, *best, *_one_for_each(studies)])


def downloaded(folder: Path) -> re.Match[str] | None:
    """If it is a series' folder in a download from ADNI or AIBL."""
    return _DOWNLOADED.fullmatch(folder.absolute().as_posix())


def preference(path: str) -> tuple[bool, bool, str]:
    """The least is best: a T1, then the first and not its repeat, as Clinica chooses."""
    is_t1 = names_t1(path) or bool(re.search(r"(?<![a-z])mpr", path, re.IGNORECASE))
    time = re.search(r"\d{4}-\d\d-\d\d_[\d_]+", path)
    return not is_t1, bool(_REPEAT.search(path)), time[0] if time else ""


def _from_series(folder: Path) -> str:
    place = downloaded(folder)
    return place.string[place.start("series") :] if place else folder.name


def _unnamed_files(folder: Path) -> Sequence[Path]:
    """Those whose names do not say what they are. Archives give slices any ending, or none."""
    return [
        file
        for file in children(folder, hidden=True)
        if not is_document(file.name)
        and (split_suffix(file.name)[1] in ("", ".img"))
        and not file.is_dir()
    ]


def _one_for_each(studies: dict[Path, str]) -> Iterable[Path]:
    """The folder above all of an examination's series, if it holds no other examination."""
    series: dict[str, list[Path]] = {}
    below: dict[Path, set[str]] = {}
    for folder, study in studies.items():
        series.setdefault(study, []).append(folder)
        for above in (folder, *folder.parents):
            below.setdefault(above, set()).add(study)
    for folders in series.values():
        common = Path(os.path.commonpath(folders))
        yield from [common] if len(below[common]) == 1 else folders
