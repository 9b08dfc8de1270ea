"""Opening a NRRD file so that its voxels can be read a few slices at a time."""

import bz2
import gzip
import math
import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import nrrd
import numpy as np

from HippoADLib.errors import damaged, reading
from HippoADLib.imaging.image import Array, scale_and_shift
from HippoADLib.imaging.volume import (
    Slices,
    Volume,
    check_trailer,
    in_millimetres,
    raw_slices,
    whole_slices,
)

Header = dict[str, Any]
_UNPACKERS: dict[str, Any] = {
    "gz": gzip.open,
    "gzip": gzip.open,
    "bz2": bz2.open,
    "bzip2": bz2.open,
}
_SPELLINGS = {"data file": "datafile", "line skip": "lineskip", "byte skip": "byteskip"}
_TEXT = ("ascii", "text", "txt")
_BYTES = {"char": 1, "short": 2, "long": 8, "int": 4, "float": 4, "double": 8}
# StopIteration is pynrrd's for an empty file, and the last two for a field that it cannot parse.
_HEADER_DAMAGE = (nrrd.NRRDError, StopIteration, ValueError, IndexError)


def read_nrrd_header(path: Path) -> Header:
    with ExitStack() as files:
        return _header(_opened(path, files), path)


@contextmanager
def open_nrrd(path: Path, layered: bool = False) -> Iterator[Volume]:
    """If it is `layered`, the axes before the last three are folded into the first of those.

    pynrrd's own reader unpacks the whole stream before it looks at its size.
    """
    with ExitStack() as files:
        stream = _opened(path, files)
        header = _header(stream, path)
        shape = tuple(header["sizes"].tolist())
        if layered or (len(shape) == 4 and shape[0] == 1):
            shape = (math.prod(shape[:-2]), *shape[-2:])
        if "datafile" in header:
            stream = _opened(path.parent / header["datafile"], files)
        for _ in range(header.get("lineskip", 0)):
            if not stream.readline():
                raise damaged(path)
        if unpack := _UNPACKERS.get(header["encoding"]):
            stream = files.enter_context(unpack(_Rest(stream)))
        spacing, affine = _spacing(header), _affine(header, path)
        scale = in_millimetres(spacing, [*header.get("space units", ()), "mm"][0].strip('"'))
        affine = None if affine is None else scale_and_shift(scale) @ affine
        yield Volume(shape, affine, _slices(stream, header, shape, path), spacing * scale)
        check_trailer(stream, path)


def _opened(path: Path, files: ExitStack) -> Any:
    with reading(path):
        return files.enter_context(path.open("rb"))


def _header(stream: Any, path: Path) -> Header:
    with reading(path, *_HEADER_DAMAGE):
        written = nrrd.read_header(stream)
    header = {_SPELLINGS.get(name, name): value for name, value in written.items()}
    if not {"sizes", "type", "encoding"} <= set(header):
        raise damaged(path)
    return header | {"encoding": header["encoding"].lower()}


def _slices(stream: Any, header: Header, shape: tuple[int, ...], path: Path) -> Slices:
    encoding, dtype, count = header["encoding"], _dtype(header, path), math.prod(shape)
    offset = stream.tell() + header.get("byteskip", 0)
    if encoding == "raw" and header.get("byteskip") == -1:  # the voxels end the file
        offset = stream.seek(0, 2) - count * dtype.itemsize
    if offset < 0 or encoding not in ("raw", "hex", *_TEXT, *_UNPACKERS):
        raise damaged(path)
    if encoding == "raw" or encoding in _UNPACKERS:
        return raw_slices(stream, (shape, dtype, offset), path)

    def read() -> Array:
        stream.seek(offset)
        # numpy only warns of a word that is no number, and stops there.
        with reading(path, ValueError), warnings.catch_warnings(action="ignore"):
            if encoding == "hex":
                digits = b"".join(stream.read(4 * count * dtype.itemsize).split())
                values = np.frombuffer(bytes.fromhex(digits.decode()), dtype, count)
            else:
                values = np.fromfile(stream, dtype.newbyteorder("="), count, sep=" ")
        if values.size != count:
            raise damaged(path)
        return values.reshape(shape, order="F")

    return whole_slices(read, shape, path)


class _Rest:
    """A file from where it stands, since the unpackers rewind to what they take for its start."""

    def __init__(self, file: Any) -> None:
        self._file, self._start, self.read = file, file.tell(), file.read

    def seekable(self) -> bool:
        return True

    def seek(self, position: int) -> None:
        self._file.seek(self._start + position)


def _dtype(header: Header, path: Path) -> np.dtype[Any]:
    name = header["type"]
    bits = re.search("8|16|32|64", name)
    sizes = [int(bits[0]) // 8] if bits else [n for word, n in _BYTES.items() if word in name]
    if not sizes:
        raise damaged(path)
    kind = "f" if name in ("float", "double") else "u" if name.startswith("u") else "i"
    return np.dtype(f"{'>' if header.get('endian') == 'big' else '<'}{kind}{sizes[0]}")


def _affine(header: Header, path: Path) -> Array | None:
    """The voxel-to-RAS matrix of the three spatial axes, if the header gives their directions."""
    space = header.get("space", "").lower()
    letters = "".join(word[:1] for word in space.split("-")) if "-" in space else space
    if letters not in ("ras", "las", "lps") or len(directions := _directions(header)) < 3:
        return None
    origin = header.get("space origin", np.zeros(3))
    if directions.shape[1] != 3 or len(origin) != 3:
        raise damaged(path)
    affine = np.eye(4)
    affine[:3] = np.c_[directions.T, origin]
    signs = [1 if a == b else -1 for a, b in zip(letters, "ras", strict=True)]
    return np.diag([*signs, 1]) @ affine


def _spacing(header: Header) -> Array:
    spacing = np.linalg.norm(_directions(header), axis=1)
    if len(spacing) < 3:
        spacing = np.asarray(header.get("spacings", ()), float)[:3]
    return np.asarray(spacing) if len(spacing) == 3 else np.zeros(3)


def _directions(header: Header) -> Array:
    directions = np.atleast_2d(np.asarray(header.get("space directions", [[np.nan]]), float))
    return np.asarray(directions[np.isfinite(directions).all(1)][:3])
