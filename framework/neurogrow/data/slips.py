"""Typing slips in a numeric target, such as one price times 100. They are scored, but hardly count in training."""

from collections.abc import Mapping, Sequence

import numpy as np

from neurogrow.arrays import Array, Mask
from neurogrow.encoding.columns import CategoryColumn, NumberColumn
from neurogrow.encoding.tally import ROWS_AN_OUTLIER, Tally
from neurogrow.notes import Note, Override
from neurogrow.tables.cells import factorise, read_numbers
from neurogrow.tables.table import Table

SLIP_WEIGHT = 1e-6
"""The share of its weight that a slip keeps in training."""

Readers = Mapping[str, NumberColumn | CategoryColumn]


def with_slips(table: Table, targets: Sequence[str], readers: Readers) -> tuple[Table, set[str]]:
    """The table with its `slips`, which are the outliers that no column explains; and the columns that explain some."""
    slips = np.zeros(len(table), dtype=bool)
    explaining: set[str] = set()
    for target in targets:
        values = read_numbers(table, target)
        plausible = Tally.of(values, table.row_weights).plausible().values
        found = _extremes_of_a_lone_category(table, values, readers)
        for far in filter(np.any, (values < plausible[0], values > plausible[-1])):
            explained = {name: _set_apart(table, name, reader, far) for name, reader in readers.items()}
            explaining.update(name for name, rows in explained.items() if rows.any())
            found |= far & ~np.any(list(explained.values()), axis=0)
        if found.any():
            table.notes.append(_note(table, target, found))
            slips |= found
    return table.annotated(slips=slips) if slips.any() else table, explaining


def _set_apart(table: Table, name: str, reader: NumberColumn | CategoryColumn, far: Mask) -> Mask:
    """The `far` rows that share a category which no other has, or whose numbers are far out too."""
    if isinstance(reader, CategoryColumn):
        codes = factorise(table, name).codes
        is_theirs = np.array_equal(codes == codes[far.argmax()], far)
        return far & (is_theirs and table.row_weights[far].sum() >= 2)
    return _beyond_the_rest(reader.read(table, name), far)


def _extremes_of_a_lone_category(table: Table, values: Array, readers: Readers) -> Mask:
    """The row that alone has a category of its own, if its value is far out. Unknown categories would be given it."""
    found = np.zeros(len(table), dtype=bool)
    for name, reader in readers.items():
        if isinstance(reader, CategoryColumn) and len(table) > ROWS_AN_OUTLIER:
            codes = factorise(table, name).codes + 1
            is_lone = np.bincount(codes, table.row_weights)[codes] < 2
            if is_lone.sum() == 1:
                found |= _beyond_the_rest(values, is_lone)
    return found


def _beyond_the_rest(numbers: Array, rows: Mask) -> Mask:
    """Those of the `rows` that lie further from the other rows than these span."""
    others = numbers[~rows & ~np.isnan(numbers)]
    if not others.size:
        return rows & ~np.isnan(numbers)
    low, high = float(others.min()), float(others.max())
    return rows & ((numbers < 2 * low - high) | (numbers > 2 * high - low))


def _note(table: Table, target: str, rows: Mask) -> Note:
    lines = table.row_numbers(np.flatnonzero(rows))
    text = (
        f"A value of {target!r} is far from all others, and may be a typing slip: "
        f"it is scored, but hardly counts in training ({table.name_rows(lines)})"
    )
    return Note("doubt", text, target, tuple(lines), Override("data.keep", target))
