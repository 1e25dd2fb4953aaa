"""From a table to a task: choose the targets, learn the encoding, encode the rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from neurogrow.arrays import Array
from neurogrow.components.base import TaskKind
from neurogrow.data.columns import CategoryColumn, Column, UnusedColumn
from neurogrow.data.encoding import Encoding
from neurogrow.data.inference import Learner
from neurogrow.data.options import TableOptions
from neurogrow.data.table import Table
from neurogrow.data.targets import infer_task, learn_target, unlabelled
from neurogrow.data.task import Task, distinct_rows
from neurogrow.errors import DataError, listing

MOST_TRUTH_TABLE_ROWS = 1024
REPEATS_WHEN_SATURATED = 5


@dataclass(frozen=True)
class Labelled:
    """The rows of a table that can be learned from."""

    table: Table
    targets: list[str]
    kind: TaskKind
    weights: Array
    notes: list[str]


def choose_targets(table: Table, options: TableOptions, weights: ArrayLike | None = None) -> Labelled:
    ignored = {table.find(name) for name in options.ignore}
    targets = list(dict.fromkeys(table.find(name) for name in options.target))
    if options.task == "clustering":
        targets = []
    elif not targets:
        targets = [name for name in table.columns if name not in ignored][-1:]
    if not set(table.columns) - ignored - set(targets):
        raise DataError(f"{table.source}: there is no column to learn from, besides {listing(table.columns)}")
    kind = options.task or infer_task(table, targets, table.categorical | {table.find(n) for n in options.categorical})
    if kind in ("classification", "multilabel"):
        kind = "multilabel" if len(targets) > 1 else "classification"
    return keep_labelled(table, targets, kind, weights)


def keep_labelled(table: Table, targets: list[str], kind: TaskKind, weights: ArrayLike | None = None) -> Labelled:
    """Leave out the rows with no target, saying so, and those of weight 0."""
    given = np.ones(len(table)) if weights is None else np.asarray(weights, dtype=float)
    if given.shape != (len(table),) or not (np.isfinite(given) & (given >= 0)).all():
        raise DataError(f"sample weights must be {len(table)} finite numbers, none below zero")
    notes = list(table.notes)
    missing = unlabelled(table, targets, kind)
    if missing.any():
        numbers = table.row_numbers(np.flatnonzero(missing))
        rows, word = ("1 row", table.row_word) if len(numbers) == 1 else (f"{len(numbers)} rows", table.row_word + "s")
        notes.append(f"Left out {rows} with no label ({word} {listing(numbers)}).")
    kept = ~missing & (given > 0)
    if not kept.any():
        cause = "every weight is zero" if len(table) and not missing.all() else "no row has a target"
        raise DataError(f"{table.source}: {cause if len(table) else 'there are no rows'}")
    return Labelled(table if kept.all() else table.take(kept), targets, kind, given[kept], notes)


def learn_encoding(
    rows: Labelled,
    options: TableOptions,
    *,
    declared: Sequence[str] | None = None,
    compress_tails: bool = False,
) -> Encoding:
    """Learn from these rows alone. `declared` names a hand-written network's inputs, which stay raw."""
    table = rows.table
    dropped = [*options.ignore, *(options.target if rows.kind == "clustering" else ())]
    ignored = {table.find(name) for name in dropped}
    features = [name for name in table.columns if name not in rows.targets]
    keep = {table.find(name) for name in options.keep} | set(features if len(features) == 1 else ())
    categorical = table.categorical | {table.find(name) for name in options.categorical}
    learner = Learner(table, rows.weights, rows.notes, categorical, frozenset(keep), compress_tails)
    order = None
    columns: list[Column]
    if declared is None:
        columns = [UnusedColumn(name=name) if name in ignored else learner.learn(name) for name in features]
    else:
        order = _declared_columns(table, features, declared)
        learner = replace(learner, keep=frozenset(order), notes=[])
        columns = [learner.as_declared(name) if name in order else UnusedColumn(name=name) for name in features]
        order = None if order == [name for name in features if name in order] else order
    if not any(column.features for column in columns):
        samples = "it has only 1 sample" if len(table) == 1 else " ".join(rows.notes)
        raise DataError(f"{table.source}: no column is left to learn from: {samples}")
    targets = [learn_target(table, name, rows.kind, rows.weights, rows.notes, not declared) for name in rows.targets]
    return Encoding(task=rows.kind, columns=columns, targets=targets, named=table.named, order=order)


def _declared_columns(table: Table, features: list[str], declared: Sequence[str]) -> list[str]:
    if not table.named and len(features) == len(declared):
        return features
    found = [table.find(name) for name in declared]
    if clash := [name for name in found if name not in features or found.count(name) > 1]:
        raise table.fault(clash[0], None, "it cannot be an input of the network, since it is in use already")
    return found


def make_task(rows: Labelled, encoding: Encoding) -> Task:
    """The encoded rows, in the table's order."""
    return Task(encoding.task, encoding.encode(rows.table), encoding.encode_targets(rows.table), rows.weights)


def coverage(task: Task, encoding: Encoding) -> tuple[bool, bool]:
    """Whether merged rows form a true truth table, and whether they are saturated (see `Task`)."""
    values, start = [], 0
    for column in encoding.used:
        block = task.inputs[:, start : start + len(column.features)]
        values.append(len(distinct_rows(block)[0] if isinstance(column, CategoryColumn) else np.unique(block)))
        start += block.shape[1]
        if math.prod(values) > 2 * len(task):
            return False, False
    possible, seen = math.prod(values), len(distinct_rows(task.inputs)[0])
    once_each = possible == seen == len(task) <= MOST_TRUTH_TABLE_ROWS and (task.weights == 1).all()
    repeated = task.weights.sum() >= REPEATS_WHEN_SATURATED * seen and possible <= 2 * seen
    return bool(task.has_labels and once_each and set(values) == {2}), bool(repeated)
