"""Making all of a network's inputs at once, so that the cost is by the kinds of input and not by their number."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from neurogrow.arrays import Array, Index
from neurogrow.encoding.transforms import Feature, LookUp, Transform


@dataclass(frozen=True, eq=False)
class _Alike:
    """Features with the same operations. Each field of a transform is an array with a row for each feature."""

    sources: Index
    places: Index
    transforms: list[Transform]

    def apply(self, values: Array) -> Array:
        for transform in self.transforms:
            values = transform.apply(values)
        return values


class Features:
    """The features of several columns, each column's in turn."""

    def __init__(self, by_column: Sequence[Sequence[Feature]]) -> None:
        features = [feature for own in by_column for feature in own]
        self.columns = np.repeat(np.arange(len(by_column)), [len(own) for own in by_column])
        """The column that each feature is made from."""
        is_word = np.array([feature.word is not None for feature in features], dtype=bool)
        sources = np.where(is_word, len(by_column) + np.cumsum(is_word) - 1, self.columns)
        groups: dict[Hashable, list[int]] = {}
        for place, feature in enumerate(features):
            groups.setdefault(tuple(map(_operation, feature.transforms)), []).append(place)
        self._groups = []
        for places in groups.values():
            steps = zip(*(features[place].transforms for place in places), strict=True)
            self._groups.append(_Alike(sources[places], np.array(places), list(map(_stacked, steps))))
        self._in_order = len(groups) == 1 and np.array_equal(sources, np.arange(len(features)))

    def __len__(self) -> int:
        return len(self.columns)

    def apply(self, raw: Array) -> Array:
        """From raw numbers, (columns and then words, rows), to inputs, (features, rows), which may overflow."""
        with np.errstate(over="ignore", invalid="ignore"):
            if self._in_order:
                return self._groups[0].apply(raw)
            inputs = np.empty((len(self), raw.shape[1]))
            for group in self._groups:
                inputs[group.places] = group.apply(raw[group.sources])
            return inputs


def _operation(transform: Transform) -> Hashable:
    return tuple(transform.values) if isinstance(transform, LookUp) else transform.op


def _stacked(transforms: Sequence[Transform]) -> Transform:
    first = transforms[0]
    if isinstance(first, LookUp):
        return first
    fields = type(first).model_fields.keys() - {"op"}
    return first.model_copy(update={key: np.array([[getattr(t, key)] for t in transforms], float) for key in fields})
