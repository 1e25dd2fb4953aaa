"""Statistics of a column of numbers. They depend neither on the order of the rows nor on how repeats are written."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neurogrow.arrays import Array, Mask

ROUNDING_ERROR = 1e-13
"""Values that differ by no more than this share of their size are one value."""
GROSS_GAP = 5.0
"""A gross error lies beyond a gap of at least this many times the range of the other values."""
GROSS_SHARE, GROSS_ROWS = 0.02, 2
"""Gross errors are few: at most this share of the rows, or else this many."""


@dataclass(frozen=True, eq=False)
class Tally:
    """The distinct values in rising order, and their weights."""

    values: Array
    weights: Array

    @classmethod
    def of(cls, cells: Array, weights: Array) -> Tally:
        """Missing cells are not counted."""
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
    def median(self) -> float:
        """The lower one, if there are two."""
        return self.quantile(0.5)

    def quantile(self, part: float) -> float:
        """The least value at or below which this part of the weight lies."""
        if (self.weights == 1).all():
            return float(self.values[math.ceil(part * len(self)) - 1])
        running = np.cumsum(self.weights)
        return float(self.values[np.searchsorted(running, part * running[-1])])

    def moments(self) -> tuple[float, float]:
        """The mean and the standard deviation (1 if there is no spread), safe from overflow."""
        unit, total = math.ldexp(0.5, math.frexp(max(-self.values[0], self.values[-1]))[1]), self.weights.sum()
        offsets = self.values / unit
        offsets -= (mean := np.einsum("i,i", offsets, self.weights) / total)
        spread = math.sqrt(np.einsum("i,i", offsets, offsets * self.weights) / total)
        return float(mean * unit), 1.0 if self.constant else float(spread * unit) or 1.0

    def plausible(self, code_share: float = 0.0) -> Tally:
        """Without the gross errors: a few values that a wide, empty gap parts from all the others.

        A single value, such as -999 for "unknown", counts as few up to `code_share` of the rows.
        """
        ordinary = self.weights.sum() - self.weights.max()  # so that the zeros of a sparse column vouch for nothing
        few = min(max(GROSS_SHARE * ordinary, GROSS_ROWS * self.weights.min()), ordinary / 8)
        n_low, n_high = (
            max(_count_within(weights, few), int(weights[0] <= code_share * ordinary))
            for weights in (self.weights, self.weights[::-1])
        )
        if len(self) - n_low - n_high < 3:
            return self
        least, low, high, greatest = self.values[[0, n_low, -1 - n_high, -1]].tolist()
        if max(low - least, greatest - high) < GROSS_GAP * (high - low) < math.inf:  # no gap can be wide enough
            return self
        halves = self.values / 2  # whose differences cannot overflow
        stop = n_low + _count_before_gap(halves[n_low:], n_high)
        start = stop - _count_before_gap(-halves[:stop][::-1], n_low)
        return self[start:stop]


def _count_within(weights: Array, most: float) -> int:
    """How many of the first weights sum to `most` or less. They are few, so the others are seldom summed."""
    running = np.cumsum(weights[: len(weights) // 16 + 1])
    if running[-1] <= most:
        running = np.cumsum(weights)
    return int(np.searchsorted(running, most, side="right"))


def _count_before_gap(values: Array, suspects: int) -> int:
    """How many of the rising values come before the first gross gap among the last `suspects`.

    The longer the tail before a gap, the wider the gap must be, so that a skewed column keeps its largest values.
    """
    edges = np.arange(len(values) - suspects - 1, len(values) - 1)
    medians, quartiles = values[edges // 2], values[(3 * edges + 3) // 4]
    with np.errstate(all="ignore"):
        tails = (values[edges] - medians) / (quartiles - medians)
        gross = values[edges + 1] - values[edges] > (values[edges] - values[0]) * np.maximum(GROSS_GAP, tails)
    return int(edges[gross.argmax()]) + 1 if gross.any() else len(values)
