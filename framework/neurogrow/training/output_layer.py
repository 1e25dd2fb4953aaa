"""The output layer that suits a task."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from neurogrow.components.activation import Activation
from neurogrow.data.task import Task
from neurogrow.network.network import Network


def add_outputs(
    network: Network, task: Task, sources: Sequence[str] = (), activation: str | Activation | None = None, **fields: Any
) -> list[str]:
    """Add an output for each of the task's targets, with weights of 0, and return their names.

    By default they are a softmax for several classes, logistic for yes or no, exp under a deviance, and else linear.
    """
    chosen = network.activation(activation or task.output_activation)
    weights = np.zeros((task.n_outputs, network.width(*sources)))
    group = "classes" if chosen.joint else None
    network.set_outputs(network.add_layer(chosen, sources, weights, np.zeros(task.n_outputs), group=group, **fields))
    return network.outputs
