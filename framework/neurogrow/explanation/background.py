"""The rows that an explanation compares with."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from neurogrow.arrays import Array
from neurogrow.encoding.columns import CategoryColumn, NumberColumn
from neurogrow.model.model import Model
from neurogrow.tables.table import Table, as_table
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
    inputs = [_typical_inputs(column, commonest.get(column.name)) for column in encoding.used]
    *others, last = sorted({_typical_words(column, column.name in commonest) for column in encoding.used})
    cells = f"{', '.join(others)} and {last}" if others else last
    return Background(np.hstack(inputs), f"that of a typical row, with {cells}")


def inputs_for(column: NumberColumn | CategoryColumn, raw: Array, texts: Sequence[str] = ()) -> Array:
    """One column's inputs for some raw numbers. If it has words, those are read from a text for each."""
    words = np.empty(0)
    if isinstance(column, CategoryColumn) and column.words:
        words = column.read_words(as_table({"text": np.array(texts, dtype=object)}), "text")
    return np.column_stack([each.apply(raw if each.word is None else words[each.word]) for each in column.inputs])


def _typical_inputs(column: NumberColumn | CategoryColumn, commonest: str | None) -> Array:
    if isinstance(column, NumberColumn):
        return inputs_for(column, np.array([column.offset if column.fill is None else column.fill]))
    raw = np.array([column.unknown]) if commonest is None else column.number([commonest])
    return inputs_for(column, raw, [commonest or ""])


def _typical_words(column: NumberColumn | CategoryColumn, has_commonest: bool) -> str:
    if isinstance(column, CategoryColumn):
        return "the commonest categories" if has_commonest else "no words" if column.words else "unknown categories"
    if column.two_valued:
        return "two-valued columns halfway"
    return "the training medians" if column.fill is not None else "the training means" if column.offset else "zeros"
