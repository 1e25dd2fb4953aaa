"""Training one threshold unit on chosen rows and targets, as the constructive strategies need."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from neurogrow import Network, Rule, Task, ThresholdRule, TrainingError
from neurogrow.toolkit import Array, Mask, Variants, settle_threshold
from neurogrow_plugins.strategies.threshold._tracing import unit

Facts = Callable[[Network, Task, str, Mask], dict[str, Any]]


def fit_plane(
    rule: Rule, inputs: Array, on: Mask, row_weights: Array, rng: Generator, start: Array | None = None
) -> Array:
    """Weights, the bias first, for a unit that should fire where `on`. Rows of weight 0 are not learned.

    `inputs` has a first column of ones. The rule sees the rows centred and at unit scale, since a
    perceptron is slow to part a small cluster far from the origin.
    """
    if not isinstance(rule, ThresholdRule):
        raise TrainingError(f"rule {rule.name!r} must subclass ThresholdRule to train one unit at a time")
    rows = np.flatnonzero(row_weights)
    if on[rows].all() or not on[rows].any():
        return np.append(1.0 if on[rows].all() else -1.0, np.zeros(inputs.shape[1] - 1))
    seen = inputs.take(rows, axis=0)
    mean = np.append(0.0, seen[:, 1:].mean(axis=0))
    seen -= mean
    scale = np.sqrt(np.einsum("ij,ij->j", seen, seen)[1:].mean() / len(seen)) or 1.0
    seen[:, 1:] /= scale
    begin = np.zeros(len(mean)) if start is None else np.append(start[0] + start @ mean, start[1:] * scale)
    found = rule.fit(seen, np.where(on[rows], 1.0, -1.0), row_weights[rows], begin, rng)
    plane = np.append(found[0] - found[1:] @ mean[1:] / scale, found[1:] / scale)
    return settle_threshold(inputs, plane / (np.abs(plane).max() or 1.0))


def add_plane(network: Network, activation: str, sources: list[str], plane: Array, role: str) -> str:
    return network.add_neuron(activation, sources, weights=plane[1:], bias=plane[0], role=role)


def first_step(network: Network, task: Task, rule: Rule, add_unit: Callable[[Rule], str]) -> Variants:
    """What a strategy yields first: the network of one unit, which `add_unit` trains with the rule given.

    On noisy rows one unit is often the answer, and the one with the fewest training errors is not the
    best. So if the rule has a soft-margin preset, the growth loop may choose that instead.
    """

    def begin(rule: Rule) -> None:
        network.set_outputs([add_unit(rule)])

    soft = rule.preset("soft-margin") if isinstance(rule, ThresholdRule) and not task.exact else rule
    return [partial(begin, each) for each in ([rule] if soft is rule else [soft, rule])]


def first_plane(
    network: Network, task: Task, rule: Rule, rng: Generator, activation: str, role: str, facts: Facts = unit
) -> Variants:
    """The `first_step` of a plane on the inputs that learns the target. Its role names its event in a trace."""

    def add_unit(rule: Rule) -> str:
        plane = fit_plane(rule, task.augmented(network, network.inputs), task.on, task.weights, rng)
        name = add_plane(network, activation, network.inputs, plane, role)
        if task.trace:
            task.trace(role, **facts(network, task, name, task.on))
        return name

    return first_step(network, task, rule, add_unit)


def wrong_weight(fires: Mask, on: Mask, row_weights: Array) -> float:
    return float(row_weights[fires != on].sum())
