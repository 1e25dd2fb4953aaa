"""Running a two-class strategy once for each class or Boolean target, under one budget."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from neurogrow.components.activation import Winner
from neurogrow.components.rule import Rule
from neurogrow.components.strategy import Steps, Strategy
from neurogrow.data.task import Task
from neurogrow.errors import TrainingError
from neurogrow.network.budget import Budget
from neurogrow.network.network import Network
from neurogrow.network.neuron import Input, Neuron, Snapshot
from neurogrow.training.together import Part, grow_together


def grow_per_class(strategy: Strategy, network: Network, task: Task, rule: Rule, rng: Generator) -> Steps:
    """Each step advances every subnetwork that still makes errors, and then joins them."""
    parts = []
    for number, (column, own_rng) in enumerate(zip(task.targets.T, rng.spawn(task.n_outputs), strict=True), 1):
        own_task = task.subset(slice(None)).with_targets(column > 0.5)
        branch = network.copy()
        branch.prefix = f"c{number}."
        parts.append(Part(branch, own_task, strategy.grow(branch, own_task, rule, own_rng)))

    def budget_of(branch: Network) -> Budget:
        spare = network.budget.max_neurons - network.n_neurons
        return replace(network.budget, max_neurons=branch.n_neurons + spare)

    return grow_together(network, parts, partial(_join, parts, task.one_of_many), budget_of, stops_at_zero=True)


def _join(parts: Sequence[Part], exclusive: bool, snapshots: Sequence[Snapshot]) -> Snapshot:
    inputs: dict[str, Input] = {}
    neurons: dict[str, Neuron] = {}
    outputs = []
    for part, snapshot in zip(parts, snapshots, strict=True):
        if shared := snapshot.neurons.keys() & neurons.keys():
            raise TrainingError(f"two classes' networks both have {min(shared)!r}; name neurons by `new_name`")
        inputs |= snapshot.inputs
        neurons |= snapshot.neurons
        output = snapshot.outputs[0]
        if exclusive:
            part.network.restore(snapshot)
            output, competitor = _as_competitor(part.network, output, part.task)
            neurons[output] = competitor
        outputs.append(output)
    return Snapshot(inputs, neurons, tuple(outputs))


def _as_competitor(network: Network, name: str, task: Task) -> tuple[str, Neuron]:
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
    competitors = dict(_as_competitor(network, name, task) for name in network.outputs)
    network.edit(competitors)
    network.set_outputs(list(competitors))
