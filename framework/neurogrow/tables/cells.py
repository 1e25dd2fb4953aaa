"""What a cell's text means: missing, a number or a word."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from neurogrow.arrays import Array, Index, Mask
from neurogrow.tables.table import Cells, Decimal, Table

MISSING = frozenset({"", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "\\N"})
"""Missing in any column of a file, unless its format says what is missing."""
NO_NUMBER = frozenset(
    {word.casefold() for word in MISSING}
    | {"none", "nil", "missing", "unknown", "n.a.", "n/d", "-", "--", "–", "—", ".", "..", "...", "…"}
    | {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "#nv", "#н/д", "н/д"}
)
"""Missing, in any case, among numbers or dates; elsewhere most of these are ordinary words."""

INFINITE = "infinity is not a usable number; leave the cell empty"

_GROUPING = {".": r"[,'’ ]", ",": r"[.'’ ]"}
_NUMBER = {
    mark: re.compile(
        rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}|(?={re.escape(mark)}\d))"
        rf"(?:{re.escape(mark)}\d*)?(?:[eE][-+]?\d+)?",
        re.ASCII,
    )
    for mark, group in _GROUPING.items()
}
_PLAIN_FORMS = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | str.maketrans("\u00a0\u202f\u2009−￥", "   -¥")
"""Full-width digits and signs, fixed spaces and the minus sign. Unicode's own folding would read 10² as 102."""
_CONSTANTS = {"true": 1.0, "false": 0.0, "inf": np.inf, "infinity": np.inf}
CODE = re.compile(r"0\d+|\d{16,}", re.ASCII)
"""Digits that a number would not keep: a leading zero, or more than a float holds."""
_CLOCK = re.compile(
    r"(?:(-?\d+) days?,? \+?)?(-?)(\d+):(?:([0-5]?\d):)?((?(4)[0-5]?|[0-5])\d)([.,]\d+)? ?(?:([ap])\.?m\.?)?",
    re.I | re.ASCII,
)
"""Only in three parts may minutes and seconds have one digit: `16:9` is a ratio."""
_DOTTED_CLOCK = re.compile(r"^([01]?\d|2[0-3])\.([0-5]\d)\.(?=[0-5]\d$)")
_CODE_LIKE = re.compile(r"(?![<>≤≥]).*\d")
"""A text with digits, unless it is a bound such as `<1`."""


def as_text(cell: Any) -> str:
    """A cell as a category's name: 3.0 and 3 are both "3", a no-break space is a space, and padding does not count."""
    if isinstance(cell, float | np.floating) and float(cell).is_integer():
        cell = int(cell)
    return unicodedata.normalize("NFC", str(cell)).replace("\u00a0", " ").replace("\u202f", " ").strip()


def read_clock(text: str, minutes_first: bool = False) -> float | None:
    """In days, a time of day or a duration: `16:05`, `4:05 pm`, `36:00:10` or `1 day, 2:00:00`; or else None."""
    if not (match := _CLOCK.fullmatch(_DOTTED_CLOCK.sub(r"\1:\2:", text))):
        return None
    days, minus, first, middle, last, fraction, half = match.groups("")
    if middle:
        hours, minutes, seconds = first, middle, last
    elif fraction or (minutes_first and not half and not days):
        hours, minutes, seconds = "0", first, last
    else:
        hours, minutes, seconds = first, last, "0"
    hour = float(hours) % 12 + (12 if half.lower() == "p" else 0) if half else float(hours)
    clock = (3600 * hour + 60 * float(minutes) + float(seconds + fraction.replace(",", "."))) / 86400
    return float(days or 0) + (-clock if minus else clock)


def read_number(text: str, decimal: Decimal) -> float | None:
    """The number that people mean by `1,289.8`, `−3`, `(20)`, `12 %`, `$5` or `TRUE`; None if there is none."""
    text = text.translate(_PLAIN_FORMS).strip("$€£¥₽₹ ")
    factor = 1.0
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    if text.endswith("-") and "-" not in text[:-1]:  # as accounting programs write it
        text = "-" + text[:-1]
    if text.endswith("%"):
        text, factor = text[:-1], 100.0
    if text.startswith(("-", "+")):
        text, factor = text[1:], -factor if text[0] == "-" else factor
    text = text.strip("$€£¥₽₹ ")
    if text.casefold() in _CONSTANTS:
        return _CONSTANTS[text.casefold()] / factor
    if not _NUMBER[decimal].fullmatch(text):
        return None
    return float(re.sub(_GROUPING[decimal], "", text).replace(",", ".")) / factor


def decimal_mark(texts: Iterable[str]) -> Decimal | None:
    """The decimal mark that more of these cells prove: `1,7` and `1.7` prove one, `1,234` does not."""
    lead = sum(
        (read_number(text, ".") is not None) - (read_number(text, ",") is not None)
        for text in texts
        if "," in text or "." in text
    )
    return "." if lead > 0 else "," if lead < 0 else None


@dataclass(frozen=True, eq=False)
class Factorised:
    """A column as its distinct texts, so that each is looked at once. `codes` is -1 where the cell is empty."""

    texts: list[str]
    codes: Index
    gaps: frozenset[str] = frozenset()
    """The texts that stand for a missing cell in this column."""

    @classmethod
    def of(cls, cells: Cells, verbatim: bool = True) -> Factorised:
        """Unless texts are `verbatim`, `?` and the like are gaps. Where gaps are left empty, `NA` is a word."""
        codes, distinct = _factorise(cells)
        numbers: dict[str, int] = {}
        renumber = [numbers.setdefault(text, len(numbers)) if text else -1 for text in map(as_text, distinct)]
        gaps = frozenset() if verbatim else MISSING - {"NA"} if -1 in renumber else MISSING
        return cls(list(numbers), np.array([*renumber, -1]).take(codes), gaps)

    def __getitem__(self, rows: Any) -> Factorised:
        part = replace(self, codes=self.codes[rows])
        return part._only(part.counts > 0)

    def without_gaps(self) -> Factorised:
        return self._only(np.array([text not in self.gaps for text in self.texts], dtype=bool))

    @cached_property
    def counts(self) -> Index:
        return np.bincount(self.codes + 1, minlength=len(self.texts) + 1)[1:]

    @property
    def ranks(self) -> Index:
        """Each row's place among the texts in sorted order, or -1."""
        order = sorted(range(len(self.texts)), key=self.texts.__getitem__)
        return np.append(np.argsort(order), -1).astype(np.intp)[self.codes]

    @cached_property
    def blank(self) -> Mask:
        """Which texts stand for a missing number or date."""
        return self.marked(lambda text: text.casefold() in NO_NUMBER)

    @cached_property
    def clocks(self) -> bool:
        """Whether it holds times of day or durations."""
        return self.mostly(
            self.marked(lambda text: (":" in text and _CLOCK.fullmatch(text)) or _DOTTED_CLOCK.match(text))
        )

    @cached_property
    def minutes_first(self) -> bool:
        """Whether times such as `45:00` lie nearer to the column's others as minutes than as hours."""
        hours, minutes = np.abs(self.times(False)), np.abs(self.times(True))
        sure, unsure = hours[(hours == minutes) & (hours > 0)], hours[hours > minutes]
        return bool(sure.size and unsure.size and np.median(unsure) > np.sqrt(60) * np.median(sure))

    def times(self, minutes_first: bool) -> Array:
        """Each text as a time or duration in days, or NaN."""
        return np.array([read_clock(text, minutes_first) for text in self.texts], dtype=float)

    def marked(self, test: Callable[[str], object]) -> Mask:
        return np.array([bool(test(text)) for text in self.texts], dtype=bool)

    def mostly(self, good: Mask) -> bool:
        """Whether the good texts are the rule and the others slips, unlike `2, 4, more` or `4007, R-4000`."""
        if not good.any():
            return False
        bad = ~good & ~self.blank
        right, wrong = self.counts[good].sum(), self.counts[bad].sum()
        if wrong <= (2 if right >= 10 else 1):
            return bool(right > wrong)
        all_digits = all(text.isdecimal() for text in compress(self.texts, good))
        if all_digits and 2 * sum(bool(_CODE_LIKE.match(text)) for text in compress(self.texts, bad)) > bad.sum():
            return False
        return bool(right > wrong and (wrong <= right // 20 or good.sum() > 10))

    def spread(self, values: Array) -> Array:
        """A value for each row, from a value for each text."""
        return np.concatenate((values, [np.nan])).take(self.codes)

    def numbers(self, decimal: Decimal) -> Array:
        """Each text as a number, or NaN."""
        plain = plain_numbers(self.texts, decimal)
        return np.array([read_number(text, decimal) for text in self.texts], dtype=float) if plain is None else plain

    def _only(self, kept: Mask) -> Factorised:
        if kept.all():
            return self
        renumber = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)
        return replace(self, texts=list(compress(self.texts, kept)), codes=renumber[self.codes])


def _factorise(cells: Cells) -> tuple[Index, Cells]:
    if len(cells) == 1 and isinstance(cells[0], str):  # one row is to be predicted, and pandas' call would double that
        return np.zeros(1, np.intp), cells
    import pandas as pd

    try:
        codes, distinct = pd.factorize(cells)
    except TypeError:  # lists and dicts have no hash
        return pd.factorize(np.array([None if cell is None else str(cell) for cell in cells], dtype=object))
    return codes, np.asarray(distinct)


def plain_numbers(texts: list[str], decimal: Decimal) -> Array | None:
    """The quick way to what `read_number` gives, if every text is a plainly written number or missing."""
    joined = "\0".join(texts)
    if "_" in joined or (decimal == "," and "." in joined):
        return None
    if decimal == "," and "," in joined and joined.count("\0") == len(texts) - 1:
        texts = joined.replace(",", ".").split("\0")
    with suppress(ValueError):
        return np.fromiter(map(float, texts), float, len(texts))
    with suppress(ValueError):
        return np.fromiter((np.nan if text.strip() in MISSING else float(text) for text in texts), float, len(texts))
    return None


def factorise(table: Table, name: str) -> Factorised:
    return table.parsed((name, "words"), lambda: Factorised.of(table.columns[name], table.verbatim))


def refuse_texts(table: Table, name: str, texts: Mask, cause: str) -> None:
    """Raise an error for the first row that holds one of the marked texts. That text fills the `{}` in the cause."""
    if texts.any():
        words = factorise(table, name)
        row = int(np.append(texts, False)[words.codes].argmax())
        raise table.fault(name, row, cause.format(repr(words.texts[words.codes[row]])))


def numbers_in(
    table: Table, name: str, usual: Decimal | None = None, minutes_first: bool | None = None
) -> tuple[Array, Decimal | None]:
    """Each text as a number (NaN if it is none), and the decimal mark if commas made it matter."""
    words = factorise(table, name)
    if words.clocks:
        return words.times(words.minutes_first if minutes_first is None else minutes_first), None
    commas = any("," in text for text in words.texts)
    if not commas and (table.decimal or usual) != ",":
        return words.numbers("."), None
    mark = decimal_mark(words.texts[:2000]) or table.decimal or usual
    by_point, by_comma = words.numbers("."), words.numbers(",")
    unsure = np.isfinite(by_point) & np.isfinite(by_comma) & (by_point != by_comma)
    if not unsure.any():  # each cell can be read in one way only, so the column may even mix the marks
        return np.fmax(by_point, by_comma), mark
    if mark is None:
        cause = "the mark in {} may stand for decimals or thousands; pass --decimal , or --decimal ."
        refuse_texts(table, name, unsure, cause)
    return by_point if mark == "." else by_comma, mark


def read_numbers(
    table: Table, name: str, usual: Decimal | None = None, advice: str = "", minutes_first: bool | None = None
) -> Array:
    """A column that must hold finite numbers, NaN where missing. Times of day and durations are in days."""

    def parse() -> Array:
        words = factorise(table, name)
        values, _ = numbers_in(table, name, usual, minutes_first)
        cause = "{} is not a time" if words.clocks else "{} is not a number"
        refuse_texts(table, name, np.isnan(values) & ~words.blank, cause + advice)
        return words.spread(values)

    cells, key = table.columns[name], (name, "numbers", usual, minutes_first)
    if cells.dtype.kind == "m":
        return np.asarray(cells / np.timedelta64(1, "D"))
    values = cells.astype(float, copy=False) if cells.dtype.kind in "fiub" else table.parsed(key, parse)
    table.refuse(name, np.isinf(values), INFINITE)
    return values


def with_gaps(table: Table, missing: Collection[str]) -> Table:
    """The table with these texts, and the numbers that they spell, as missing cells."""
    if table.missing.issuperset(missing):
        return table
    texts, decimal = set(map(as_text, missing)), table.decimal or "."
    numbers = [n for text in texts if (n := read_number(text, "," if "," in text else ".")) is not None]

    def emptied(cells: Cells) -> Cells:
        if cells.dtype.kind in "fiu" and (gaps := np.isin(cells, numbers)).any():
            return np.where(gaps, np.nan, cells)
        if cells.dtype.kind != "O":
            return cells
        words = Factorised.of(cells)
        gaps = words.marked(texts.__contains__) | np.isin(words.numbers(decimal), numbers)
        return np.where(np.append(gaps, False)[words.codes], np.array(None), cells)

    columns = {name: emptied(cells) for name, cells in table.columns.items()}
    return replace(table, columns=columns, missing=table.missing.union(missing))


def texts_as_written(cells: Cells) -> list[str]:
    """Each cell as text, and an empty one where it is missing."""
    import pandas as pd

    return [
        "" if gap else cell if isinstance(cell, str) else as_text(cell)
        for cell, gap in zip(cells, pd.isna(cells), strict=True)
    ]
