"""Choosing the size on held-out rows."""

import numpy as np
from numpy.random import Generator
from pydantic import Field

from neurogrow import Array, Criterion, Index, Network, Task, distinct_rows

PARTS = 5


class Validation(Criterion):
    """The squared error on held-out rows: for classes the Brier score, for threshold units the error rate."""

    name = "validation"

    folds: int | None = Field(
        None,
        ge=1,
        le=100,
        description="How many parts are held out in turn, each a fifth of the rows or less. "
        "Default: 5 under 600 distinct rows, 2 under 2,000, otherwise 1.",
    )

    def split(self, task: Task, rng: Generator) -> list[tuple[Task, Task]]:
        folds = self.folds or (5 if len(task) < 600 else 2 if len(task) < 2000 else 1)
        parts = max(PARTS, folds)
        if task.saturated:
            held_out = _deal_repeats(task, parts, rng)[:folds]
        else:
            part = _deal_rows(task, parts, rng)
            held_out = [task.weights * (part == number) for number in range(folds)]
        pairs = [(np.maximum(task.weights - weights, 0), weights) for weights in held_out]
        return [(_weighted(task, rest), _weighted(task, held)) for rest, held in pairs if rest.any() and held.any()]

    def score(self, network: Network, task: Task) -> float:
        return task.squared_error(network)


def _deal_rows(task: Task, parts: int, rng: Generator) -> Index:
    """Each row's part. Equal inputs stay together, and classes, or a target's range, are spread evenly."""
    first, group = distinct_rows(task.inputs)
    order = rng.permutation(len(first))
    if task.n_outputs:
        strata = (task.classes if task.has_labels else task.targets[:, 0])[first]
        order = order[np.argsort(strata[order], kind="stable")]
    rounds = np.tile(np.arange(parts), (len(first) // parts + 1, 1))
    part = np.empty(len(first), dtype=np.intp)
    part[order] = rng.permuted(rounds, axis=1).ravel()[: len(first)]
    return part[group]


def _deal_repeats(task: Task, parts: int, rng: Generator) -> list[Array]:
    """Each part's weights, where new rows will repeat the known inputs: there a repeat is evidence."""
    copies = np.clip(np.round(task.weights), 1, 1e9).astype(np.int64)
    dealt = rng.multinomial(copies, np.full(parts, 1 / parts))
    return list((dealt / copies[:, None] * task.weights[:, None]).T)


def _weighted(task: Task, weights: Array) -> Task:
    return task.with_weights(weights).subset(weights > 0)
