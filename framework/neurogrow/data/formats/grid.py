"""What a format hands on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

Batch: TypeAlias = tuple[Sequence[int], list[list[str]]]
"""Some rows, after the line on which each starts."""

BATCH_ROWS = 2000


@dataclass(frozen=True)
class Grid:
    batches: Iterator[Batch]
    separator: str | None = None
    names: list[str] | None = None
    """The columns' names, if the format declares them apart from the rows."""
    categorical: frozenset[str] = frozenset()
    notes: list[str] = field(default_factory=list)
