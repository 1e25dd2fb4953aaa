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
from neurogrow.network.network import Network
from neurogrow.network.neuron import Input, Neuron, Snapshot
from neurogrow.training.run import Run


def grow_per_class(strategy: Strategy, network: Network, task: Task, rule: Rule, rng: Generator) -> Steps:
    """Each step advances every subnetwork that still makes errors, and then joins them."""
    runs = []
    for number, (column, own_rng) in enumerate(zip(task.targets.T, rng.spawn(task.n_outputs), strict=True), 1):
        own_task = task.subset(slice(None)).with_targets(column > 0.5)
        branch = network.copy()
        branch.prefix = f"c{number}."
        runs.append(Run(branch, own_task, strategy.grow(branch, own_task, rule, own_rng), stops_at_zero=True))

    def finish(variant: int) -> None:
        task.map(lambda run: run.attempt(variant), active)
        if ending := next((run.ending for run in active if run.ending and run.ending.over_budget), None):
            raise ending.as_exception()
        network.restore(_join(runs, task))

    while active := [run for run in runs if run.ending is None]:
        for run in active:
            spare = network.budget.max_neurons - network.n_neurons
            run.network.budget = replace(network.budget, max_neurons=run.network.n_neurons + spare)
        counts = task.map(Run.advance, active)
        if not any(counts) and not any(run.ending and run.ending.over_budget for run in active):
            break
        choice = yield [partial(finish, variant) for variant in range(max(*counts, 1))]
        for run in active:
            run.keep(choice)
    return next((run.ending.detail for run in runs if run.ending and run.ending.detail), None)


def _join(runs: Sequence[Run], task: Task) -> Snapshot:
    parts = [run.network.snapshot() if run.ending is None else run.latest for run in runs]
    inputs: dict[str, Input] = {}
    neurons: dict[str, Neuron] = {}
    outputs = []
    for run, part in zip(runs, parts, strict=True):
        if part is None:
            raise TrainingError("the strategy ended before it yielded a network")
        if shared := part.neurons.keys() & neurons.keys():
            raise TrainingError(f"two classes' networks both have {min(shared)!r}; name neurons by `new_name`")
        inputs |= part.inputs
        neurons |= part.neurons
        output = part.outputs[0]
        if task.one_of_many:
            run.network.restore(part)
            output, rival = as_rival(run.network, output, run.task)
            neurons[output] = rival
        outputs.append(output)
    return Snapshot(inputs, neurons, tuple(outputs))


def as_rival(network: Network, name: str, task: Task) -> tuple[str, Neuron]:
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
    rivals = dict(as_rival(network, name, task) for name in network.outputs)
    network.edit(rivals)
    network.set_outputs(list(rivals))
