"""How each kind of column becomes network inputs. These records are saved in the model."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Literal, TypeAlias

import numpy as np
from pydantic import Field

from neurogrow.arrays import Array, Index
from neurogrow.components.base import Strict
from neurogrow.data.cells import Words, as_text, read_number, read_numbers
from neurogrow.data.dates import read_dates
from neurogrow.data.table import Decimal, Table

Positive: TypeAlias = Annotated[float, Field(gt=0)]


class LogScale(Strict):
    """With u = (x − centre) / spread, replaces x by sign(u)·log(1 + |u|)."""

    centre: float
    spread: Positive

    def apply(self, values: Array) -> Array:
        spread = (values - self.centre) / self.spread
        return np.asarray(np.sign(spread) * np.log1p(np.abs(spread)))


class NumberColumn(Strict):
    """One input: `fill` if missing, then `log_scale` if there is one, then (x − offset) / scale.

    A date is first turned into days since 1970. Without a `fill`, a missing value is an error.
    """

    kind: Literal["number", "date"] = "number"
    name: str
    fill: float | None = None
    log_scale: LogScale | None = None
    offset: float = 0.0
    scale: Positive = 1.0
    two_valued: bool = False
    decimal: Decimal | None = None
    day_first: bool | None = None

    @property
    def features(self) -> list[str]:
        return [self.name]

    def read(self, table: Table, name: str) -> Array:
        """The raw numbers in the table's column `name`, NaN where missing."""
        if self.kind == "date":
            return read_dates(table, name, self.day_first)[0]
        return read_numbers(table, name, self.decimal)

    def encode(self, table: Table, name: str, unseen: Counter[tuple[str, str]]) -> Array:
        values = self.read(table, name)
        if (missing := np.isnan(values)).any():
            if self.fill is None:
                raise table.fault(name, int(missing.argmax()), "the value is missing")
            values = np.where(missing, self.fill, values)
        if self.log_scale:
            values = self.log_scale.apply(values)
        return ((values - self.offset) / self.scale)[:, None]

    def decode(self, coded: Array) -> Array:
        """Inputs back in the column's own units."""
        values = coded * self.scale + self.offset
        if (log := self.log_scale) is None:
            return values
        return np.asarray(log.centre + log.spread * np.sign(values) * np.expm1(np.abs(values)))


class CategoryColumn(Strict):
    """A 0/1 input for each category or, if `signed`, one input: −1 for the first and +1 for the second.

    A missing or unknown category gives all zeros.
    """

    kind: Literal["category"] = "category"
    name: str
    categories: list[str] = Field(min_length=1)
    signed: bool = False
    partial: bool = False
    """Whether rarer categories were seen in training, and left without an input."""

    @property
    def features(self) -> list[str]:
        return [f"{self.name}={category}" for category in self.categories[-1 if self.signed else 0 :]]

    @property
    def codes(self) -> Array:
        """A row of inputs for each category, and a last row of zeros."""
        if self.signed:
            return np.array([[-1.0]] * (len(self.categories) - 1) + [[1.0], [0.0]])
        return np.eye(len(self.categories) + 1, len(self.categories))

    def read(self, table: Table, name: str, unseen: Counter[tuple[str, str]]) -> Index:
        """Each row's category number, or -1. Unknown texts are counted in `unseen`."""
        words = Words.of(table.columns[name])
        numbers = match_texts(words.texts, self.categories)
        for text in np.flatnonzero(numbers < 0) if not self.partial else ():
            unseen[self.name, words.texts[text]] += int(words.counts[text])
        return np.append(numbers, -1)[words.codes]

    def encode(self, table: Table, name: str, unseen: Counter[tuple[str, str]]) -> Array:
        return self.codes[self.read(table, name, unseen)]


class UnusedColumn(Strict):
    """A column that gives no input. It is listed so that the others can be found by position."""

    kind: Literal["unused"] = "unused"
    name: str

    @property
    def features(self) -> list[str]:
        return []


Column: TypeAlias = Annotated[NumberColumn | CategoryColumn | UnusedColumn, Field(discriminator="kind")]


def match_texts(texts: Sequence[str], known: Sequence[object]) -> Index:
    """Each text's place among `known`, or -1. If unambiguous, case and a number's spelling do not count."""

    def loose(text: str) -> object:
        number = read_number(text, ".")
        return text.casefold() if number is None else number

    exact = {as_text(text): place for place, text in enumerate(known)}
    alike: dict[object, int] = {}
    for text, place in exact.items():
        alike[loose(text)] = -1 if loose(text) in alike else place
    return np.array([exact[t] if t in exact else alike.get(loose(t), -1) for t in texts], dtype=np.intp)
