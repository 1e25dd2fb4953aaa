"""Splits, as pairs of row indices.

scikit-learn's splitters cannot stratify a numeric target, ignore weights and ties in time, and depend on the order
of the rows, so these few lines stand in for them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from neurogrow.arrays import Array, Index

MAX_HELD_OUT = 0.5
"""In time, even the earliest fold trains on the rest of the rows."""


class Split(NamedTuple):
    training: Index
    held_out: Index


def by_unit(units: Index, strata: Array, parts: int, rng: Generator) -> list[Split]:
    """Each part that `deal_units` makes, held out from the others."""
    part = deal_units(units, strata, parts, rng)
    return [Split(np.flatnonzero(part != number), np.flatnonzero(part == number)) for number in range(part.max() + 1)]


def deal_units(units: Index, strata: Array, parts: int, rng: Generator) -> Index:
    """Each row's part. Whole units are dealt in the order of their `strata`, so each part has its share of each."""
    count = len(strata)
    parts = min(parts, count)
    order = rng.permutation(count)
    order = order[np.argsort(strata[order], kind="stable")]
    rounds = np.tile(np.arange(parts), (count // parts + 1, 1))
    part_of_unit = np.empty(count, dtype=np.intp)
    part_of_unit[order] = rng.permuted(rounds, axis=1).ravel()[:count]
    return part_of_unit[units]


def by_time(times: Array, weights: Array, parts: int, folds: int, within: Sequence[Split] | None) -> list[Split]:
    """Hold out the last `folds` stretches of time, the latest first, each from all rows before it.

    Given splits of groups to stay `within`, a fold's held-out rows are also of groups that it never saw.
    """
    moments, moment = np.unique(times, return_inverse=True)
    if len(moments) < 2:
        return []
    before = np.cumsum(np.bincount(moment, weights)) / weights.sum()
    length = min(1 / parts, MAX_HELD_OUT / folds)
    starts = 1 + np.searchsorted(before, 1 - length * np.arange(1, folds + 1) - 1e-9)
    starts = np.unique(np.minimum(starts, len(moments) - 1))[::-1]
    splits = []
    for number, (start, stop) in enumerate(zip(starts, [len(moments), *starts], strict=False)):
        split = Split(np.flatnonzero(moment < start), np.flatnonzero((moment >= start) & (moment < stop)))
        splits.append(split if within is None else _of_other_groups(split, [*within[number:], *within]))
    return splits


def _of_other_groups(split: Split, group_splits: Sequence[Split]) -> Split:
    """The split within the first division of the groups that leaves rows on both sides."""
    narrowed = [Split(*map(np.intersect1d, split, groups)) for groups in group_splits]
    return next((each for each in narrowed if all(map(len, each))), narrowed[0])


def deal_repeats(weights: Array, parts: int, rng: Generator) -> Array:
    """Each part's weights, (parts, rows), where new rows will repeat the known inputs: there a repeat is evidence."""
    copies = np.clip(np.round(weights), 1, 1e9).astype(np.int64)
    dealt = rng.multinomial(copies, np.full(parts, 1 / parts))
    return np.asarray((dealt / copies[:, None] * weights[:, None]).T)
