"""The errors that a user can mend."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

MAX_PROBLEMS_SHOWN = 10


class HippoADError(Exception):
    """A problem with the user's input. Its text is one line: the file, the cause, the remedy.

    A scan's `cause` goes into a study's shareable report, so it quotes no name and no path.
    """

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


class UsageError(HippoADError):
    """An option has a value that it cannot take. The command ends with status 2."""


class TableError(UnreadableError):
    """All that is wrong with a table's cells, so that one round of editing mends it."""

    def __init__(self, problems: Sequence[str], file: Path) -> None:
        shown, rest = problems[:MAX_PROBLEMS_SHOWN], len(problems) - MAX_PROBLEMS_SHOWN
        more = f"; and {rest} more" if rest > 0 else ""
        super().__init__("; ".join(shown) + more, "Correct the table", file)
        self.problems = list(problems)


@contextmanager
def about(file: Path) -> Iterator[None]:
    """Name `file` in errors that name none."""
    try:
        yield
    except HippoADError as error:
        error.file = error.file or file
        raise


@contextmanager
def reading(path: Path, *damage: type[Exception]) -> Iterator[None]:
    """Around a library's call that reads a file. `damage` is what it raises on a bad one.

    Anything else is a fault of ours, and passes through.
    """
    unreadable: tuple[type[Exception], ...] = (OSError, *damage)
    try:
        path.stat()
        yield
    except FileNotFoundError as error:
        missing = Path(error.filename or path)
        raise UnreadableError("no such file", "Check the path", missing) from error
    except PermissionError as error:
        raise UnreadableError("no permission to read it", "Check its owner", path) from error
    except unreadable as error:
        raise damaged(path) from error


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Around all that writes into a folder."""
    try:
        yield
    except PermissionError as error:
        # Of a renaming's two names, the hidden one is only HippoAD's draft.
        named = (Path(name) for name in (error.filename, error.filename2) if name)
        raise HippoADError(
            "it is open in another program, or you may not change it",
            "Close it there, and try again",
            next((path for path in named if not path.name.startswith(".")), folder),
        ) from error
    except OSError as error:
        cause = f"a file could not be written ({error.strerror})"
        raise HippoADError(cause, "Make room, and run it again", folder) from error


def damaged(path: Path) -> UnreadableError:
    cause = "the file is damaged, cut short or not what its name says"
    return UnreadableError(cause, "Copy or export it again", path)


def out_of_memory(where: str = "the memory") -> HippoADError:
    return HippoADError(f"{where} ran out", "Close other programs, or lower --jobs")
