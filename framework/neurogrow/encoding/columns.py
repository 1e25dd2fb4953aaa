"""How a column is read, and which inputs it gives. These records are saved in the model.

Reading turns each cell into one raw number, which is also what an export takes. Each input is a `Feature` of it.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, ClassVar, Literal, Self, TypeAlias

import numpy as np
from pydantic import Field, model_validator

from neurogrow import limits as stated
from neurogrow.arrays import Array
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
from neurogrow.encoding.unseen import EMPTY, OTHER_ZONE, UnseenCounts
from neurogrow.tables.cells import CODE, MISSING, as_text, factorise, read_number, read_numbers
from neurogrow.tables.dates import read_dates
from neurogrow.tables.table import Decimal, Table


class LogScale(Strict):
    """With u = (x − centre) / spread, replaces x by sign(u)·log(1 + |u|)."""

    centre: float
    """The value that becomes 0."""
    spread: Positive
    """The distance from the centre within which the scale is about linear."""

    @property
    def transforms(self) -> list[Transform]:
        """The same, as transforms."""
        return [Standardise(offset=self.centre, scale=self.spread), SignedLog()]


class _UsedColumn(Tagged):
    name: str
    """Its name in the training table."""
    direct: bool = True
    """Whether the value itself gives the first inputs."""
    flags_gaps: bool = False
    """Whether an input says that the cell is missing."""
    derived: list[Feature] = []  # noqa: RUF012 (pydantic copies defaults)
    """Further inputs, such as a date's weekday."""
    complete: bool = False
    """Whether no cell was missing in training."""
    missing: list[str] = []  # noqa: RUF012
    """The user's own spellings of a missing cell."""

    @property
    def inputs(self) -> list[Feature]:
        """How each of its inputs is made."""
        flag = [Feature(name=f"{self.name} is missing", transforms=[IsMissing()])] if self.flags_gaps else []
        return [*(self._direct_inputs() if self.direct else ()), *self.derived, *flag]

    @property
    def features(self) -> list[str]:
        """The names of its inputs."""
        return [feature.name for feature in self.inputs]

    def _direct_inputs(self) -> list[Feature]:
        raise NotImplementedError


class NumberColumn(_UsedColumn):
    """A column of numbers, dates or durations.

    Its first input: `fill` if missing, held within `limits`, put on the `log_scale`, then (x − offset) / scale.
    A date is read as days since 1970, and a duration as days. Without a `fill`, a missing value is an error.
    """

    kind: Literal["number", "date", "duration"] = "number"
    """What its cells hold."""
    fill: float | None = None
    """The value that stands in for a missing one."""
    limits: Annotated[list[float], Field(min_length=2, max_length=2)] | None = None
    """The least and the greatest value that the network is given."""
    range: Annotated[list[float], Field(min_length=2, max_length=2)] | None = None
    """The least and the greatest value in training, rounded outwards; by default the `limits`."""
    log_scale: LogScale | None = None
    """A logarithmic scale, for a column with heavy tails."""
    offset: float = 0.0
    """The value that becomes 0."""
    scale: Positive = 1.0
    """The difference that becomes 1."""
    two_valued: bool = False
    """Whether it had just two values, which become −1 and +1."""
    integer: bool = False
    """Whether every value in training was a whole number."""
    decimal: Decimal | None = None
    """The decimal mark, for cells that do not prove one."""
    day_first: bool | None = None
    """Whether the day comes before the month, for dates that do not prove it."""
    utc_offsets: list[float] | None = None
    """The offsets from UTC, in hours, that its dates had in training. Without this list, dates are converted to UTC."""
    minutes_first: bool | None = None
    """Whether `45:00` is minutes and seconds, and not hours and minutes."""

    takes_text: ClassVar[bool] = False
    """Whether an export takes a text for it."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        for key, pair in {"limits": self.limits, "range": self.range}.items():
            if pair and pair[0] > pair[1]:
                raise ValueError(f"`{key}` must give the lower one first")
        return self

    @property
    def meaning(self) -> str:
        """What the raw number is."""
        unit = {"number": "a number", "date": "days since 1970", "duration": "a time or duration, in days"}[self.kind]
        if self.kind == "date":
            unit += " in UTC" if self.utc_offsets is None else " on the local clock"
        if self.missing:
            unit += f"; {', '.join(self.missing)} must be given as missing"
        return f"{unit}, which must not be missing" if self.direct and self.fill is None else unit

    def read(self, table: Table, name: str, unseen: UnseenCounts | None = None) -> Array:
        """The raw numbers in the table's column `name`, NaN where missing."""
        if self.kind != "date":
            self._check_clocks(table, name)
            return read_numbers(table, name, self.decimal, minutes_first=bool(self.minutes_first))
        dates = read_dates(table, name, self.day_first)
        if unseen is not None and self.utc_offsets:
            given = dates.offsets[~np.isnan(dates.offsets)]
            unseen[self.name, OTHER_ZONE] += len(given) - int(np.isin(given, self.utc_offsets).sum())
        return dates.utc if self.utc_offsets is None else dates.days

    def _check_clocks(self, table: Table, name: str) -> None:
        is_new = self.minutes_first is False and table.places is None and table.columns[name].dtype.kind == "O"
        if is_new and factorise(table, name).minutes_first:
            cause = "its times of two parts seem to be minutes and seconds, but would have been hours in training"
            raise table.fault(name, None, f"{cause}; write them as H:MM:SS, in training too")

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

    A text is read as its place among `categories`. A missing or unknown one makes those inputs 0, or `fill`. If
    `indexed`, that place is itself the one input: −1 for an unknown text, and the place after the last if it
    `flags_gaps`. With `words`, `max_words` more inputs give the places among those of a text's words, and then −1.
    """

    kind: Literal["category"] = "category"
    """What its cells hold."""
    categories: list[str] = []  # noqa: RUF012
    """The texts that it knows."""
    signed: bool = False
    """Whether its categories share one input of −1 or +1."""
    fill: float = Field(0.0, ge=-1, le=1)
    """If they do, that input for a missing or unknown text."""
    partial: bool = False
    """Whether rarer categories were seen in training, and left without an input."""
    indexed: bool = False
    """Whether its input is the category's index, for a look-up."""
    words: list[str] = []  # noqa: RUF012
    """The words that it knows."""
    max_words: int = Field(0, ge=0, le=stated.WORDS)
    """How many of a text's known words are inputs."""

    takes_text: ClassVar[bool] = True
    """Whether an export takes a text for it."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.categories and self.signed:
            raise ValueError("a `signed` column needs its `categories`")
        if bool(self.words) != bool(self.max_words):
            raise ValueError("`words` and `max_words` go together")
        return self

    @property
    def inputs(self) -> list[Feature]:
        """How each of its inputs is made."""
        own = [*self._direct_inputs(), *self.derived] if self.indexed else super().inputs
        for place in range(self.max_words):
            name = f"{self.name}: word {place + 1}"
            own.append(Feature(name=name, transforms=[Fill(value=-1.0)], entries=len(self.words), word=place))
        return own

    @property
    def unknown(self) -> float:
        """The raw number of an unknown text. It differs from a missing one only where that has an input."""
        return -1.0 if self.flags_gaps else np.nan

    @property
    def gaps(self) -> list[str]:
        """The texts that are read as missing, where that differs from unknown."""
        return sorted(self._missing) if self.flags_gaps else []

    def number(self, texts: Sequence[str]) -> Array:
        """Each text's raw number."""
        missing = self._missing
        places = zip(texts, self._matcher(texts), strict=True)
        return np.array([np.nan if text in missing else self.unknown if at < 0 else at for text, at in places], float)

    def read(self, table: Table, name: str, unseen: UnseenCounts | None = None) -> Array:
        """Each row's raw number."""
        words = factorise(table, name)
        numbers = self.number(words.texts)
        raw = words.spread(numbers)
        if unseen is None or (raw >= 0).all():
            return raw
        if self.categories and not self.words:
            for place in np.flatnonzero(~(numbers >= 0)).tolist():
                if (text := words.texts[place]) not in MISSING:
                    unseen[self.name, text] += int(words.counts[place])
        if self.complete:
            gaps = words.counts[words.marked(self._missing.__contains__)].sum() + np.count_nonzero(words.codes < 0)
            unseen[self.name, EMPTY] += int(gaps)
        return raw

    def read_words(self, table: Table, name: str) -> Array:
        """The places among `words` of each row's known words, (max_words, rows). Of too many, the last are kept."""
        texts, places = factorise(table, name), self._word_places
        numbers = np.full((len(texts.texts) + 1, self.max_words), -1.0)
        for row, text in zip(numbers, texts.texts, strict=False):
            known = sorted((places[word] for word in split_words(text) if word in places), reverse=True)
            row[: len(known)] = known[: self.max_words]
        return numbers[texts.codes].T

    @cached_property
    def _word_places(self) -> dict[str, int]:
        return {word: place for place, word in enumerate(self.words)}

    @cached_property
    def _missing(self) -> frozenset[str]:
        return MISSING.union(self.missing).difference(self.categories)

    @cached_property
    def _matcher(self) -> "TextMatcher":
        return TextMatcher(self.categories)

    def _direct_inputs(self) -> list[Feature]:
        if self.indexed:
            gap = Fill(value=float(len(self.categories) if self.flags_gaps else -1))
            return [Feature(name=self.name, transforms=[gap], entries=len(self.categories) + self.flags_gaps)]
        names = [f"{self.name}={category}" for category in self.categories]
        if self.signed:
            sign = LookUp(values=[-1.0] * (len(names) - 1) + [1.0], other=self.fill)
            return [Feature(name=names[-1], transforms=[sign])]
        return [Feature(name=name, transforms=[Indicator(number=number)]) for number, name in enumerate(names)]


class UnusedColumn(Tagged):
    """A column that gives no input. It is listed so that the others can be found by position."""

    kind: Literal["unused"] = "unused"
    """What marks it in a saved model."""
    name: str
    """Its name in the training table."""

    takes_text: ClassVar[bool] = False
    """Whether an export takes a text for it."""
    meaning: ClassVar[str] = "ignored"
    """What the raw number is."""

    @property
    def features(self) -> list[str]:
        """The names of its inputs, of which there are none."""
        return []


Column: TypeAlias = Annotated[NumberColumn | CategoryColumn | UnusedColumn, Field(discriminator="kind")]


def split_words(text: str) -> set[str]:
    """The runs of letters and digits in a text, in lower case."""
    return set(re.findall(r"[^\W_]+", text.casefold()))


class TextMatcher:
    """Finds each text's place among the known ones, or -1. If unambiguous, case and a number's spelling do not count.

    Codes are no numbers: `01001` is not `1001`. Fractions are compared in single precision, so a cast does no harm.
    """

    def __init__(self, known: Sequence[object]) -> None:
        self._exact = {as_text(text): place for place, text in enumerate(known)}

    def __call__(self, texts: Sequence[str]) -> list[int]:
        exact = self._exact
        return [exact[text] if text in exact else self._alike.get(_loosely(text), -1) for text in texts]

    @cached_property
    def _alike(self) -> dict[object, int]:
        alike: dict[object, int] = {}
        for text, place in self._exact.items():
            alike[_loosely(text)] = -1 if _loosely(text) in alike else place
        return alike


def _loosely(text: str) -> object:
    number = None if CODE.fullmatch(text) else read_number(text, ".")
    if number is None:
        return text.casefold()
    return number if number.is_integer() else float(np.float32(number))
