"""Names for the array types that pass between the framework and its plugins."""

from collections.abc import Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
Single: TypeAlias = NDArray[np.float32]
Index: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
T = TypeVar("T")

_TILE_VALUES, _SPARE_VALUES = 1 << 14, 1 << 21


def evenly_spaced(items: Sequence[T], most: int) -> list[T]:
    """At most this many of the items, from the first to the last."""
    return [items[place] for place in np.linspace(0, len(items) - 1, min(len(items), most)).round().astype(int)]


def copy_across(source: NDArray[Any], into: NDArray[Any]) -> None:
    """Copy between a matrix stored by rows and one stored by columns, in pieces that stay in the processor's cache."""
    size = max(64, _TILE_VALUES // max(source.shape[1], 1))
    for start in range(0, len(source), size):
        into[start : start + size] = source[start : start + size]


def take_in_place(matrix: NDArray[Any], rows: Index) -> NDArray[Any]:
    """`matrix[rows]`, written over the matrix a few columns at a time."""
    size = max(_SPARE_VALUES // len(matrix), 1)
    for start in range(0, matrix.shape[1], size):
        columns = matrix[:, start : start + size]
        columns[: len(rows)] = columns.take(rows, axis=0)
    return matrix[: len(rows)]
