"""Dates, which are read as points in time: days since 1970, in UTC."""

import re
from contextlib import suppress

import numpy as np

from neurogrow.arrays import Array, Mask
from neurogrow.tables.cells import Factorised, factorise
from neurogrow.tables.table import Cells, Table

_TIME = r"(?:(?:T|,? +)\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[ap]m)? ?(?:Z|UTC|[-+]\d\d:?\d\d)?)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th|\.)?"
_YEAR_LAST = re.compile(rf"(\d{{1,2}})([-./])(\d{{1,2}})\2(\d{{4}}|\d\d)({_TIME})", re.I)
_PLAIN = re.compile(
    rf"(?:\d{{4}}([-./])\d{{1,2}}\1\d{{1,2}}|(?:19|20)\d\d-(?:0[1-9]|1[0-2])|(?:[a-z]{{3,9}},? )?"
    rf"(?:{_DAY}[- /]?{_MONTH},?[- /]?(?:\d{{4}}|\d\d)|{_MONTH} (?:{_DAY},? )?\d{{4}})){_TIME}",
    re.I,
)


def is_date(text: str) -> bool:
    return bool(_PLAIN.fullmatch(text) or _YEAR_LAST.fullmatch(text))


def look_like_dates(words: Factorised) -> Mask:
    return words.marked(is_date)


def as_days(moments: Cells) -> Array:
    return np.asarray((moments - np.datetime64("1970-01-01")) / np.timedelta64(1, "D"), dtype=float)


def read_dates(table: Table, name: str, usual: bool | None = None) -> tuple[Array, bool | None]:
    """A column that must hold dates, NaN where missing; and whether the day came first, if that mattered."""
    cells = table.columns[name]
    if cells.dtype.kind == "M":
        return as_days(cells), None
    words = factorise(table, name)
    matches = [_YEAR_LAST.fullmatch(text) for text in words.texts]
    day_first = _order(table, name, [match for match in matches if match], usual)
    texts = [
        _year_first(match, day_first is not False) if match else text if _PLAIN.fullmatch(text) else ""
        for text, match in zip(words.texts, matches, strict=True)
    ]
    days = _parse(texts)
    if (bad := np.isnan(days) & ~words.blank).any():
        row, text = words.first_row(bad)
        raise table.fault(name, row, f"{text!r} is not a date; mend it, or pass --categorical for this column")
    return words.spread(days), day_first


def _parse(texts: list[str]) -> Array:
    """Each text as days, or NaN. pandas 2 reads years outside 1677 to 2262, such as 9999, only one at a time."""
    import pandas as pd

    moments = pd.to_datetime(pd.Series(texts, dtype=object), format="mixed", errors="coerce", utc=True)
    days = as_days(moments.dt.tz_localize(None).to_numpy())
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
        raise table.fault(
            name,
            None,
            f"in {unsure[0]!r} either the day or the month may come first; pass --day-first or --month-first",
        )
    return usual


def _year_first(match: re.Match[str], day_first: bool) -> str:
    day, month = (int(match[1]), int(match[3])) if day_first else (int(match[3]), int(match[1]))
    year = int(match[4])
    if len(match[4]) == 2:
        year += 1900 if year >= 69 else 2000  # the POSIX rule, which does not move with the clock
    return f"{year:04}-{month:02}-{day:02}{match[5]}" if 1 <= month <= 12 else ""
