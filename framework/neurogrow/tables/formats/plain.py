"""Reading lines that need no judgement with pandas' compiled parser, which is ten times as fast."""

import io
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from neurogrow.tables.cells import MISSING
from neurogrow.tables.table import Cells, Decimal

_ROUNDS_EXACTLY = tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1)
_EXACT: dict[str, Any] = {} if _ROUNDS_EXACTLY else {"float_precision": "round_trip"}
"""Older parsers may be off in the last bits unless they are asked; newer ones warn if they are."""


@dataclass(frozen=True)
class Expected:
    """What the rows so far say that the next ones will be like."""

    width: int
    numeric: Collection[int]
    decimal: Decimal


def parse_plain(lines: list[str], separator: str, expected: Expected) -> list[Cells] | None:
    """The columns, or None unless each line is one whole row, not empty, with plain numbers where they are expected.

    pandas pads short rows, so their absence is proved by counting separators.
    """
    content, width = "".join(lines).encode(errors="surrogatepass"), expected.width
    if width < 2 or not separator.isascii() or separator == expected.decimal:
        return None
    octets = np.frombuffer(content, np.uint8)
    counted = np.count_nonzero(octets == ord(separator)) == (width - 1) * len(lines)
    if not counted or b"\0" in content or lines[0].startswith("\ufeff"):
        return None
    missing: dict[Any, list[str]] = {place: sorted(MISSING) for place in expected.numeric}
    try:
        frame = pd.read_csv(
            io.BytesIO(content),
            sep=separator,
            header=None,
            dtype={place: float if place in expected.numeric else object for place in range(width)},
            na_values=missing,
            keep_default_na=False,
            skipinitialspace=True,
            decimal=expected.decimal,
            low_memory=False,
            **_EXACT,
        )
    except ValueError:
        return None
    if frame.shape != (len(lines), width):
        return None
    columns: list[Cells] = [frame[place].to_numpy() for place in range(width)]
    if b'"' in content and any(separator in "".join(cells) for cells in columns if cells.dtype == object):
        return None  # a quoted separator could have made up for a missing one
    if any((np.abs(columns[place]) >= 1e15).any() for place in expected.numeric):
        return None  # these may be codes, with more digits than a float holds
    empty = np.arange(len(lines))
    for cells in sorted(columns, key=lambda cells: cells.dtype == object):
        blank = [not cell.strip() for cell in cells[empty]] if cells.dtype == object else np.isnan(cells[empty])
        empty = empty[np.array(blank, dtype=bool)]
    return None if len(empty) else columns
