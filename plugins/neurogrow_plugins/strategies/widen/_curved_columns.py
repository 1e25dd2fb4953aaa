"""The neurons that read one column each: curves for numbers, and look-ups for categories."""

from collections.abc import Callable, Container
from copy import copy
from typing import Self

import numpy as np
from numpy.random import Generator

from neurogrow import Network, Neuron, Task
from neurogrow.toolkit import Array

KNOTS_PER_ROOT, MAX_KNOTS = 0.6, 64
"""A curve starts with this times √rows knots. Pruning removes those that the rows do not need."""
CURVES, LOOK_UPS = 2, 3
"""For each column. A second curve lets hidden units mark out a place, such as a town or a rush hour."""
FIRST_RISE, FIRST_ENTRY = 0.3, 0.3
"""The spreads of a random curve's rises and of a look-up's entries. Level ones would give hidden units nothing."""
CLIP = 4.0
"""In standard deviations."""
SAMPLE = 50_000
"""Knots are placed by at most about this many rows."""


def is_number(values: Array) -> bool:
    """Whether an input takes more values than yes, no and missing."""
    return any(len(np.unique(some)) > 3 for some in (values[:100], values))


class Columns:
    """A network's inputs, divided into numbers, categories, and flags that need no curve."""

    def __init__(self, network: Network, task: Task) -> None:
        self._network, self._linear = network, network.activation("linear")
        numeric = np.array([is_number(values) for values in task.inputs.T])
        widths: list[int] = []
        for width in task.column_widths or [1] * len(numeric):
            is_category = width > 2 and not numeric[sum(widths) :][:width].any()
            widths += [width] if is_category else [1] * width
        spans = dict(network.spans(network.split_inputs(widths)))
        self.categories = [name for name, span in spans.items() if span.stop - span.start > 1]
        self.flags = [name for name, span in spans.items() if span.stop - span.start == 1 and not numeric[span.start]]
        count = int(np.clip(KNOTS_PER_ROOT * np.sqrt(len(task)), 4, MAX_KNOTS))
        sample = np.vstack([task.thinned(SAMPLE).inputs, task.inputs.min(axis=0), task.inputs.max(axis=0)], dtype=float)
        places = {name: span.start for name, span in spans.items() if numeric[span.start]}
        self.knots = {name: place_knots(sample[:, place], count) for name, place in places.items()}

    @property
    def names(self) -> set[str]:
        return {*self.categories, *self.flags, *self.knots}

    def only(self, names: Container[str]) -> Self:
        some = copy(self)
        some.categories = [name for name in self.categories if name in names]
        some.flags = [name for name in self.flags if name in names]
        some.knots = {name: knots for name, knots in self.knots.items() if name in names}
        return some

    def add_level_curves(self) -> list[str]:
        return self._add(1, 1, np.zeros, np.zeros)

    def add_random_curves(self, rng: Generator) -> list[str]:
        def walk(knots: int) -> Array:
            heights = np.cumsum(rng.normal(0, FIRST_RISE, knots))
            return np.asarray(heights - heights[knots // 2])

        return self._add(CURVES, LOOK_UPS, walk, lambda entries: rng.normal(0, FIRST_ENTRY, entries))

    def add_clipped_numbers(self) -> list[str]:
        """Each number as it is or, where its tails are long, through a frozen curve that is flat past `CLIP`."""
        names, clips = [], {}
        for source, knots in self.knots.items():
            ends = np.clip(knots[[0, -1]], -CLIP, CLIP)
            if (ends == knots[[0, -1]]).all() or ends[0] == ends[1]:
                names.append(source)
            else:
                names.append(name := self._network.new_name("clip"))
                clips[name] = Neuron(self._linear, (source,), ends, role="clip", frozen=True, knots=ends)
        self._network.add_neurons(clips)
        return names

    def _add(
        self, curves: int, look_ups: int, heights: Callable[[int], Array], entries: Callable[[int], Array]
    ) -> list[str]:
        network, added = self._network, {}
        for source, knots in self.knots.items():
            for _ in range(curves):
                curve = Neuron(self._linear, (source,), heights(len(knots)), role="curve", knots=knots)
                added[network.new_name("curve")] = curve
        for source in self.categories:
            width = network.width(source)
            for _ in range(min(look_ups, width - 1)):
                added[network.new_name("look-up")] = Neuron(self._linear, (source,), entries(width), role="look-up")
        network.add_neurons(added)
        return list(added)


def place_knots(sample: Array, count: int) -> Array:
    """At the quantiles, or at every value if there are few. Each is rounded, so that it is no one row's value."""
    knots = distinct = np.unique(sample)
    if len(distinct) > count:
        knots = np.unique(np.quantile(sample, np.linspace(0, 1, count)))
        if len(knots) <= count // 2:  # most rows have one value, and the rest need knots too
            knots = np.union1d(knots, np.quantile(distinct, np.linspace(0, 1, count - len(knots))))
    gaps = np.diff(knots)
    nearest = np.minimum(np.r_[gaps[0], gaps], np.r_[gaps, gaps[-1]])
    unit = 2.0 ** np.floor(np.log2(nearest / 8))
    return np.unique(np.round(knots / unit) * unit)
