"""What a network's inputs are to widen: numbers with their knots, indices, and two-valued flags."""

from dataclasses import replace

import numpy as np

from neurogrow import Network, Task
from neurogrow.toolkit import Array, Mask

KNOTS_PER_ROOT, MIN_KNOTS, MAX_KNOTS = 0.6, 4, 64
"""A curve starts with this times √rows knots. Pruning removes those that the rows do not need."""
SAMPLE_ROWS = 50_000
"""Knots are placed by at most about this many rows."""
MIN_NEUTRAL_ROWS = 5
"""As for any category: the answer for an unseen one must not be that of a few known rows."""


def without_lone_neutrals(task: Task) -> Task:
    """Rows that name no category are read as the commonest, if they are so few that the rest would give them away."""
    inputs, starts = task.inputs, np.cumsum([0, *(width for width, _ in task.layout)])
    for place, (width, entries) in zip(starts, task.layout, strict=False):
        if entries and width == 1 and 0 < (neutral := inputs[:, place] < 0).sum() < min(MIN_NEUTRAL_ROWS, len(task)):
            inputs = inputs.copy()
            inputs[neutral, place] = np.bincount(inputs[~neutral, place].astype(np.intp)).argmax()
    return task if task.exact or inputs is task.inputs else replace(task, inputs=inputs)


class Columns:
    """It divides the network's inputs, so that a neuron can read one column."""

    def __init__(self, network: Network, task: Task) -> None:
        layout = task.layout or [(1, 0)] * task.inputs.shape[1]
        spans = network.spans(network.split_inputs([width for width, _ in layout]))
        sample = task.thinned(SAMPLE_ROWS).inputs
        if len(sample) < len(task):
            sample = np.vstack([sample, task.inputs.min(axis=0), task.inputs.max(axis=0)])
        n_knots = int(np.clip(KNOTS_PER_ROOT * np.sqrt(len(task)), MIN_KNOTS, MAX_KNOTS))
        self.knots: dict[str, Array] = {}
        """For each number."""
        self.named: dict[str, Mask] = {}
        """For each index: which of its entries some row names."""
        self.flags: list[str] = []
        self.exposure: str | None = None
        for (name, span), (_, entries) in zip(spans, layout, strict=True):
            if span.start == task.exposure:
                self.exposure = name
            elif entries:
                self.named[name] = np.isin(np.arange(entries), task.inputs[:, span].astype(np.intp))
            elif len(knots := place_knots(sample[:, span.start], n_knots)) > 2:
                self.knots[name] = knots
            else:
                self.flags.append(name)


def place_knots(values: Array, count: int) -> Array:
    """At the quantiles, or at every value if there are few. Each is rounded, so that it is no one row's value."""
    ordered = np.sort(values).astype(float)
    knots = distinct = ordered[np.r_[True, ordered[1:] > ordered[:-1]]]
    if len(distinct) <= 2:
        return np.asarray(distinct)
    if len(distinct) > count:
        knots = _evenly(ordered, count)
        if len(knots) <= count // 2:  # most rows have one value, and the rest need knots too
            knots = np.union1d(knots, _evenly(distinct, count - len(knots)))
    gaps = np.diff(knots)
    nearest = np.minimum(np.r_[gaps[0], gaps], np.r_[gaps, gaps[-1]])
    unit = 2.0 ** np.floor(np.log2(nearest / 8))
    return np.unique(np.round(knots / unit) * unit)


def _evenly(ordered: Array, count: int) -> Array:
    return np.unique(ordered[np.linspace(0, len(ordered) - 1, count).round().astype(np.intp)])
