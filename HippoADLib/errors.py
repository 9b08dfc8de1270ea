"""The errors that a user can mend."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class HippoADError(Exception):
    """A problem with the user's input. Its text is one line: the file, the cause, the remedy."""

    def __init__(self, cause: str, remedy: str, file: Path | None = None) -> None:
        super().__init__(cause, remedy, file)
        self.cause, self.remedy, self.file = cause, remedy, file

    def __str__(self) -> str:
        where = f"{self.file}: " if self.file else ""
        return " ".join(f"{where}{self.cause}. {self.remedy}.".splitlines())


class UnreadableError(HippoADError):
    """A file is missing, damaged or of the wrong kind."""


class RefusalError(HippoADError):
    """A scan can be read, but no number taken from it could be trusted."""


@contextmanager
def about(file: Path) -> Iterator[None]:
    """Name `file` in errors that name none."""
    try:
        yield
    except HippoADError as error:
        error.file = error.file or file
        raise
