"""A column's training cells, as a kind of column sees them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from neurogrow.arrays import Array, Mask
from neurogrow.encoding.columns import CategoryColumn, NumberColumn, UnusedColumn
from neurogrow.encoding.tally import Tally
from neurogrow.errors import listing
from neurogrow.notes import Note, Override
from neurogrow.parallel import cached_in_parallel
from neurogrow.tables.cells import Factorised, factorise
from neurogrow.tables.table import Table

MIN_MARKED = 5


@dataclass(frozen=True, eq=False)
class Sample:
    """One column's training cells, from which a kind of column learns."""

    table: Table
    """The training rows."""
    reader: NumberColumn | CategoryColumn
    """How the cells are read, with nothing learned yet. It is settled on the whole table."""
    keep: bool = False
    """Whether the user wants it used, even if it looks like an id."""
    exact: bool = False
    """Whether every row is to be fitted exactly, so that none may lose what tells it from the others."""
    embedded: bool = False
    """Whether the strategy `embeds` its columns."""
    in_fold: bool = False
    """Whether these are a fold's training rows, whose coding is never saved."""
    notes: list[Note] = field(default_factory=list)
    """What the user is to be told about the column."""

    @property
    def name(self) -> str:
        """The column's name."""
        return self.reader.name

    @property
    def holds(self) -> str:
        """One of "number", "date" (days since 1970), "duration" (days) or "category"."""
        return self.reader.kind

    @cached_in_parallel
    def numbers(self) -> Array:
        """For all but categories, each row's number, NaN where it is missing."""
        return np.ascontiguousarray(self.reader.read(self.table, self.name))

    @cached_in_parallel
    def tally(self) -> Tally:
        """For all but categories, the distinct numbers with their weights."""
        return Tally.of(self.numbers, self.table.row_weights)

    @cached_in_parallel
    def words(self) -> Factorised:
        """The distinct texts, and which of them each row has."""
        return factorise(self.table, self.name).without_gaps()

    @cached_in_parallel
    def missing(self) -> Mask:
        """The rows whose cell is missing."""
        return self.words.codes < 0 if self.holds == "category" else np.isnan(self.numbers)

    @cached_property
    def repeats(self) -> Array:
        """How many rows each row stands for: its weight, if the weights are counts."""
        weights = self.table.row_weights
        counts = np.maximum(np.floor(weights), 1)
        return counts if self.in_fold or (counts == weights).all() else np.ones(len(weights))

    @property
    def has_gaps(self) -> bool:
        """Whether enough cells are empty, and enough are not, to learn from that."""
        return bool(self.missing.any()) and self.is_common(self.missing) and self.is_common(~self.missing)

    def is_common(self, rows: Mask) -> bool:
        """Whether these rows are enough to deserve an input that marks them."""
        return bool(self.repeats[rows].sum() >= (1 if self.exact else MIN_MARKED))

    def column(self, **learned: Any) -> NumberColumn | CategoryColumn:
        """The reader, with these fields."""
        return self.reader.replace(**{"complete": not self.missing.any()} | learned)

    def leave_out(self, reason: str, override: Override | None = None) -> UnusedColumn:
        """A column that gives no input, and a note that says why."""
        self.notes.append(Note("left_out", f"Left out column {self.name!r}: {reason}", self.name, override=override))
        return UnusedColumn(name=self.name)

    def point_out_twins(self, texts: Sequence[str]) -> None:
        """Add a note if some of these texts differ only by case, spacing or punctuation."""
        self.notes.extend(twin_notes(self.name, texts))


def twin_notes(name: str, texts: Sequence[str]) -> list[Note]:
    """A note on the texts that may be one text, typed in different ways."""
    bare = {text: re.sub(r"\s+", " ", unicodedata.normalize("NFKC", text).casefold()).rstrip(" .,;:") for text in texts}
    counts = Counter(bare.values())
    twins = sorted((text for text in texts if counts[bare[text]] > 1), key=lambda text: (bare[text], text))
    by_case = len({text.casefold() for text in twins}) == len({bare[text] for text in twins})
    cause = "case" if by_case else "punctuation or spacing"
    text = f"In column {name!r} these differ only by {cause}, and stay distinct: {listing(map(repr, twins))}"
    return [Note("doubt", text, name)] if twins else []
