"""What a format hands on, if it does not declare its columns."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from neurogrow.errors import DataError
from neurogrow.notes import Note
from neurogrow.tables.table import Table

Row: TypeAlias = list[str]
Batch: TypeAlias = dict[int, Row]
"""Some rows, by the line on which each starts."""

AsWritten: TypeAlias = Callable[[list[str]], Iterable[str | None]]
"""From a table's column names to those whose text must be kept even if it is all numbers."""

BATCH_ROWS = 2000


@dataclass(frozen=True)
class Grid:
    batches: Iterator[Batch]
    separator: str | None = None
    notes: Sequence[Note] = ()
    comments: int = 0
    """How many lines of comments came before the first batch."""
    plain: Callable[[Table], Table | None] = lambda last: None
    """Takes the next rows at speed if they are like the last ones. Otherwise it leaves them to `batches`."""


def places_of(names: Sequence[str]) -> dict[str, int]:
    places: dict[str, int] = {}
    for n, name in enumerate(names):
        if places.setdefault(name, n) != n:
            raise DataError(f"columns {places[name] + 1} and {n + 1} are both named {name!r}; rename one")
    return places
