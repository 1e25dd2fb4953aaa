"""From a table to rows that can be learned from: choose the targets, weigh the rows, learn the encoding."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from neurogrow.arrays import Array, Index
from neurogrow.components.base import TaskKind
from neurogrow.components.column_kind import ColumnKind
from neurogrow.components.registry import Registry
from neurogrow.data.demands import check_unchanged, loss_of, with_constraints
from neurogrow.data.rows import Rows
from neurogrow.data.slips import with_slips
from neurogrow.encoding.columns import CategoryColumn, NumberColumn, UnusedColumn
from neurogrow.encoding.encoding import Encoding
from neurogrow.encoding.inference import choose_reader, infer_task
from neurogrow.encoding.learning import AsDeclared, learn_columns
from neurogrow.encoding.sample import Sample
from neurogrow.encoding.targets import learn_target, unlabelled
from neurogrow.errors import DataError, listing
from neurogrow.notes import Note, Override
from neurogrow.tables.cells import factorise, read_numbers, with_gaps
from neurogrow.tables.dates import is_date, read_dates
from neurogrow.tables.options import TableOptions
from neurogrow.tables.table import Table
from neurogrow.text import count


def choose_targets(table: Table, options: TableOptions) -> tuple[list[str], TaskKind]:
    ignored = {table.find(name) for name in options.not_inputs}
    targets = list(dict.fromkeys(table.find(name) for name in options.target))
    if options.task == "clustering":
        targets = []
    elif not targets:
        targets = [name for name in table.columns if name not in ignored][-1:]
    if not set(table.columns) - ignored - set(targets):
        raise DataError(f"{table.source}: there is no column to learn from, besides {listing(table.columns)}")
    for role, name in {"group": options.group, "weight": options.weight, "exposure": options.exposure}.items():
        if name is not None and table.find(name) in targets:
            raise table.fault(table.find(name), None, f"it cannot be both the target and the {role}")
    if options.loss and options.task not in (None, "regression"):
        raise DataError(f"{table.source}: the {options.loss} loss is for regression, and this task is {options.task}")
    kind = "regression" if options.loss else options.task
    kind = kind or infer_task(table, targets, table.categorical | {table.find(n) for n in options.categorical})
    if kind in ("classification", "multilabel"):
        kind = "multilabel" if len(targets) > 1 else "classification"
    elif options.class_weight:
        raise DataError(f"{table.source}: class weights are for classification, and this task is {kind}")
    return targets, kind


def learn_rows(
    table: Table,
    options: TableOptions,
    targets: list[str],
    kind: TaskKind,
    *,
    declared: Sequence[str] | None = None,
    embedded: bool = False,
    exact: bool = False,
    registry: Registry | None = None,
    jobs: int = 1,
) -> Rows:
    """The labelled rows with the encoding learned from them. `declared` names a hand-written network's raw inputs."""
    table = _for_training(table, options, targets, kind)
    loss, constrained = loss_of(options), [*options.increasing, *options.decreasing, *filter(None, [options.exposure])]
    keep = {table.find(name) for name in (*options.keep, *constrained)}
    dropped = [*options.not_inputs, *(options.target if kind == "clustering" else ())]
    ignored = {table.find(name) for name in dropped}
    features = [name for name in table.columns if name not in targets]
    wanted = [name for name in features if name not in ignored]
    if declared is not None:
        wanted = _declared_columns(table, wanted, declared)
        keep = set(wanted)
    categorical = table.categorical | {table.find(name) for name in options.categorical}

    def reader_of(name: str) -> NumberColumn | CategoryColumn:
        reader = CategoryColumn(name=name) if name in categorical else choose_reader(table, name, name in keep)
        return reader.replace(missing=options.missing) if options.missing else reader

    def sample_of(name: str) -> Sample:
        reader = readers[name]
        needed = reader.kind != "category" and (len(wanted) == 1 or (options.time and name == table.find(options.time)))
        is_whole = exact or (name in explaining and reader.kind != "category")
        return Sample(table, reader, bool(name in keep or needed), is_whole, embedded)

    readers = {name: reader_of(name) for name in wanted}
    may_slip = kind == "regression" and declared is None and loss is None  # the other losses expect long tails
    table, explaining = with_slips(table, [name for name in targets if may_slip and name not in keep], readers)
    kinds = (registry or Registry()).all(ColumnKind).values() if declared is None else [AsDeclared]
    learned, learner = learn_columns([sample_of(name) for name in wanted], [kind() for kind in kinds], jobs)
    columns = [learned.get(name) or UnusedColumn(name=name) for name in features]
    if all(isinstance(column, UnusedColumn) for column in columns):
        told = " ".join(note.worded(Override.as_flag) for note in table.notes)
        raise DataError(
            f"{table.source}: no column is left to learn from: {'it has only 1 sample' if len(table) == 1 else told}"
        )
    in_order = wanted == [name for name in features if name in learned]
    encoding = Encoding(
        task=kind,
        columns=columns,
        targets=[learn_target(table, name, kind, not declared, loss) for name in targets],
        named=table.named,
        numbered=table.numbered,
        weight=options.weight and table.find(options.weight),
        loss=loss,
        order=None if in_order else wanted,
        code_pages=[table.code_page] if table.code_page else [],
    )
    return Rows(table, with_constraints(encoding, table, options), learner, balanced=bool(options.class_weight))


def rows_for(encoding: Encoding, table: Table, options: TableOptions | None = None) -> Rows:
    """The labelled rows under an encoding that is already settled."""
    options = options or TableOptions()
    table = with_gaps(table, encoding.missing)
    targets = encoding.target_columns(table)
    table = _for_training(table, options, targets, encoding.task)
    check_unchanged(encoding, table, options)
    if encoding.task == "regression" and encoding.loss is None:
        keep = {table.find(name) for name in options.keep}
        readers = dict(zip(encoding.used_columns(table), encoding.used, strict=True))
        table, _ = with_slips(table, [name for name in targets if name not in keep], readers)
    return Rows(table, encoding, balanced=bool(options.class_weight))


def weighted_as_in_training(encoding: Encoding, table: Table) -> Table:
    """A table to be scored, with the weights in the column that weighed the training rows."""
    if encoding.weight is None or (table.row_weights != 1).any():
        return table
    if name := encoding.names_in(table).get(encoding.weight):
        return table.annotated(weights=_read_weights(table, name))
    note = Note("doubt", f"There is no column {encoding.weight!r}, so these scores are not weighted as in training")
    return table if note in table.notes else table.annotated(notes=[*table.notes, note])


def keep_labelled(table: Table, targets: list[str], kind: TaskKind) -> Table:
    """Leave out the rows with no target and those of weight 0. The result has a list of notes of its own."""
    notes = list(table.notes)
    missing = unlabelled(table, targets, kind)
    kept = ~missing & (table.row_weights > 0)
    for cause, rows in {"with no label": missing, "of weight 0": ~missing & ~kept}.items():
        if rows.any():
            lines = table.row_numbers(np.flatnonzero(rows))
            text = f"Left out {count(len(lines), 'row')} {cause} ({table.name_rows(lines)})"
            notes.append(Note("left_out", text, lines=tuple(lines)))
    if not kept.any():
        cause = "every weight is zero" if len(table) and not missing.all() else "no row has a target"
        raise DataError(f"{table.source}: {cause if len(table) else 'there are no rows'}")
    return replace(table if kept.all() else table.take(kept), notes=notes)


def read_groups(table: Table, name: str) -> Index:
    """A number for each row's group, which does not depend on the order of the rows."""
    ranks = factorise(table, name).without_gaps().ranks
    table.refuse(name, ranks < 0, "the group is missing")
    return ranks


def read_times(table: Table, name: str) -> Array:
    """Numbers or dates."""
    cells = table.columns[name]
    dated = cells.dtype.kind == "M" or (cells.dtype.kind == "O" and factorise(table, name).marked(is_date).any())
    times = read_dates(table, name).utc if dated else read_numbers(table, name, advice=" or a date")
    table.refuse(name, np.isnan(times), "the time is missing")
    return times


def _for_training(table: Table, options: TableOptions, targets: list[str], kind: TaskKind) -> Table:
    """The labelled rows, with the weights, groups and times that the options name."""
    if options.weight is not None:
        table = table.annotated(weights=_read_weights(table, table.find(options.weight)))
    table = keep_labelled(table, targets, kind)
    if options.group is not None:
        table = table.annotated(groups=read_groups(table, table.find(options.group)))
    if options.time is not None:
        table = table.annotated(times=read_times(table, table.find(options.time)))
    return table if table.weights is None else table.annotated(weights=_in_rows(table.weights))


def _read_weights(table: Table, name: str) -> Array:
    weights = read_numbers(table, name)
    table.refuse(name, ~(weights >= 0), "a weight must be a number, and not below zero")
    return weights


def _in_rows(weights: Array) -> Array:
    """Weights on a scale of their own: the least whole numbers if they are counts, else with a mean of 1.

    They are rounded, so that scaling them all leaves not even a rounding error.
    """
    for counts in (weights / weights.min(), weights):
        if counts.min() >= 1 and counts.max() < 1e9 and np.abs(counts - counts.round()).max() < 1e-6:
            whole = counts.round().astype(np.int64)
            return np.asarray(whole / np.gcd.reduce(whole))
    ratios = weights / weights.max()
    return np.asarray(np.maximum(ratios / ratios.mean(), 1e-30), dtype=np.float32).astype(float)


def _declared_columns(table: Table, features: list[str], declared: Sequence[str]) -> list[str]:
    are_places = all(map(str.isdecimal, features)) and not any(map(str.isdecimal, declared))
    if (are_places or not table.named) and len(features) == len(declared):
        return features
    found = [table.find(name) for name in declared]
    if clash := [name for name in found if name not in features or found.count(name) > 1]:
        raise table.fault(clash[0], None, "it cannot be an input of the network, since it is left out or in use")
    return found
