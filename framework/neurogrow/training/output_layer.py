"""The output layer that suits a task: new, or made of one yes-or-no output for each class."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from neurogrow.components.activation import Activation, Winner
from neurogrow.data.task import Task
from neurogrow.network.network import Network
from neurogrow.network.neuron import Neuron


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


def as_competitor(network: Network, name: str, task: Task) -> tuple[str, Neuron]:
    """The neuron, with its name, that enters a yes-or-no output in the contest between classes.

    Its field is the output's, divided by that field's spread over the rows. So if just one class says
    yes it wins, and otherwise the surest does.
    """
    neuron = network[name]
    if neuron.centre is not None or neuron.group is not None or network.graph.out_degree(name):
        middle = sum(neuron.activation.levels) / 2
        return f"{name}.class", Neuron(Winner(), (name,), np.ones(1), -middle, group="classes")
    field = task.field(network, name)
    spread = max(float(field.std()), 1e-6 * float(np.abs(field).mean())) or 1.0
    return name, replace(
        neuron,
        activation=Winner(),
        group="classes",
        weights=neuron.weights / spread,
        bias=neuron.bias / spread,
    )


def compete(network: Network, task: Task) -> None:
    """Turn a network's yes-or-no outputs, one for each class, into a group that exactly one wins."""
    competitors = dict(as_competitor(network, name, task) for name in network.outputs)
    network.edit(competitors)
    network.set_outputs(list(competitors))
