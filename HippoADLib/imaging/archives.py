"""Zips and gzipped files, within limits. A member's own path is never written to."""

import gzip
import shutil
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from HippoADLib.errors import RefusalError, UnreadableError, reading
from HippoADLib.imaging.formats import PAIRS, split_suffix
from HippoADLib.imaging.volume import UNPACKING_DAMAGE

# A long examination has 20,000 slices in 2 GB.
MAX_MEMBERS = 50_000
MAX_UNPACKED_BYTES = 3 * 2**30
# Scans pack to a half or a tenth. Masks and blank slices pack further, but are small.
MAX_RATIO, SMALL_BYTES = 50, 64 * 2**20
# zipfile's own for a method that it lacks, and for a name that is not what its flag says.
ZIP_DAMAGE = (zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError, *UNPACKING_DAMAGE)
_ENCRYPTED = 0x1
_UNPACK = "Unpack it, and name the scan or its folder"


@contextmanager
def open_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    with reading(path, *ZIP_DAMAGE):
        archive = zipfile.ZipFile(path)
    with archive:
        members = archive.infolist()
        if len(members) > MAX_MEMBERS:
            raise RefusalError(f"the zip holds more than {MAX_MEMBERS:,} files", _UNPACK, path)
        if any(member.flag_bits & _ENCRYPTED for member in members):
            raise UnreadableError("the zip has a password", _UNPACK, path)
        check_growth(sum(member.file_size for member in members), path.stat().st_size, path)
        yield archive


def members_of(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """Its files, without those that macOS adds."""
    files = (member for member in archive.infolist() if not member.is_dir())
    return [file for file in files if not _name(file).startswith("._")]


def scan_files_in(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """One member for each scan in another format than DICOM."""
    headers = ("", ".zip", *(suffix for header, _ in PAIRS for suffix in header))
    return [m for m in members_of(archive) if split_suffix(_name(m))[1] not in headers]


@contextmanager
def unpacked_scan(
    archive: zipfile.ZipFile, scans: Sequence[zipfile.ZipInfo], path: Path
) -> Iterator[Path]:
    """The one scan and the files of its name, in a folder that is deleted afterwards."""
    if len(scans) != 1:
        raise RefusalError(f"the zip holds {len(scans)} scans", _UNPACK, path)
    stem = split_suffix(scans[0].filename)[0]
    with tempfile.TemporaryDirectory() as folder:
        for member in members_of(archive):
            ending = member.filename.removeprefix(stem)
            if member.filename.startswith(f"{stem}.") and ending.replace(".", "").isalnum():
                with (
                    Path(folder, f"scan{ending}").open("wb") as copy,
                    reading(path, *ZIP_DAMAGE),
                    archive.open(member) as packed,
                ):
                    shutil.copyfileobj(packed, copy)
        yield Path(folder, f"scan{scans[0].filename.removeprefix(stem)}")


def most_unpacked(packed_bytes: int) -> int:
    return min(MAX_UNPACKED_BYTES, max(SMALL_BYTES, MAX_RATIO * packed_bytes))


def check_growth(unpacked_bytes: int, packed_bytes: int, path: Path) -> None:
    if unpacked_bytes > (limit := most_unpacked(packed_bytes)):
        cause = f"it unpacks to more than {limit >> 20:,} MB, the limit for a file of its size"
        raise RefusalError(cause, _UNPACK, path)


def check_unpacked_size(path: Path) -> None:
    """Of a gzipped file, whose own word on its size counts only up to 4 GB."""
    with reading(path, *UNPACKING_DAMAGE), gzip.open(path) as file:
        size = path.stat().st_size
        reached = file.seek(most_unpacked(size) + 1)
    check_growth(reached, size, path)


def _name(member: zipfile.ZipInfo) -> str:
    return PurePosixPath(member.filename).name
