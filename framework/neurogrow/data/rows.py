"""Rows that keep their identity, and the one place where they are split into folds."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import DTypeLike

from neurogrow.arrays import Array, Index
from neurogrow.data import splitting
from neurogrow.data.distinct import distinct_by_first_column, distinct_rows
from neurogrow.data.task import Task
from neurogrow.encoding.columns import CategoryColumn, NumberColumn
from neurogrow.encoding.encoding import Encoding
from neurogrow.errors import DataError
from neurogrow.tables.cells import factorise
from neurogrow.tables.table import Table

MAX_TRUTH_TABLE_ROWS = 1024
MAX_LEVELS = 10
"""Whole numbers within a span of this many are levels, like categories. Other numbers can take any value."""
SATURATED_SHARE, SATURATED_REPEATS = 0.75, 2
ENOUGH = 2000
"""A sample keeps this many groups, and this many rows of each class."""


class Fold(NamedTuple):
    """Both parts have the encoding that was learned from `training` alone."""

    training: Rows
    held_out: Rows


@dataclass(frozen=True, eq=False)
class Rows:
    """Some labelled rows of one table, and their encoding."""

    source: Table
    encoding: Encoding
    index: Index | None = None
    """Their places in `source`; None for all."""
    dealt: Array | None = None
    """Their weights, if they have only some of each row's repeats."""
    balanced: bool = False
    """Whether every class is to weigh the same."""
    relearn: Callable[[Encoding, Table], Encoding] | None = None
    """Learns the encoding again from other rows; None if it is settled."""
    single: bool = False
    """Whether a `task` holds its inputs in single precision, to save memory."""

    def __len__(self) -> int:
        return len(self.source if self.index is None else self.index)

    @property
    def table(self) -> Table:
        table = self.source if self.index is None else self.source.take(self.index)
        return table if self.dealt is None else replace(table, weights=self.dealt)

    def in_order(self, dtype: DTypeLike = float) -> Task:
        """The encoded rows as the table has them."""
        table = self.table
        inputs = self.encoding.encode_table(table, dtype=dtype)
        widths = tuple(map(len, self.encoding.inputs))
        targets = self.encoding.encode_targets(table)
        return Task(self.encoding.task, inputs, targets, table.row_weights, column_widths=widths)

    def task(self) -> Task:
        """What a strategy learns from. Identical rows are one, and neither order nor the scale of weights is left.

        A copy of a row is no new evidence, so the mean weight is 1; in a saturated table, weights stay counts.
        """
        return self._whole_task.subset(slice(None)) if self.index is None else self._new_task()

    @cached_property
    def _whole_task(self) -> Task:
        """A fit checks it first, and trains on it last."""
        return self._new_task()

    def _new_task(self) -> Task:
        task = self.in_order(np.float32 if self.single else float).merged(overwrite=self.single)
        total = task.weights.sum() if self.dealt is not None or self.saturated else len(task)
        weights = task.weights
        if self.balanced:
            weights = weights / np.bincount(task.classes, weights)[task.classes]
        if (weights == 1).all():
            return replace(task, weights=np.broadcast_to(1.0, len(task))) if self.single else task
        return replace(
            task, weights=np.maximum(weights * (total / weights.sum()), 1e-30).astype(np.float32).astype(float)
        )

    # Holding rows out

    def split(self, parts: int, rng: Generator, folds: int | None = None) -> list[Fold]:
        """Divide the rows into `parts`, and hold out the first `folds` of them in turn (by default all).

        Rows of one group, or else with equal inputs, stay together. Given times, the latest rows are held out
        from those before them. There are fewer folds if there are too few rows.
        """
        table, folds = self.table, folds or parts
        if self.saturated:
            return self._deal_repeats(parts, rng)[:folds]
        splits = None
        if table.groups is not None or table.times is None:
            splits = splitting.by_unit(self._units, self._strata(), parts, rng)
        if table.times is not None:
            splits = splitting.by_time(table.times, table.row_weights, parts, folds, within=splits)
        found = [self.fold(*split) for split in (splits or [])[:folds] if all(map(len, split))]
        if not found and (table.groups is not None or table.times is not None):
            raise DataError(f"{table.source}: no rows can be held out: there are too few different groups or times")
        return found

    def thinned(self, most: int, rng: Generator) -> Rows:
        """An even sample of whole groups, of at most about this many rows unless a rare class needs more."""
        if len(self) <= most or self.saturated:
            return self
        parts = min(math.ceil(len(self) / most), self.n_independent // ENOUGH)
        if self.encoding.task != "regression":
            on = self.encoding.encode_targets(self.table).sum(axis=0)
            parts = min(parts, int(np.minimum(on, len(self) - on).min()) // ENOUGH)
        if parts < 2:
            return self
        part = splitting.deal_units(self._units, self._strata(), parts, rng)
        vars(self).pop("_units")  # which is large, and no longer needed
        return self._take(np.flatnonzero(part == 0))

    def fold(self, training: Index, held_out: Index) -> Fold:
        """The fold of these two sets of places among the rows."""
        return self._encoded(self._take(training), self._take(held_out))

    @property
    def n_independent(self) -> int:
        """How many groups there are, or else distinct inputs."""
        return int(self._units.max()) + 1

    @cached_property
    def saturated(self) -> bool:
        """Whether the rows cover most possible inputs several times over, so that new rows will repeat them."""
        if (possible := self._possible_inputs) > len(self) / SATURATED_SHARE:
            return False
        repeats = self.table.row_weights.sum() / self.n_independent
        return bool(self.n_independent >= SATURATED_SHARE * possible and repeats >= SATURATED_REPEATS)

    @property
    def truth_table(self) -> bool:
        """Whether they give one label for each combination of two-valued inputs, however often it is listed."""
        possible = self._possible_inputs
        if possible != 2 ** len(self.encoding.used) or possible > min(len(self), MAX_TRUTH_TABLE_ROWS):
            return False
        task = self.in_order()
        return task.has_labels and len(task.merged()) == self.n_independent == possible

    @cached_property
    def _possible_inputs(self) -> float:
        """Infinite where rows have groups or times, since new ones are then of another group or time."""
        table, possible = self.table, 1.0
        if table.groups is not None or table.times is not None:
            return math.inf
        names = self.encoding.locate(list(table.columns), table.named)
        for column in self.encoding.used:
            possible *= _possible_values(column, _cells_as_numbers(column, table, names[column.name]))
            if possible > 2 * len(table):
                return math.inf
        return possible

    @cached_property
    def _units(self) -> Index:
        """Each row's number among those that must stay together. It does not depend on the order of the rows."""
        table = self.table
        if table.groups is not None:
            return np.unique(table.groups, return_inverse=True)[1]
        names = self.encoding.locate(list(table.columns), table.named)

        def cells(column: NumberColumn | CategoryColumn) -> Array:
            return _cells_as_numbers(column, table, names[column.name])

        used = self.encoding.used
        return distinct_by_first_column(cells(used[0]), lambda rows: np.column_stack([cells(c)[rows] for c in used]))[1]

    def _strata(self) -> Array:
        """Each unit's mean class or target, which the folds share evenly."""
        table = self.table
        targets = self.encoding.encode_targets(table)
        task = Task(self.encoding.task, targets, targets, table.row_weights)
        values = task.classes if task.has_labels else targets[:, :1].sum(axis=1)
        return np.round(np.bincount(self._units, task.weights * values) / np.bincount(self._units, task.weights), 9)

    def _deal_repeats(self, parts: int, rng: Generator) -> list[Fold]:
        table = self.table
        first, number = distinct_rows(np.column_stack([self._units, self.encoding.encode_targets(table)]))
        weights = np.bincount(number, table.row_weights).astype(float)
        folds = []
        for held_out in splitting.deal_repeats(weights, parts, rng):
            training = np.where(held_out < weights * (1 - 1e-9), weights - held_out, 0)
            if training.any() and held_out.any():
                folds.append(self._encoded(*(self._take(first[w > 0], w[w > 0]) for w in (training, held_out))))
        return folds

    def _take(self, places: Index, dealt: Array | None = None) -> Rows:
        if dealt is None and self.dealt is not None:
            dealt = self.dealt[places]
        return replace(self, index=places if self.index is None else self.index[places], dealt=dealt)

    def _encoded(self, training: Rows, held_out: Rows) -> Fold:
        encoding = self.relearn(self.encoding, training.table) if self.relearn else self.encoding
        return Fold(replace(training, encoding=encoding), replace(held_out, encoding=encoding))


def _cells_as_numbers(column: NumberColumn | CategoryColumn, table: Table, name: str) -> Array:
    """Numbers that are equal where the cells are, whatever the encoding makes of them."""
    if isinstance(column, CategoryColumn):
        return factorise(table, name).without_gaps().ranks.astype(float)
    values = column.read(table, name)
    return np.where(np.isnan(values), np.inf, values)


def _possible_values(column: NumberColumn | CategoryColumn, cells: Array) -> float:
    if len(np.unique(cells[: 10 * MAX_LEVELS])) > MAX_LEVELS + 1 and isinstance(column, NumberColumn):
        return math.inf
    seen = np.unique(cells)
    if isinstance(column, CategoryColumn) or len(seen) <= 2:
        return len(seen)
    numbers = seen[np.isfinite(seen)]
    span = numbers[-1] - numbers[0] + 1
    are_levels = span <= MAX_LEVELS and (numbers == np.round(numbers)).all()
    return float(span + len(seen) - len(numbers)) if are_levels else math.inf
