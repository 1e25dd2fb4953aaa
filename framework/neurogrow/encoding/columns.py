"""How a column is read, and which inputs it gives. These records are saved in the model.

Reading turns each cell into one raw number, which is also what an export takes. Each input is a `Feature` of it.
"""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, ClassVar, Literal, Self, TypeAlias

import numpy as np
from pydantic import Field, model_validator

from neurogrow.arrays import Array, Index
from neurogrow.components.base import Strict, Tagged
from neurogrow.encoding.transforms import (
    Clip,
    Feature,
    Fill,
    Indicator,
    IsMissing,
    LookUp,
    Positive,
    SignedLog,
    Standardise,
    Transform,
)
from neurogrow.tables.cells import CODE, MISSING, as_text, factorise, read_number, read_numbers
from neurogrow.tables.dates import iso_day, read_dates
from neurogrow.tables.table import Decimal, PlainCell, Table

UnseenCounts: TypeAlias = Counter[tuple[str, str]]
"""How many cells training did not prepare for: by column, and by unknown category or `OUTSIDE` the range."""
OUTSIDE = ""


class LogScale(Strict):
    """With u = (x − centre) / spread, replaces x by sign(u)·log(1 + |u|)."""

    centre: float
    spread: Positive

    @property
    def transforms(self) -> list[Transform]:
        return [Standardise(offset=self.centre, scale=self.spread), SignedLog()]


class _UsedColumn(Tagged):
    tag = "kind"

    name: str
    direct: bool = True
    """Whether the value itself gives the first inputs."""
    flags_gaps: bool = False
    """Whether an input says that the cell is missing."""
    derived: list[Feature] = []  # noqa: RUF012 (pydantic copies defaults)
    """Further inputs, such as a date's weekday."""

    @property
    def inputs(self) -> list[Feature]:
        flag = [Feature(name=f"{self.name} is missing", transforms=[IsMissing()])] if self.flags_gaps else []
        return [*(self._direct_inputs() if self.direct else ()), *self.derived, *flag]

    @property
    def features(self) -> list[str]:
        return [feature.name for feature in self.inputs]

    def _direct_inputs(self) -> list[Feature]:
        raise NotImplementedError


class NumberColumn(_UsedColumn):
    """Its first input: `fill` if missing, held within `limits`, put on the `log_scale`, then (x − offset) / scale.

    A date is read as days since 1970, and a duration as days. Without a `fill`, a missing value is an error.
    """

    kind: Literal["number", "date", "duration"] = "number"
    fill: float | None = None
    limits: Annotated[list[float], Field(min_length=2, max_length=2)] | None = None
    log_scale: LogScale | None = None
    offset: float = 0.0
    scale: Positive = 1.0
    two_valued: bool = False
    decimal: Decimal | None = None
    day_first: bool | None = None

    takes_text: ClassVar[bool] = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.limits and self.limits[0] > self.limits[1]:
            raise ValueError("`limits` must give the lower one first")
        return self

    @property
    def meaning(self) -> str:
        """What the raw number is."""
        unit = {"number": "a number", "date": "days since 1970", "duration": "a time or duration, in days"}[self.kind]
        return f"{unit}, which must not be missing" if self.direct and self.fill is None else unit

    def read(self, table: Table, name: str, unseen: UnseenCounts | None = None) -> Array:
        """The raw numbers in the table's column `name`, NaN where missing."""
        if self.kind == "date":
            values = table.parsed((name, "days", self.day_first), lambda: read_dates(table, name, self.day_first)[0])
        else:
            values = read_numbers(table, name, self.decimal)
        if unseen is not None and self.limits:
            unseen[self.name, OUTSIDE] += int(np.count_nonzero((values < self.limits[0]) | (values > self.limits[1])))
        return values

    def read_cell(self, cell: PlainCell) -> float | None:
        """What `read` makes of a missing cell, or of a number or ISO date within the limits; None for any other."""
        if cell is None or cell != cell:
            return math.nan
        if isinstance(cell, str):
            value = iso_day(cell) if self.kind == "date" else None
        else:
            value = cell if self.kind == "number" else None
        if value is None or self.limits is None:
            return None
        return float(value) if self.limits[0] <= value <= self.limits[1] else None

    def decode(self, coded: Array) -> Array:
        """Values of the first input back in the column's own units."""
        values = coded * self.scale + self.offset
        if (log := self.log_scale) is None:
            return values
        return np.asarray(log.centre + log.spread * np.sign(values) * np.expm1(np.abs(values)))

    def _direct_inputs(self) -> list[Feature]:
        transforms: list[Transform] = [] if self.fill is None else [Fill(value=self.fill)]
        if self.limits:
            transforms.append(Clip(low=self.limits[0], high=self.limits[1]))
        if self.log_scale:
            transforms += self.log_scale.transforms
        return [Feature(name=self.name, transforms=[*transforms, Standardise(offset=self.offset, scale=self.scale)])]


class CategoryColumn(_UsedColumn):
    """A 0/1 input for each category or, if `signed`, one input: −1 for the first and +1 for the second.

    A text is read as its place among `categories`. A missing or unknown one makes those inputs 0.
    """

    kind: Literal["category"] = "category"
    categories: list[str] = []  # noqa: RUF012
    signed: bool = False
    partial: bool = False
    """Whether rarer categories were seen in training, and left without an input."""

    takes_text: ClassVar[bool] = True

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.categories and self.signed:
            raise ValueError("a `signed` column needs its `categories`")
        return self

    @property
    def unknown(self) -> float:
        """The raw number of an unknown text. It differs from a missing one only where that has an input."""
        return -1.0 if self.flags_gaps else np.nan

    @property
    def gaps(self) -> list[str]:
        """The texts that are read as missing, where that differs from unknown."""
        return sorted(MISSING - set(self.categories)) if self.flags_gaps else []

    def number(self, texts: Sequence[str]) -> Array:
        """Each text's raw number."""
        places = match_texts(texts, self.categories)
        numbers = np.where(places < 0, self.unknown, places)
        numbers[[text in MISSING and text not in self.categories for text in texts]] = np.nan
        return numbers

    def read(self, table: Table, name: str, unseen: UnseenCounts | None = None) -> Array:
        """Each row's raw number."""
        words = factorise(table, name)
        numbers = self.number(words.texts)
        if unseen is not None and not self.partial:
            for place in np.flatnonzero(~(numbers >= 0)):
                if words.texts[place] not in MISSING:
                    unseen[self.name, words.texts[place]] += int(words.counts[place])
        return words.spread(numbers)

    def read_cell(self, cell: PlainCell) -> float | None:
        """What `read` makes of a missing cell, or of a category as it was written in training; None for any other."""
        return math.nan if cell is None or cell != cell else self._places.get(as_text(cell))

    @cached_property
    def _places(self) -> dict[str, int]:
        return {text: place for place, text in enumerate(map(as_text, self.categories)) if text}

    def _direct_inputs(self) -> list[Feature]:
        names = [f"{self.name}={category}" for category in self.categories]
        if self.signed:
            return [Feature(name=names[-1], transforms=[LookUp(values=[-1.0] * (len(names) - 1) + [1.0])])]
        return [Feature(name=name, transforms=[Indicator(number=number)]) for number, name in enumerate(names)]


class UnusedColumn(Tagged):
    """A column that gives no input. It is listed so that the others can be found by position."""

    tag = "kind"

    kind: Literal["unused"] = "unused"
    name: str

    takes_text: ClassVar[bool] = False
    meaning: ClassVar[str] = "ignored"

    @property
    def features(self) -> list[str]:
        return []


Column: TypeAlias = Annotated[NumberColumn | CategoryColumn | UnusedColumn, Field(discriminator="kind")]


def match_texts(texts: Sequence[str], known: Sequence[object]) -> Index:
    """Each text's place among `known`, or -1. If unambiguous, case and a number's spelling do not count.

    Codes are no numbers: `01001` is not `1001`.
    """

    def loose(text: str) -> object:
        number = None if CODE.fullmatch(text) else read_number(text, ".")
        return text.casefold() if number is None else number

    exact = {as_text(text): place for place, text in enumerate(known)}
    if all(text in exact for text in texts):
        return np.array([exact[text] for text in texts], dtype=np.intp)
    alike: dict[object, int] = {}
    for text, place in exact.items():
        alike[loose(text)] = -1 if loose(text) in alike else place
    return np.array([exact[t] if t in exact else alike.get(loose(t), -1) for t in texts], dtype=np.intp)
