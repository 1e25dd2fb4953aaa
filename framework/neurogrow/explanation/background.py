"""The rows that an explanation compares with."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from neurogrow.arrays import Array
from neurogrow.encoding.columns import CategoryColumn, NumberColumn
from neurogrow.model.model import Model
from neurogrow.tables.table import Table
from neurogrow.text import count

MIN_ROWS = 20
"""A smaller table is taken for the cases to explain, and not for a sample of the population."""


@dataclass(frozen=True)
class Background:
    inputs: Array
    meaning: str


def is_sample(model: Model, table: Table) -> bool:
    return len(table) >= min(MIN_ROWS, model.history.rows if model.history else 2)


def background_of(model: Model, table: Table | None, most: int) -> Background:
    """Up to `most` of the table's rows or, if it has too few, a typical row."""
    if table is None or not is_sample(model, table):
        return _typical_row(model)
    if len(table) <= most:
        rows, which = table, "the"
    else:
        rows, which = table.take(np.random.default_rng(model.seed).choice(len(table), most, replace=False)), "a random"
    meaning = f"the mean over {which} {count(len(rows), 'row')} of {table.source}"
    return Background(model.encoding.encode(rows, Counter()), meaning)


def _typical_row(model: Model) -> Background:
    encoding, commonest = model.encoding, model.findings.commonest
    raw = [_typical_cell(column, commonest.get(column.name)) for column in encoding.used]
    inputs = [feature.apply(cell) for cell, features in zip(raw, encoding.inputs, strict=True) for feature in features]
    *others, last = sorted({_typical_words(column, column.name in commonest) for column in encoding.used})
    cells = f"{', '.join(others)} and {last}" if others else last
    return Background(np.column_stack(inputs), f"that of a typical row, with {cells}")


def _typical_cell(column: NumberColumn | CategoryColumn, commonest: str | None) -> Array:
    if isinstance(column, NumberColumn):
        return np.array([column.offset if column.fill is None else column.fill])
    return np.array([column.unknown]) if commonest is None else column.number([commonest])


def _typical_words(column: NumberColumn | CategoryColumn, has_commonest: bool) -> str:
    if isinstance(column, CategoryColumn):
        return "the commonest categories" if has_commonest else "unknown categories"
    if column.two_valued:
        return "two-valued columns halfway"
    return "the training medians" if column.fill is not None else "the training means" if column.offset else "zeros"
