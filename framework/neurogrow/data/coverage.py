"""How much of all possible inputs some rows cover: a truth table once, and a saturated table several times over."""

import math
from typing import TYPE_CHECKING

import numpy as np

from neurogrow.arrays import Mask
from neurogrow.data.distinct import distinct_rows

if TYPE_CHECKING:
    from neurogrow.data.rows import Rows

MAX_TRUTH_TABLE_ROWS = 1024
MAX_LEVELS = 10
"""A column of numbers with more values than this is taken to have others that were not seen."""
SATURATED_COVERAGE, SATURATED_REPEATS = 0.75, 2


def is_truth_table(rows: "Rows") -> bool:
    task, combinations = rows.distinct, 2 ** len(rows.encoding.used)
    is_complete = len(task) == combinations <= MAX_TRUTH_TABLE_ROWS and _possible_inputs(rows) == combinations
    return task.has_labels and is_complete and rows.n_independent == combinations


def is_saturated(rows: "Rows") -> bool:
    if (possible := _possible_inputs(rows)) > len(rows) / SATURATED_COVERAGE:
        return False
    repeats = rows.table.row_weights.sum() / rows.n_independent
    return bool(rows.n_independent >= SATURATED_COVERAGE * possible and repeats >= SATURATED_REPEATS)


def _possible_inputs(rows: "Rows") -> float:
    """Infinite where rows have groups or times, since new ones are then of another group or time."""
    if rows.table.groups is not None or rows.table.times is not None:
        return math.inf
    inputs, possible = rows.distinct.inputs, 1.0
    one_hot: list[Mask] = []
    for column, span in zip(rows.encoding.used, rows.encoding.spans.values(), strict=True):
        level = distinct_rows(inputs[:, span])[1]
        counts = np.bincount(level)
        flag = [level == counts.argmin()] if len(counts) == 2 else []
        if flag and one_hot and not any((flag[0] & other).any() for other in one_hot):
            one_hot += flag  # k flags that exclude one another have k + 1 values together
            possible = possible / len(one_hot) * (len(one_hot) + 1)
        else:
            one_hot, possible = flag, possible * len(counts)
        if (len(counts) > MAX_LEVELS and not column.takes_text) or possible > 2 * len(rows):
            return math.inf
    return possible
