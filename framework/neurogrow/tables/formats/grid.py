"""What a format hands on, if it does not declare its columns."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from neurogrow.arrays import Index
from neurogrow.errors import DataError
from neurogrow.notes import Note
from neurogrow.tables.table import Cells, Decimal

Row: TypeAlias = list[str]
Batch: TypeAlias = tuple[Sequence[int], list[Row]]
"""Some rows, after the line on which each starts."""

Block: TypeAlias = tuple[Index, list[Cells]]
"""Some rows as typed columns, after their lines."""

AsWritten: TypeAlias = Callable[[list[str]], Iterable[str | None]]
"""From a table's column names to those whose text must be kept even if it is all numbers."""

BATCH_ROWS = 2000


@dataclass(frozen=True)
class Expected:
    """What the rows so far say that the next ones will be like."""

    width: int
    numeric: Collection[int]
    decimal: Decimal
    last_name: str | None
    """By which a repeated header is known."""


@dataclass(frozen=True)
class Grid:
    batches: Iterator[Batch]
    separator: str | None = None
    notes: Sequence[Note] = ()
    comments: int = 0
    """How many lines of comments came before the first batch."""
    plain: Callable[[Expected], Block | None] = lambda expected: None
    """Takes the next rows at speed if they are as expected. Otherwise it leaves them to `batches`."""


def places_of(names: Sequence[str]) -> dict[str, int]:
    places: dict[str, int] = {}
    for n, name in enumerate(names):
        if places.setdefault(name, n) != n:
            raise DataError(f"columns {places[name] + 1} and {n + 1} are both named {name!r}; rename one")
    return places
