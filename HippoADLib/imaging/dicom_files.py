"""Finding DICOM files by their content, in a folder or a zip, gzipped or not, and parsing them.

Nothing is unpacked to the disk, and pydicom's errors and warnings, which can quote a name, stop
here.
"""

import gzip
import io
import struct
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import IO, Any

from pydicom import filereader, tag, uid
from pydicom.errors import BytesLengthException, InvalidDicomError

from HippoADLib.errors import UnreadableError, reading
from HippoADLib.imaging.archives import ZIP_DAMAGE, check_growth, members_of, most_unpacked

Dataset = Any
_GZIP = b"\x1f\x8b"
_PREAMBLE_BYTES = 128
# A slice is parsed faster from memory.
SMALL_FILE_BYTES = 2**20
# Deflate packs a thousandfold at most, so this much unpacks to 64 MB.
DEFLATED_BLOCK_BYTES = 2**16
# Old files have no preamble, and start with a tag of group 2 or 8.
_BARE = (b"\x02\x00\x00\x00", b"\x02\x00\x01\x00", *(bytes([8, 0, n, 0]) for n in (0, 5, 8, 0x16)))
_tag = cache(tag.Tag)
# pydicom parses a value when it is asked for, and lets out whatever the bad bytes cause.
_DAMAGE = (
    InvalidDicomError, BytesLengthException, struct.error, ValueError, TypeError, LookupError,
    AttributeError, RuntimeError, OverflowError, *ZIP_DAMAGE,
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class DicomFile:
    """A file that may be DICOM. Messages name `path`, which for a zip's member is the zip."""

    open: Callable[[], IO[bytes]]
    size: int
    path: Path

    @classmethod
    def at(cls, path: Path) -> "DicomFile":
        with reading(path):
            return cls(lambda: path.open("rb"), path.stat().st_size, path)

    def is_other_format(self) -> bool:
        """By its first bytes. A file that cannot be read may still be a slice."""
        with suppress(UnreadableError), ExitStack() as files:
            return self._opened(files) is None
        return False

    def header(self, keywords: Sequence[str]) -> Dataset | None:
        """These fields alone, or None if the file is not DICOM. What follows them is not read."""
        tags = [_tag(keyword) for keyword in keywords]
        last = int(max(tags))
        return self._parsed(lambda found, *_: int.__gt__(found, last), tags)

    def whole(self, keywords: Sequence[str]) -> Dataset | None:
        return self._parsed(None, [_tag(keyword) for keyword in keywords])

    def _parsed(self, stop: Any, tags: list[Any]) -> Dataset | None:
        with self._unpacked() as stream:
            if stream is None:
                return None
            self._check_deflated(stream)
            with parsing(self.path):
                return filereader.read_partial(stream, stop, force=True, specific_tags=tags)

    def _check_deflated(self, stream: IO[bytes]) -> None:
        """pydicom unpacks all of a file in the deflated syntax, however large it grows."""
        with parsing(self.path):
            filereader.read_preamble(stream, force=True)
            meta = filereader.read_dataset(stream, False, True, stop_when=_is_past_meta)
        if value_of(meta, "TransferSyntaxUID", self.path) == uid.DeflatedExplicitVRLittleEndian:
            unpacker, size = zlib.decompressobj(-zlib.MAX_WBITS), 0
            with reading(self.path, *ZIP_DAMAGE):
                while not unpacker.eof and (block := stream.read(DEFLATED_BLOCK_BYTES)):
                    size += len(unpacker.decompress(block))
                    check_growth(size, self.size, self.path)
        stream.seek(0)

    def _opened(self, files: ExitStack) -> IO[bytes] | None:
        """Its bytes, through gzip if need be. None if they do not start as DICOM does."""
        with reading(self.path, *ZIP_DAMAGE):
            stream: Any = files.enter_context(self.open())
            packed = stream.read(len(_GZIP)) == _GZIP
            stream.seek(0)
            if packed:
                stream = files.enter_context(gzip.GzipFile(fileobj=stream))
            start = stream.read(_PREAMBLE_BYTES + 4)
            stream.seek(0)
        return stream if start[_PREAMBLE_BYTES:] == b"DICM" or start.startswith(_BARE) else None

    @contextmanager
    def _unpacked(self) -> Iterator[IO[bytes] | None]:
        with ExitStack() as files:
            stream = self._opened(files)
            packed = isinstance(stream, gzip.GzipFile)
            if stream is None:
                yield None
            elif packed or self.size < SMALL_FILE_BYTES:
                with reading(self.path, *ZIP_DAMAGE):
                    content = stream.read(most_unpacked(self.size) + 1 if packed else self.size)
                check_growth(len(content), self.size, self.path)
                yield io.BytesIO(content)
            else:
                yield stream


def _is_past_meta(found: tag.BaseTag, _kind: str | None, _length: int) -> bool:
    return bool(found.group != 2)


@contextmanager
def parsing(path: Path) -> Iterator[None]:
    """Around a call of pydicom's."""
    try:
        with reading(path, *_DAMAGE), warnings.catch_warnings(action="ignore"):
            yield
    except UnreadableError as error:
        raise error from None


def value_of(dataset: Dataset, keyword: str, path: Path) -> Any:
    """None where the field is absent, empty or not of its type."""
    if _tag(keyword) not in dataset:
        return None
    with suppress(UnreadableError), parsing(path):
        value = dataset[_tag(keyword)].value
        return None if value == "" else value
    return None


def text_of(dataset: Dataset, keyword: str, path: Path) -> str:
    value = value_of(dataset, keyword, path)
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return " ".join(map(str, value))
    return "" if value is None else str(value).strip()


def files_in_zip(archive: zipfile.ZipFile, path: Path) -> list[DicomFile]:
    return [DicomFile(partial(archive.open, m), m.file_size, path) for m in members_of(archive)]


def may_be_dicom(path: Path) -> bool:
    """Archives give slices any ending or none, and may start their names with a dot."""
    return not path.name.startswith("._") and path.is_file()
