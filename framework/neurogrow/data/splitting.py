"""Splits of a table's rows.

scikit-learn's splitters cannot stratify a numeric target, ignore weights and ties in time, and depend on the order
of the rows, so these few lines stand in for them.
"""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from neurogrow.arrays import Array, Index, Mask
from neurogrow.errors import DataError

if TYPE_CHECKING:
    from neurogrow.data.rows import Rows

MAX_HELD_OUT = 0.5
"""In time, even the earliest fold trains on the rest of the rows."""
MIN_SAMPLED = 2000
"""A sample keeps this many groups, and this many rows of each class."""


class Split(NamedTuple):
    """How much of each row is on either side: all or none, unless its weight stands for several rows."""

    training: NDArray[Any]
    held_out: NDArray[Any]

    @property
    def usable(self) -> bool:
        return bool(self.training.any() and self.held_out.any())


def splits_of(rows: "Rows", parts: int, rng: Generator, folds: int | None = None) -> list[Split]:
    """What `Rows.split` makes its folds from."""
    table, folds = rows.table, folds or parts
    if rows.saturated:
        splits = _by_repeat(rows.numbers, table.row_weights, parts, rng)
    elif table.times is None:
        splits = _by_unit(rows, parts, rng)
    else:
        of_groups = [] if table.groups is None else _by_unit(rows, parts, rng)
        splits = _by_time(table.times, table.row_weights, parts, folds, within=of_groups)
    usable = [split for split in splits[:folds] if split.usable]
    if not usable and (table.groups is not None or table.times is not None):
        raise DataError(f"{table.source}: no rows can be held out: there are too few different groups or times")
    return usable


def even_sample(rows: "Rows", most: int, rng: Generator) -> Mask | None:
    """The rows that `Rows.thinned` keeps; None if it keeps all."""
    if len(rows) <= most or rows.saturated:
        return None
    parts = min(math.ceil(len(rows) / most), rows.n_independent // MIN_SAMPLED)
    if rows.distinct.has_labels:
        on = np.bincount(rows.numbers) @ rows.distinct.targets
        parts = min(parts, int(np.minimum(on, len(rows) - on).min()) // MIN_SAMPLED)
    return _by_unit(rows, parts, rng)[0].held_out if parts > 1 else None


def _by_unit(rows: "Rows", parts: int, rng: Generator) -> list[Split]:
    """Each part held out from the others. Whole units are dealt in the order of their mean class or target."""
    task, units, weights = rows.distinct, rows.units, rows.table.row_weights
    values = rows.spread(task.classes.astype(float) if task.has_labels else task.targets[:, :1].sum(axis=1))
    strata = (np.bincount(units, weights * values) / np.bincount(units, weights)).round(9)
    count = len(strata)
    parts = min(parts, count)
    order = rng.permutation(count)
    order = order[np.argsort(strata[order], kind="stable")]
    rounds = np.tile(np.arange(parts), (count // parts + 1, 1))
    part_of_unit = np.empty(count, dtype=np.intp)
    part_of_unit[order] = rng.permuted(rounds, axis=1).ravel()[:count]
    part = part_of_unit[units]
    return [Split(part != number, part == number) for number in range(parts)]


def _by_repeat(distinct: Index, weights: Array, parts: int, rng: Generator) -> list[Split]:
    """Each repeat of a `distinct` row goes to a part of its own drawing. A weight counts as that many repeats."""
    totals = np.bincount(distinct, weights)
    repeats = np.clip(np.round(totals), 1, 1e9).astype(np.int64)
    dealt = rng.multinomial(repeats, np.full(parts, 1 / parts)) * (totals / repeats)[:, None]

    # Lay the rows end to end, equal ones together. Each part takes a stretch of every distinct row's length.
    order = np.argsort(distinct, kind="stable")
    starts = np.empty(len(weights))
    starts[order] = np.cumsum(weights[order]) - weights[order]
    ends = np.cumsum(dealt).reshape(dealt.shape)
    covered = np.clip((ends[distinct].T - starts) / weights, 0, 1).round(6)
    return [Split(1 - held_out, held_out) for held_out in np.diff(covered, axis=0, prepend=0)]


def _by_time(times: Array, weights: Array, parts: int, folds: int, within: Sequence[Split] = ()) -> list[Split]:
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
        split = Split(moment < start, (moment >= start) & (moment < stop))
        splits.append(_of_other_groups(split, [*within[number:], *within]) if within else split)
    return splits


def _of_other_groups(split: Split, group_splits: Sequence[Split]) -> Split:
    """The split within the first division of the groups that leaves rows on both sides."""
    narrowed = [Split(split.training & groups.training, split.held_out & groups.held_out) for groups in group_splits]
    return next((each for each in narrowed if each.usable), narrowed[0])
