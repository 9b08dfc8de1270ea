"""Opening a NRRD file so that its voxels can be read a few slices at a time."""

import bz2
import gzip
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import nrrd
import numpy as np
from nibabel.arrayproxy import ArrayProxy

from HippoADLib.imaging.formats import TRAILER_BYTES
from HippoADLib.imaging.image import Array

Header = dict[str, Any]
_UNPACKERS: dict[str, Any] = {"gz": gzip.open, "bz": bz2.open}
_BYTES = {"char": 1, "short": 2, "long": 8, "int": 4, "float": 4, "double": 8}


@contextmanager
def open_nrrd(path: Path) -> Iterator[tuple[Header, Any]]:
    """The header, and the voxels as something to slice.

    pynrrd's own reader unpacks the whole stream before it looks at its size.
    """
    with ExitStack() as files:
        stream: Any = files.enter_context(path.open("rb"))
        header = nrrd.read_header(stream)
        fields = {name.replace(" ", ""): value for name, value in header.items()}
        if header["encoding"].lower() in ("ascii", "text", "txt") or any(
            fields.get(name) for name in ("byteskip", "lineskip")
        ):
            raise ValueError("only plain binary NRRD is read")
        if "datafile" in fields:
            stream = files.enter_context((path.parent / fields["datafile"]).open("rb"))
        offset = stream.tell()
        if unpack := _UNPACKERS.get(header["encoding"][:2]):
            stream, offset = files.enter_context(unpack(_Rest(stream))), 0
        yield (
            header,
            ArrayProxy(
                stream, (tuple(header["sizes"].tolist()), _dtype(header), offset), mmap=False
            ),
        )
        stream.read(TRAILER_BYTES)


class _Rest:
    """A file from where it stands, since the unpackers rewind to what they take for its start."""

    def __init__(self, file: Any) -> None:
        self._file, self._start, self.read = file, file.tell(), file.read

    def seekable(self) -> bool:
        return True

    def seek(self, position: int) -> None:
        self._file.seek(self._start + position)


def _dtype(header: Header) -> np.dtype[Any]:
    name = header["type"]
    bits = re.search(r"\d+", name)
    size = int(bits[0]) // 8 if bits else next(n for word, n in _BYTES.items() if word in name)
    kind = "f" if name in ("float", "double") else "u" if name.startswith("u") else "i"
    return np.dtype(f"{'>' if header.get('endian') == 'big' else '<'}{kind}{size}")


def nrrd_affine(header: Header) -> Array | None:
    """The voxel-to-RAS matrix of the three spatial axes, if the header gives their directions."""
    space = header.get("space", "").lower()
    letters = "".join(word[0] for word in space.split("-")) if "-" in space else space
    if letters not in ("ras", "las", "lps") or "space directions" not in header:
        return None
    affine = np.eye(4)
    affine[:3, :3] = _directions(header).T
    affine[:3, 3] = header.get("space origin", 0)
    signs = [1 if a == b else -1 for a, b in zip(letters, "ras", strict=True)]
    return np.diag([*signs, 1]) @ affine


def nrrd_spacing_mm(header: Header) -> Array:
    if "space directions" in header:
        return np.asarray(np.linalg.norm(_directions(header), axis=1))
    return np.asarray(header.get("spacings", np.zeros(3)), float)[:3]


def _directions(header: Header) -> Array:
    directions = np.asarray(header["space directions"], float)
    return np.asarray(directions[np.isfinite(directions).all(1)][:3])
