"""Labelled rows with their encoding, and the folds that they are split into."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from neurogrow.arrays import Array, Index, Mask, take_in_place
from neurogrow.data import splitting
from neurogrow.data.distinct import distinct_rows
from neurogrow.data.slips import SLIP_WEIGHT
from neurogrow.data.splitting import Split
from neurogrow.data.task import Task
from neurogrow.encoding.encoding import Encoding
from neurogrow.encoding.learning import EncodingLearner
from neurogrow.errors import DataError
from neurogrow.tables.table import Table

MAX_TRUTH_TABLE_ROWS = 1024
MAX_LEVELS = 10
"""A column of numbers with more values than this is taken to have others that were not seen."""
SATURATED_COVERAGE, SATURATED_REPEATS = 0.75, 2
MIN_SAMPLED = 2000
"""A sample keeps this many groups, and this many rows of each class."""


class Fold(NamedTuple):
    """Rows to train on and rows to score on. Both have the encoding that was learned from `training` alone."""

    training: Rows
    """The rows that a strategy sees."""
    held_out: Rows
    """The rows that its steps are scored on."""


@dataclass(frozen=True, eq=False)
class Rows:
    """Some labelled rows of one table. They are encoded once, when their `task` is first needed."""

    table: Table
    """Their cells."""
    encoding: Encoding
    """How the cells become inputs and targets."""
    learner: EncodingLearner | None = None
    """Learns each fold's encoding; None if the encoding is settled."""
    balanced: bool = False
    """Whether every class is to weigh the same."""
    single: bool = False
    """Whether the inputs are held in single precision, to save memory."""

    def __len__(self) -> int:
        return len(self.table)

    @property
    def distinct(self) -> Task:
        """The distinct rows with their summed weights, in an order that does not depend on the table's."""
        return self._encoded[0]

    @cached_property
    def task(self) -> Task:
        """What a strategy learns from: the distinct rows, with weights on a scale of their own.

        A copy of a row is no new evidence, so the mean weight is 1; in a saturated table, weights stay counts.
        """
        task = self.distinct
        total = task.weights.sum() if self._saturated else len(task)
        weights = task.balanced_weights() if self.balanced else task.weights
        if (weights == 1).all():
            return task
        return task.with_weights(np.maximum(weights * (total / weights.sum()), 1e-30).astype(np.float32))

    def in_order(self) -> Task:
        """The encoded rows as the table has them."""
        task, distinct = self._encoded
        return task.subset(distinct).with_weights(self.table.row_weights)

    def spread(self, values: Array) -> Array:
        """From a value for each distinct row, one for each row of the table."""
        return values[self._encoded[1]]

    def sample(self, most: int) -> Table:
        """Every copy of at most this many distinct rows, whatever their order in the table."""
        stride = -(-len(self.distinct) // most)
        return self.table if stride == 1 else self.table.take(self._encoded[1] % stride == 0)

    @property
    def n_independent(self) -> int:
        """How many groups there are, or else distinct inputs."""
        return int(self._units.max()) + 1

    @property
    def truth_table(self) -> bool:
        """Whether they give one label for each combination of two-valued inputs, however often it is listed."""
        task, combinations = self.distinct, 2 ** len(self.encoding.used)
        is_complete = len(task) == combinations <= MAX_TRUTH_TABLE_ROWS and self._possible_inputs() == combinations
        return task.has_labels and is_complete and self.n_independent == combinations

    def split(self, parts: int, rng: Generator, folds: int | None = None) -> list[Fold]:
        """Divide the rows into `parts`, and hold out the first `folds` of them in turn (by default all).

        Rows of one group, or else with equal inputs, stay together. Given times, the latest rows are held out
        from those before them. There are fewer folds if there are too few rows.
        """
        return [self.fold_of(split) for split in self.splits(parts, rng, folds)]

    def splits(self, parts: int, rng: Generator, folds: int | None = None) -> list[Split]:
        """What `split` makes its folds from."""
        table, folds = self.table, folds or parts
        if self._saturated:
            splits = splitting.by_repeat(self._encoded[1], table.row_weights, parts, rng)
        elif table.times is None:
            splits = self._by_unit(parts, rng)
        else:
            of_groups = [] if table.groups is None else self._by_unit(parts, rng)
            splits = splitting.by_time(table.times, table.row_weights, parts, folds, within=of_groups)
        usable = [split for split in splits[:folds] if split.usable]
        if not usable and (table.groups is not None or table.times is not None):
            raise DataError(f"{table.source}: no rows can be held out: there are too few different groups or times")
        return usable

    def fold(self, training: Index, held_out: Index) -> Fold:
        """The fold of these two sets of places among the rows."""
        return self.fold_of(Split(*(np.bincount(places, minlength=len(self)) for places in (training, held_out))))

    def fold_of(self, split: Split) -> Fold:
        """The two sides of a split, under the encoding that its training side gives."""
        training, held_out = map(self.table.portion, split)
        encoding = self.learner.relearn(self.encoding, training) if self.learner else self.encoding
        return Fold(replace(self, table=training, encoding=encoding), replace(self, table=held_out, encoding=encoding))

    def thinned(self, most: int, rng: Generator) -> Rows:
        """An even sample of whole groups, of at most about this many rows unless a rare class needs more."""
        if len(self) <= most or self._saturated:
            return self
        parts = min(math.ceil(len(self) / most), self.n_independent // MIN_SAMPLED)
        if self.task.has_labels:
            on = np.bincount(self._encoded[1]) @ self.task.targets
            parts = min(parts, int(np.minimum(on, len(self) - on).min()) // MIN_SAMPLED)
        return replace(self, table=self.table.portion(self._by_unit(parts, rng)[0].held_out)) if parts > 1 else self

    @cached_property
    def _encoded(self) -> tuple[Task, Index]:
        """The distinct rows, and which of them each of the table's rows is."""
        encoding = self.encoding
        inputs = encoding.encode(self.table, Counter(), dtype=np.float32 if self.single else float)
        targets, weights = encoding.encode_targets(self.table), self.table.row_weights
        if (slips := self.table.slips) is not None:
            targets[slips], weights = 0, np.where(slips, SLIP_WEIGHT * weights, weights)
        first, distinct = distinct_rows(inputs, targets)
        inputs = take_in_place(inputs, first) if self.single else inputs.take(first, axis=0)
        weights = np.bincount(distinct, weights).astype(float, copy=False)
        task = Task(
            encoding.task,
            inputs,
            targets[first],
            weights,
            layout=encoding.layout,
            loss=encoding.loss,
            monotone={encoding.spans[name].start: sign for name, sign in encoding.monotone.items()},
            exposure=None if encoding.exposure is None else encoding.spans[encoding.exposure].start,
        )
        return task, distinct

    @cached_property
    def _units(self) -> Index:
        """Each row's number among those that must stay together. It does not depend on the order of the rows."""
        if self.table.groups is not None:
            return np.unique(self.table.groups, return_inverse=True)[1]
        task, distinct = self._encoded
        return distinct_rows(task.inputs)[1][distinct]

    def _by_unit(self, parts: int, rng: Generator) -> list[Split]:
        """The parts share the units' mean classes or targets evenly."""
        task, weights = self.distinct, self.table.row_weights
        values = self.spread(task.classes.astype(float) if task.has_labels else task.targets[:, :1].sum(axis=1))
        strata = np.bincount(self._units, weights * values) / np.bincount(self._units, weights)
        return splitting.by_unit(self._units, strata.round(9), parts, rng)

    @cached_property
    def _saturated(self) -> bool:
        """Whether the rows cover most possible inputs several times over, so that new rows will repeat them."""
        if (possible := self._possible_inputs()) > len(self) / SATURATED_COVERAGE:
            return False
        repeats = self.table.row_weights.sum() / self.n_independent
        return bool(self.n_independent >= SATURATED_COVERAGE * possible and repeats >= SATURATED_REPEATS)

    def _possible_inputs(self) -> float:
        """Infinite where rows have groups or times, since new ones are then of another group or time."""
        if self.table.groups is not None or self.table.times is not None:
            return math.inf
        inputs, possible = self.distinct.inputs, 1.0
        one_hot: list[Mask] = []
        for column, span in zip(self.encoding.used, self.encoding.spans.values(), strict=True):
            level = distinct_rows(inputs[:, span])[1]
            rows = np.bincount(level)
            flag = [level == rows.argmin()] if len(rows) == 2 else []
            if flag and one_hot and not any((flag[0] & other).any() for other in one_hot):
                one_hot += flag  # k flags that exclude one another have k + 1 values together
                possible = possible / len(one_hot) * (len(one_hot) + 1)
            else:
                one_hot, possible = flag, possible * len(rows)
            if (len(rows) > MAX_LEVELS and not column.takes_text) or possible > 2 * len(self):
                return math.inf
        return possible
