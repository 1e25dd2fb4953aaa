"""Making all of a network's inputs at once, so that the cost is by the kinds of input and not by their number."""

from collections.abc import Sequence

import numpy as np

from neurogrow.arrays import Array
from neurogrow.encoding.transforms import Feature, Transform, alike, apply_all, fields_of


class Features:
    """The features of several columns, each column's in turn."""

    def __init__(self, by_column: Sequence[Sequence[Feature]]) -> None:
        features = [feature for own in by_column for feature in own]
        self.columns = np.repeat(np.arange(len(by_column)), [len(own) for own in by_column])
        """The column that each feature is made from."""
        is_word = np.array([feature.word is not None for feature in features], dtype=bool)
        sources = np.where(is_word, len(by_column) + np.cumsum(is_word) - 1, self.columns)
        self._groups = []
        for places in alike(feature.transforms for feature in features):
            steps = zip(*(features[place].transforms for place in places), strict=True)
            self._groups.append((np.array(places), sources[places], list(map(_stacked, steps))))
        self._in_order = len(self._groups) == 1 and np.array_equal(sources, np.arange(len(features)))

    def __len__(self) -> int:
        return len(self.columns)

    def apply(self, raw: Array) -> Array:
        """From raw numbers, (columns and then words, rows), to inputs, (features, rows), which may overflow."""
        with np.errstate(over="ignore", invalid="ignore"):
            if self._in_order:
                return apply_all(self._groups[0][-1], raw)
            inputs = np.empty((len(self), raw.shape[1]))
            for places, sources, chain in self._groups:
                inputs[places] = apply_all(chain, raw[sources])
            return inputs


def _stacked(same: Sequence[Transform]) -> Transform:
    """One transform that does the work of all: each single number is an array with a row for each."""
    numbers = {key: values for key, values in fields_of(same).items() if not isinstance(getattr(same[0], key), list)}
    return same[0].model_copy(update={key: values[:, None].astype(float) for key, values in numbers.items()})
