"""Growing several parts of a network side by side: one for each class, an ensemble's members, or all behind a coder."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from neurogrow.components.refiner import Refiner
from neurogrow.components.rule import Rule
from neurogrow.components.strategy import Steps, Strategy
from neurogrow.data.task import Task
from neurogrow.errors import TrainingError
from neurogrow.network.budget import Budget, BudgetReached
from neurogrow.network.network import Network
from neurogrow.network.neuron import Input, Neuron, Snapshot
from neurogrow.training.output_layer import as_competitor
from neurogrow.training.search import Run

BITS = "bits"


class Part(NamedTuple):
    """A strategy at work on a network of its own."""

    network: Network
    """Give each part a `prefix`, so that their neurons' names differ."""
    task: Task
    """Its rows, with a cache of their own (`task.subset`)."""
    steps: Steps
    """What `grow` returned for these two."""


def grow_together(
    network: Network,
    parts: Sequence[Part],
    join: Callable[[Sequence[Snapshot]], Snapshot],
    budget_of: Callable[[Network], Budget],
    *,
    stops_at_zero: bool,
) -> Steps:
    """Each step advances the parts that have not ended, and makes `network` the `join` of them all.

    `budget_of` is asked for each part's budget before each step. A part that `stops_at_zero` ends once no row is wrong.
    """
    runs = [Run(*part, stops_at_zero=stops_at_zero) for part in parts]
    on_threads = parts[0].task.map

    def finish(variant: int) -> None:
        on_threads(lambda run: run.attempt(variant), runs)
        _check_budgets(runs)
        network.restore(join([_state(run) for run in runs]))

    while True:
        for run in runs:
            run.network.budget = budget_of(run.network)
        offered = max(on_threads(Run.advance, runs))
        _check_budgets(runs)
        if not offered:
            return next((run.ending.detail for run in runs if run.ending and run.ending.detail), None)
        choice = yield [partial(finish, variant) for variant in range(offered)]
        for run in runs:
            run.keep(choice)


def _check_budgets(runs: Sequence[Run]) -> None:
    for run in runs:
        if run.ending and run.ending.over_budget:
            raise BudgetReached(run.ending.reason)  # type: ignore[arg-type]


def _state(run: Run) -> Snapshot:
    if run.ending is None:
        return run.network.snapshot()
    if run.latest is None:
        raise TrainingError("the strategy ended before it yielded a network")
    return run.latest


def grow_per_class(strategy: Strategy, network: Network, task: Task, rule: Rule, rng: Generator) -> Steps:
    """A two-class strategy, once for each class or Boolean target under one budget. A part with no error rests."""
    parts = []
    for number, (column, own_rng) in enumerate(zip(task.targets.T, rng.spawn(task.n_outputs), strict=True), 1):
        own_task = task.subset(slice(None)).with_targets(column > 0.5)
        branch = network.copy()
        branch.prefix = f"c{number}."
        parts.append(Part(branch, own_task, strategy.grow(branch, own_task, rule, own_rng)))

    def budget_of(branch: Network) -> Budget:
        spare = network.budget.max_neurons - network.n_neurons
        return replace(network.budget, max_neurons=branch.n_neurons + spare)

    return grow_together(network, parts, partial(_join_classes, parts, task.one_of_many), budget_of, stops_at_zero=True)


def _join_classes(parts: Sequence[Part], exclusive: bool, snapshots: Sequence[Snapshot]) -> Snapshot:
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
            output, competitor = as_competitor(part.network, output, part.task)
            neurons[output] = competitor
        outputs.append(output)
    return Snapshot(inputs, neurons, tuple(outputs))


def find_coder(refiners: Sequence[Refiner], start: Network, task: Task) -> Network | None:
    """The first coder that a refiner puts on the inputs. A declared network has none."""
    coders = (refiner.input_layer(start.copy(), task) for refiner in refiners if not start.n_neurons)
    return next(filter(None, coders), None)


def grow_behind_coder(begin: Callable[[Network, Task], Steps], network: Network, task: Task) -> Steps:
    """`network` starts as the coder. At each step it is the coder followed by what has grown on its ±1 outputs.

    Rows that get the same code count as one, with the label that has most weight among them.
    """
    coder = network.snapshot()
    coded = replace(task, inputs=task.signals(network, coder.outputs), layout=()).merged().consistent()
    behind = Network({BITS: len(coder.outputs)}, network.registry)

    def budget_of(_: Network) -> Budget:
        whole = network.budget
        neurons, parameters = whole.max_neurons - len(coder.neurons), whole.max_parameters - coder.n_parameters
        return Budget(neurons, parameters, whole.deadline)

    part = Part(behind, coded, begin(behind, coded))
    reason = yield from grow_together(
        network, [part], lambda _: _join_coder(coder, behind), budget_of, stops_at_zero=True
    )
    return reason or "no error was left on the coded rows"


def _join_coder(coder: Snapshot, behind: Network) -> Snapshot:
    if shared := coder.neurons.keys() & behind.neurons.keys():
        raise TrainingError(f"the coder and the strategy both have a neuron {min(shared)!r}")
    neurons = {name: _on_coder(neuron, coder.outputs, behind) for name, neuron in behind.neurons.items()}
    return Snapshot(coder.inputs, {**coder.neurons, **neurons}, tuple(behind.outputs), behind.weight_decay)


def _on_coder(neuron: Neuron, bits: tuple[str, ...], behind: Network) -> Neuron:
    """The neuron with the coder's units as sources. The squared norm of ±1 bits is constant, and joins the bias."""
    norms = behind.derived_inputs
    sources = tuple(name for s in neuron.sources if s not in norms for name in (bits if s == BITS else (s,)))
    places = [span.start for source, span in behind.spans(neuron.sources) if source in norms]
    bias = neuron.bias + len(bits) * neuron.weights[places].sum()
    return replace(neuron, sources=sources, weights=np.delete(neuron.weights, places), bias=bias)
