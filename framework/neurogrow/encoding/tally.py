"""Statistics of a column of numbers. They depend neither on the order of the rows nor on how repeats are written."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neurogrow.arrays import Array, Mask

ROUNDING_ERROR = 1e-13
"""Values that differ by no more than this share of their size are one value."""
OUTLIER_GAP = 5.0
"""An outlier lies beyond a gap of at least this many times the range of the other values."""
MAX_OUTLIERS = 2
"""More far rows than this are part of the data, unless they are codes."""
VALUES_A_CODE = 50
"""A column may have one code for this many distinct values."""
ROWS_AN_OUTLIER = 8
"""It takes this many ordinary rows, or distinct values, to tell one more outlier."""


@dataclass(frozen=True, eq=False)
class Tally:
    """The distinct values in rising order, and their weights."""

    values: Array
    """The distinct values, in rising order."""
    weights: Array
    """The summed weight of each value's rows."""

    @classmethod
    def of(cls, cells: Array, weights: Array) -> Tally:
        """The tally of a column's cells, without the missing ones."""
        if (weights == 1).all():
            values = cells + 0.0  # which turns -0.0 into 0.0
            values.sort()
            values = values[: np.searchsorted(values, np.nan)]
            if (rises := values[1:] != values[:-1]).all():
                return cls(values, weights[: len(values)])
            starts = np.flatnonzero(np.append(True, rises))
            return cls(values[starts], np.diff(starts, append=len(values)).astype(float))
        present = ~np.isnan(cells)
        values, number = np.unique(cells[present] + 0.0, return_inverse=True)
        return cls(values, np.bincount(number, weights[present], len(values)).astype(float))

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, part: slice | Mask) -> Tally:
        return Tally(self.values[part], self.weights[part])

    @property
    def constant(self) -> bool:
        """Whether the values differ by rounding error at most. Whole numbers have none."""
        low, high = float(self.values[0]), float(self.values[-1])
        whole = low.is_integer() and high.is_integer() and abs(high) < 2**53
        return low == high or (not whole and high - low <= ROUNDING_ERROR * abs(high))

    @cached_property
    def whole(self) -> bool:
        """Whether all the values are whole numbers."""
        return self.median.is_integer() and bool((self.values == self.values.round()).all())

    @cached_property
    def median(self) -> float:
        """The weighted median; the lower one, if there are two."""
        return self.quantile(0.5)

    def quantile(self, part: float) -> float:
        """The least value at or below which this part of the weight lies."""
        return float(self.quantiles(part))

    def quantiles(self, parts: Array | float) -> Array:
        """The `quantile` of each part."""
        if (running := self._running_weights) is None:
            return np.asarray(self.values[np.ceil(parts * len(self)).astype(np.intp) - 1])
        return np.asarray(self.values[running.searchsorted(parts * running[-1])])

    def moments(self) -> tuple[float, float]:
        """The mean and the standard deviation (1 if there is no spread), safe from overflow."""
        unit, total = math.ldexp(0.5, math.frexp(max(-self.values[0], self.values[-1]))[1]), self.weights.sum()
        offsets = self.values / unit
        offsets -= (mean := np.einsum("i,i", offsets, self.weights) / total)
        weighted = offsets if self._running_weights is None else offsets * self.weights
        spread = math.sqrt(np.einsum("i,i", offsets, weighted) / total)
        return float(mean * unit), 1.0 if self.constant else float(spread * unit) or 1.0

    def rounded(self, value: float) -> float:
        """A value near this one that does not give a row away. It is off by 5 % of its spread at most.

        That spread is the interquartile range or, for a value further out, its distance from the median.
        """
        return round_within(value, max(self._interquartile_range, abs(value - self.median)) / 10)

    def typical(self) -> float:
        """The median, which is `rounded` unless several rows have it."""
        is_shared = self.weights[np.searchsorted(self.values, self.median)] >= 2
        return self.median if is_shared else self.rounded(self.median)

    def standardisation(self) -> tuple[float, float]:
        """The `moments`, rounded so that no row's value can be worked out from them."""
        mean, spread = self.moments()
        return round_within(mean, spread / 10), round_within(spread, spread / 10)

    def plausible(self, code_share: float = 0.0) -> Tally:
        """Without the outliers: at each end, one or two rows that a wide, empty gap parts from all the others.

        Codes, such as -999 for "unknown", may fill more rows: up to `code_share` times the others' number.
        """
        if len(self) < 4:
            return self
        suspects = min(max(len(self) // ROWS_AN_OUTLIER, 1), MAX_OUTLIERS)
        if code_share:
            suspects = max(suspects, len(self) // VALUES_A_CODE)
        start = _count_outliers(self.values[::-1], suspects)
        stop = len(self) - _count_outliers(self.values, suspects)
        if stop - start == len(self) or stop - start < 3:
            return self
        ordinary = self.weights.sum() - self.weights.max()  # so that the zeros of a sparse column vouch for nothing
        most = max(min(MAX_OUTLIERS, ordinary / ROWS_AN_OUTLIER), code_share * ordinary)
        start = start if self.weights[:start].sum() <= most else 0
        stop = stop if self.weights[stop:].sum() <= most else len(self)
        return self[start:stop]

    @cached_property
    def _interquartile_range(self) -> float:
        return self.quantile(0.75) - self.quantile(0.25)

    @cached_property
    def _running_weights(self) -> Array | None:
        """None if every weight is 1."""
        return None if (self.weights == 1).all() else np.cumsum(self.weights)


def round_within(value: float, step: float) -> float:
    """Rounded to the largest power of ten that is no more than `step`."""
    return round(value, -math.floor(math.log10(step))) + 0.0 if 1e-300 < step < 1e300 else value


def _count_outliers(values: Array, suspects: int) -> int:
    """How many of the last values, which rise or fall, lie beyond a wide gap.

    The longer the tail before a gap, the wider the gap must be, so that a skewed column keeps its largest values.
    """
    inner = values.item(-1 - suspects)
    if abs(values.item(-1) - inner) <= OUTLIER_GAP * abs(inner - values.item(suspects)):
        return 0
    for count in range(suspects, 0, -1):
        edge = len(values) - count - 1
        last, median, quartile = values.item(edge), values.item(edge // 2), values.item((3 * edge + 3) // 4)
        gap, span = abs(values.item(edge + 1) - last), abs(last - values.item(suspects))
        if gap > span * max(OUTLIER_GAP, (last - median) / (quartile - median)):
            return count
    return 0
