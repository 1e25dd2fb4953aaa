"""Dates, which are read as days since 1970 on the clock as written."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from neurogrow.arrays import Array
from neurogrow.tables.cells import factorise, refuse_texts
from neurogrow.tables.table import Cells, Table

_TIME = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?)[:.](?P<minute>\d\d?)(?:[:.](?P<second>\d\d?)(?:[.,](?P<fraction>\d+))?)?"
    r" ?(?P<half>[ap]m)? ?(?P<zone>Z|UTC|GMT|(?P<hours>[-+]\d\d):?(?P<minutes>\d\d)?)?)?"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th|\.)?"
_YEAR_LAST = re.compile(rf"(\d{{1,2}})([-./])(\d{{1,2}})\2(?P<year>\d{{4}}|\d\d){_TIME}", re.I)
_PLAIN = re.compile(
    rf"(?P<date>\d{{4}}([-./])\d{{1,2}}\2\d{{1,2}}|(?:19|20)\d\d-(?:0[1-9]|1[0-2])|(?:[a-z]{{3,9}},? )?"
    rf"(?:(?P<day>{_DAY})[- /]?(?P<month>{_MONTH}),?[- /]?(?P<year>\d{{4}}|\d\d)"
    rf"|{_MONTH} (?:{_DAY},? )?\d{{4}})){_TIME}",
    re.I,
)


@dataclass(frozen=True, eq=False)
class Dates:
    days: Array
    """Since 1970, on the clock as written; NaN where missing."""
    offsets: Array
    """In hours ahead of UTC; NaN where none is given."""
    day_first: bool | None = None
    """Whether the day came first, if that mattered."""

    def __getitem__(self, rows: Any) -> "Dates":
        return Dates(self.days[rows], self.offsets[rows], self.day_first)

    @property
    def utc(self) -> Array:
        return np.asarray(self.days - np.nan_to_num(self.offsets) / 24)


def is_date(text: str) -> bool:
    return bool(_PLAIN.fullmatch(text) or _YEAR_LAST.fullmatch(text))


def as_days(moments: Cells) -> Array:
    return np.asarray((moments - np.datetime64("1970-01-01")) / np.timedelta64(1, "D"), dtype=float)


def read_dates(table: Table, name: str, usual: bool | None = None) -> Dates:
    """A column that must hold dates. `usual` says whether the day came first in training."""
    return table.parsed((name, "dates", usual), lambda: _read_dates(table, name, usual))


def _read_dates(table: Table, name: str, usual: bool | None) -> Dates:
    cells = table.columns[name]
    if cells.dtype.kind == "M":
        return Dates(as_days(cells), table.offsets.get(name, np.full(len(cells), np.nan)))
    words = factorise(table, name)
    matches = [_PLAIN.fullmatch(text) or _YEAR_LAST.fullmatch(text) for text in words.texts]
    day_first = _order(table, name, [match for match in matches if match and match.re is _YEAR_LAST], usual)
    days = _parse([_date(match, day_first is not False) + _time(match) if match else "" for match in matches])
    cause = "{} is not a date; mend it, or pass --categorical for this column"
    refuse_texts(table, name, np.isnan(days) & ~words.blank, cause)
    offsets = np.array([_offset(match) if match and match["zone"] else np.nan for match in matches])
    return Dates(words.spread(days), words.spread(offsets), day_first)


def _parse(texts: list[str]) -> Array:
    """Each text as days, or NaN. pandas 2 reads years outside 1677 to 2262, such as 9999, only one at a time."""
    import pandas as pd

    moments = pd.to_datetime(pd.Series(texts, dtype=object), format="mixed", errors="coerce")
    days = as_days(moments.to_numpy())
    for place in np.flatnonzero(np.isnan(days)):
        with suppress(ValueError):
            days[place] = pd.Timestamp(texts[place]).timestamp() / 86400
    return days


def _order(table: Table, name: str, matches: list[re.Match[str]], usual: bool | None) -> bool | None:
    if not matches:
        return None
    if table.day_first is not None:
        return table.day_first
    day_leads = sum((int(match[1]) > 12) - (int(match[3]) > 12) for match in matches)
    if day_leads >= 0 and usual is None and all(match[2] == "." for match in matches):
        return None  # dotted dates put the day first wherever they are used
    if day_leads and usual not in (None, day_leads > 0):
        first = "day" if day_leads > 0 else "month"
        raise table.fault(name, None, f"the {first} comes first here, unlike in training; confirm with --{first}-first")
    if day_leads:
        return day_leads > 0
    unsure = [match[0] for match in matches if int(match[1]) != int(match[3])]
    if usual is None and unsure:
        cause = f"in {unsure[0]!r} either the day or the month may come first"
        raise table.fault(name, None, f"{cause}; pass --day-first or --month-first")
    return usual


def _date(match: re.Match[str], day_first: bool) -> str:
    """In a form that has one reading."""
    if not match["year"]:
        return match["date"]
    year = int(match["year"])
    if len(match["year"]) == 2:
        year += 1900 if year >= 69 else 2000  # the POSIX rule, which does not move with the clock
    if match.re is _PLAIN:
        return f"{match['day']} {match['month']} {year:04}"
    day, month = (int(match[1]), int(match[3])) if day_first else (int(match[3]), int(match[1]))
    return f"{year:04}-{month:02}-{day:02}" if 1 <= month <= 12 else "no date"


def _time(match: re.Match[str]) -> str:
    hour, minute, second, fraction, half = match.group("hour", "minute", "second", "fraction", "half")
    return f" {hour:0>2}:{minute:0>2}:{second or '':0>2}.{fraction or 0} {half or ''}".rstrip() if hour else ""


def _offset(match: re.Match[str]) -> float:
    hours = match["hours"] or "+00"
    return float(hours) + float(hours[0] + (match["minutes"] or "0")) / 60
