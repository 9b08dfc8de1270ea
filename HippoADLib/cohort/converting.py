"""What the readers of the studies' own tables share."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from HippoADLib.cohort.table import Row, Table, read_table

# In ADNI, AIBL and OASIS-3 alike.
_SEXES = {"1": "M", "2": "F"}


def converted(
    table: Table, source: str, origins: dict[str, str], cells: Callable[[Row], dict[str, str]]
) -> Table:
    """`origins` are the columns that each new one was made from, for messages."""
    rows = [row.with_cells(**cells(row)) for row in table.rows]
    filled = {name: name for row in rows for name, cell in row.cells.items() if cell}
    named = {name: table.headers[origin] for name, origin in origins.items()}
    return replace(table, headers=filled | table.headers | named, rows=rows, source=source)


def tables_beside(table: Table, word: str) -> Iterator[Table]:
    """The export's other files that have `word` in their names."""
    for file in sorted(table.path.parent.iterdir()):
        named = word in file.name.casefold() and not file.name.startswith((".", "~"))
        if named and file.suffix.lower() in (".csv", ".xlsx") and file != table.path:
            yield read_table(file)


def whole(cell: str) -> str:
    """7 for 007 and 7.0."""
    return re.sub(r"^0+(?=\d)|[.,]0+$", "", cell)


def coded_sex(cell: str) -> str:
    return _SEXES.get(whole(cell), cell)
