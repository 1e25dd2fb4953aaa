"""The rows that an explanation compares with: a table's, or rows made up from the base that the model saves.

The base is some quantiles of each column by itself. It tells nothing of which cells shared a row.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from neurogrow.arrays import Array
from neurogrow.encoding.columns import CategoryColumn, NumberColumn
from neurogrow.encoding.encoding import Encoding
from neurogrow.encoding.tally import Tally
from neurogrow.model.model import Model
from neurogrow.tables.table import Table, as_table
from neurogrow.text import count

MIN_ROWS = 20
"""A smaller table is taken for the cases to explain, and not for a sample of the population."""
ROWS, QUANTILES = 256, 64
PRIVATE_ROWS = 5
"""No saved number lies further out than this many rows do."""


class Background(NamedTuple):
    inputs: Array
    meaning: str


def measure_base(encoding: Encoding, table: Table) -> dict[str, list[float | None]]:
    """What `Findings.base` holds."""
    base, weights, ones = {}, table.row_weights, np.ones(len(table))
    for column, name in zip(encoding.used, encoding.used_columns(table), strict=True):
        raw = column.read(table, name)
        gaps, cells = np.isnan(raw), np.empty(0)
        n_known, n_gaps = len(raw) - np.count_nonzero(gaps), round(QUANTILES * (weights[gaps].sum() / weights.sum()))
        if n_known >= 2 * PRIVATE_ROWS:
            by_rows = Tally.of(raw, ones)
            by_weight = by_rows if table.weights is None else Tally.of(raw, weights)
            cells = by_weight.quantiles(_even_steps(QUANTILES - n_gaps))
            if cells.size and isinstance(column, NumberColumn):
                edge = (PRIVATE_ROWS - 0.5) / n_known
                cells = computable(column, _rounded(cells.clip(*by_rows.quantiles(np.array([edge, 1 - edge])))))
        if cells.size or n_gaps:
            base[column.name] = [*cells.tolist(), *[None] * n_gaps]
    return base


def _rounded(cells: Array) -> Array:
    """Rising quantiles, to a tenth of their interquartile range or, if that is more, a hundredth of their span."""
    step = max(cells[3 * len(cells) // 4] - cells[len(cells) // 4], cells[-1] / 10 - cells[0] / 10) / 10
    return cells.round(-math.floor(math.log10(step))) + 0.0 if 1e-300 < step < 1e300 else cells


def is_sample(model: Model, table: Table) -> bool:
    return len(table) >= min(MIN_ROWS, model.history.rows if model.history else 2)


def background_of(model: Model, table: Table | None) -> Background:
    """Some of the table's rows or, if it has too few, the base."""
    if table is None or not is_sample(model, table):
        return base_rows(model)
    if len(table) <= ROWS:
        rows, which = table, "the"
    else:
        rows, which = table.take(np.random.default_rng(model.seed).choice(len(table), ROWS, replace=False)), "a random"
    meaning = f"the mean over {which} {count(len(rows), 'row')} of {table.source}"
    return Background(model.encoding.encode(rows, Counter()), meaning)


def base_rows(model: Model, n_rows: int = ROWS) -> Background:
    """A Latin hypercube: each column goes evenly through its quantiles, in an order of its own."""
    rng, blocks = np.random.default_rng(model.seed), []
    for column in model.encoding.used:
        cells = base_cells(model, column)
        raw = rng.permutation(cells[(_even_steps(n_rows) * len(cells)).astype(int)])
        if column.kind == "date":  # rounding has put them all at one hour
            raw += rng.uniform(-1, 1, n_rows) * (np.fmax.reduce(cells) - np.fmin.reduce(cells)) / 40
        blocks.append(inputs_for(column, raw))
    if model.findings.base:
        return Background(np.hstack(blocks), "the mean over cells like those of training")
    return Background(np.hstack(blocks), "that of a typical row, since the model has no saved base")


def base_cells(model: Model, column: NumberColumn | CategoryColumn) -> Array:
    """The column's saved raw numbers or, failing those, the typical ones that its encoding tells of."""
    if saved := model.findings.base.get(column.name):
        return np.array(saved, dtype=float)
    if isinstance(column, CategoryColumn):
        commonest = model.findings.commonest.get(column.name)
        return column.number([commonest] if commonest else column.categories or [""])
    if column.two_valued:
        return column.decode(np.array([-1.0, 1.0]))
    typical = column.offset if column.fill is None else column.fill
    return np.array([1.0 if column.name == model.encoding.exposure else typical])


def computable(column: NumberColumn, raw: Array) -> Array:
    """Without the numbers that the column refuses, such as an exposure that was rounded to 0."""
    if not column.derived:
        return raw
    with np.errstate(all="ignore"):
        return raw[np.isfinite(inputs_for(column, raw)).all(axis=1)]


def inputs_for(column: NumberColumn | CategoryColumn, raw: Array) -> Array:
    """One column's inputs for some raw numbers. A category has its own words, and any other text has none."""
    words: Sequence[Array] | Array = ()
    if isinstance(column, CategoryColumn) and column.words:
        places = np.where((raw >= 0) & (raw < len(column.categories)), raw, -1).astype(int)
        texts = np.array([*column.categories, ""], dtype=object)[places]
        words = column.read_words(as_table({"text": texts}), "text")
    return np.column_stack([each.apply(raw if each.word is None else words[each.word]) for each in column.inputs])


def _even_steps(n_steps: int) -> Array:
    """The middles of that many equal parts of the way from 0 to 1."""
    return (np.arange(n_steps) + 0.5) / n_steps
