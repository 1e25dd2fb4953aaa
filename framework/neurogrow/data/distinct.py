"""Finding the distinct rows of a matrix, in an order that does not depend on the matrix's: that of their bytes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurogrow.arrays import Array, Index, Mask

BLOCK_ROWS = 1 << 10


def distinct_rows(*matrices: Array) -> tuple[Index, Index]:
    """One row index for each distinct row, in a canonical order, and each row's number in that order.

    Several matrices count as one, side by side.
    """
    filled = [matrix for matrix in matrices if matrix.shape[1]]
    if not filled:
        return np.zeros(1, dtype=np.intp), np.zeros(len(matrices[0]), dtype=np.intp)
    dtype = np.float32 if filled[0].dtype == np.float32 else np.float64
    first = filled[0][:, 0].astype(dtype)
    keys = (first + 0).view(f"u{first.itemsize}").byteswap(inplace=True)  # adding 0 turns -0.0 into 0.0
    order = np.argsort(keys)
    starts = _changes(keys[:, None], order)
    if not starts.all():  # whole rows are compared only where the first column has equal values
        tied = ~(starts & np.append(starts[1:], True))
        rows = np.sort(order[tied])
        packed = np.ascontiguousarray(np.hstack([matrix.take(rows, axis=0) for matrix in filled], dtype=dtype))
        packed += 0
        among_tied = np.argsort(packed.view(np.dtype((np.void, packed[0].nbytes))).ravel(), kind="stable")
        order[tied], starts[tied] = rows[among_tied], _changes(packed.view(keys.dtype), among_tied)
    number = np.empty_like(order)
    number[order] = np.cumsum(starts) - 1
    return order[starts], number


def _changes(keys: NDArray[Any], order: Index) -> Mask:
    """Where a row of keys differs from the one before it, in this order."""
    changes = np.ones(len(order), dtype=bool)
    for start in range(1, len(order), BLOCK_ROWS):
        block = keys.take(order[start - 1 : start + BLOCK_ROWS], axis=0)
        changes[start : start + BLOCK_ROWS] = (block[1:] != block[:-1]).any(axis=1)
    return changes
