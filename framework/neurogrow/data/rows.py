"""Labelled rows with their encoding, which are encoded once."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from neurogrow.arrays import Array, Index, take_in_place
from neurogrow.data.coverage import is_saturated, is_truth_table
from neurogrow.data.distinct import distinct_rows
from neurogrow.data.slips import SLIP_WEIGHT
from neurogrow.data.splitting import Split, even_sample, splits_of
from neurogrow.data.task import Task
from neurogrow.encoding.encoding import Encoding
from neurogrow.encoding.learning import EncodingLearner
from neurogrow.tables.table import Table


class Fold(NamedTuple):
    """Rows to train on and rows to score on. Their encoding is learned from `training` alone, unless it is settled."""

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

    @property
    def numbers(self) -> Index:
        """Each row's place among the `distinct` ones."""
        return self._encoded[1]

    @cached_property
    def task(self) -> Task:
        """What a strategy learns from: the distinct rows, with weights on a scale of their own.

        A copy of a row is no new evidence, so the mean weight is 1; in a saturated table, weights stay counts.
        """
        task = self.distinct
        weights = task.balanced_weights() if self.balanced else task.weights
        if (weights == 1).all():
            return task
        total = task.weights.sum() if self.saturated else len(task)
        return task.with_weights(np.maximum(weights * (total / weights.sum()), 1e-30).astype(np.float32))

    def in_order(self) -> Task:
        """The encoded rows as the table has them."""
        return self.distinct.subset(self.numbers).with_weights(self.table.row_weights)

    def spread(self, values: Array) -> Array:
        """From a value for each distinct row, one for each row of the table."""
        return values[self.numbers]

    def sample(self, most: int) -> Table:
        """Every copy of at most this many distinct rows, whatever their order in the table."""
        stride = -(-len(self.distinct) // most)
        return self.table if stride == 1 else self.table.take(self.numbers % stride == 0)

    @cached_property
    def units(self) -> Index:
        """Each row's number among those that are held out together: its group's, or else its inputs'."""
        if self.table.groups is not None:
            return np.unique(self.table.groups, return_inverse=True)[1]
        return distinct_rows(self.distinct.inputs)[1][self.numbers]

    @property
    def n_independent(self) -> int:
        """How many groups there are, or else distinct inputs."""
        return int(self.units.max()) + 1

    @property
    def truth_table(self) -> bool:
        """Whether they give one label for each combination of two-valued inputs, however often it is listed."""
        return is_truth_table(self)

    @cached_property
    def saturated(self) -> bool:
        """Whether they cover most possible inputs several times over, so that new rows will repeat them."""
        return is_saturated(self)

    def split(self, parts: int, rng: Generator, folds: int | None = None) -> list[Fold]:
        """Divide the rows into `parts`, and hold out the first `folds` of them in turn (by default all).

        Rows of one group, or else with equal inputs, stay together. Given times, the latest rows are held out
        from those before them. There are fewer folds if there are too few rows.
        """
        return [self.fold_of(split) for split in splits_of(self, parts, rng, folds)]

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
        kept = even_sample(self, most, rng)
        return self if kept is None else replace(self, table=self.table.take(kept))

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
