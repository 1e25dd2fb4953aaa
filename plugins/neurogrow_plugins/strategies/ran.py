"""The resource-allocating network (Platt 1991)."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.random import Generator
from pydantic import Field

from neurogrow import Network, Rule, Steps, Strategy, Task
from neurogrow.toolkit import Array, add_outputs


class ResourceAllocating(Strategy):
    """Give a novel row a Gaussian unit of its own, and learn from any other by gradient descent (Platt 1991)."""

    name = "ran"
    tasks = frozenset({"classification", "multilabel", "regression"})
    two_class = False
    units = None
    patience = 30
    roles = {"bump": "allocated for a row that was far from every centre, and wrong"}

    presentations: int = Field(4000, ge=1, le=10_000_000, description="How many rows are drawn and shown.")
    tolerance: float = Field(0.3, ge=0, description="ε: a novel row's error is larger than this.")
    resolution: float = Field(0.1, gt=0, le=1, description="The last scale δ, as a share of the first.")
    overlap: float = Field(0.87, gt=0, description="κ: a unit's width over its distance from the nearest centre.")
    learning_rate: float = Field(0.05, ge=0, le=0.5, description="α: the size of a step of gradient descent.")
    neighbours: int = Field(4, ge=1, le=100, description="A centre starts as the mean of this many rows. Platt's is 1.")

    def grow(self, network: Network, task: Task, rule: Rule, rng: Generator) -> Steps:
        rows = rng.choice(len(task), self.presentations, p=task.weights / task.weights.sum())
        radius = np.sqrt(task.inputs.var(axis=0).sum()) or 1.0
        scales = radius * np.geomspace(1, self.resolution, len(rows))
        place_of = _local_means(task.inputs, self.neighbours)
        centres, widths, heights = np.empty((0, task.inputs.shape[1])), np.empty(0), np.empty((0, task.n_outputs))
        offset = np.average(task.targets, axis=0, weights=task.weights)
        add_outputs(network, task, activation="linear")
        for row, scale in zip(rows, scales, strict=True):
            towards = task.inputs[row] - centres
            bumps = np.exp(-np.square(towards).sum(axis=1) / widths**2)
            error = task.targets[row] - (bumps @ heights + offset)
            distance = np.sqrt(np.square(place_of(row) - centres).sum(axis=1).min(initial=np.inf))
            if distance > scale and np.sqrt(error @ error) > self.tolerance:
                _write(network, centres, widths, heights, offset)
                yield None
                centres, heights = np.vstack([centres, place_of(row)]), np.vstack([heights, error])
                widths = np.append(widths, self.overlap * (distance if widths.size else scale))
                unit = network.add_neuron("gaussian", network.inputs, centre=place_of(row), role="bump")
                if task.trace:
                    novelty = {"row": task.row_numbers[row], "error": error, "scale": scale}
                    task.trace("allocation", neuron=unit, **novelty, centre=centres[-1], width=widths[-1])
                for output in network.outputs:
                    network.connect(unit, output)
            else:
                centres += self.learning_rate * (2 * bumps * (heights @ error) / widths**2)[:, None] * towards
                heights += self.learning_rate * np.outer(bumps, error)
                offset += self.learning_rate * error
        _write(network, centres, widths, heights, offset)
        yield None
        return "training has finished"


def _local_means(inputs: Array, neighbours: int) -> Callable[[int], Array]:
    """Gives the mean of the distinct rows that are nearest to a row, itself included, but not of all.

    Only the rows that are shown are searched for, since searching for all would take quadratic time.
    """
    from scipy.spatial import KDTree

    points = np.unique(inputs, axis=0)
    number = min(neighbours, max(len(points) - 1, 2), len(points))
    tree, ranks = KDTree(points), np.arange(number) + 1
    return cache(lambda row: points[tree.query(inputs[row], ranks)[1]].mean(axis=0))


def _write(network: Network, centres: Array, widths: Array, heights: Array, offset: Array) -> None:
    """A `gaussian` unit gives exp(−Σ weight·(x − centre)² / 2)."""
    bumps = zip(network.hidden, centres, widths, strict=True)
    outputs = zip(network.outputs, heights.T, offset, strict=True)
    network.edit(
        {name: replace(network[name], centre=c, weights=np.full(len(c), 2 / w**2)) for name, c, w in bumps}
        | {name: replace(network[name], weights=weights, bias=bias) for name, weights, bias in outputs}
    )
