"""The facts that the threshold strategies give in a trace. Rows go by their numbers in the table."""

from typing import Any

import numpy as np

from neurogrow import Network, Task
from neurogrow.toolkit import Mask


def numbers(task: Task, rows: Mask) -> list[int]:
    return sorted(task.row_numbers[rows].tolist())


def targets(task: Task, on: Mask, rows: Mask | bool = True) -> dict[str, Any]:
    """What a unit is taught."""
    return {"targets_on": numbers(task, on & rows), "targets_off": numbers(task, ~on & rows)}


def unit(network: Network, task: Task, name: str, on: Mask, rows: Mask | bool = True) -> dict[str, Any]:
    """A unit's weights, and its errors among the `rows` that it was to learn."""
    neuron, wrong = network[name], (task.fires(network, name) != on) & rows
    facts: dict[str, Any] = {"neuron": name, "sources": neuron.sources, "bias": neuron.bias, "weights": neuron.weights}
    if neuron.centre is not None:
        facts["centre"] = neuron.centre
    if neuron.role == "patch":
        facts["patch"] = True
    facts |= {"errors": wrong.sum(), "wrong_rows": numbers(task, wrong)}
    return facts | ({"weighted_errors": task.weights @ wrong} if np.ptp(task.weights) else {})


def trace_unit(network: Network, task: Task, event: str, name: str) -> None:
    """Tell of a unit that learns the task's own target."""
    if task.trace:
        task.trace(event, **unit(network, task, name, task.on))
