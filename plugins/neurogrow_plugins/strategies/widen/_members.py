"""Several networks grown side by side, with their outputs' fields averaged, as one DAG."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from neurogrow import Network, Neuron, Rule, Steps, Task
from neurogrow.toolkit import Array, Budget, Input, Part, Snapshot, grow_together

Path = Callable[[Network, Task, Rule, Generator], Steps]


def grow_members(path: Path, count: int, network: Network, task: Task, rule: Rule, rng: Generator) -> Steps:
    """Each member takes the same path from a start of its own, within its share of the budget."""
    parts = []
    for number, own_rng in enumerate(rng.spawn(count), 1):
        member, own_task = network.copy(), task.subset(slice(None))
        member.prefix = f"m{number}."
        parts.append(Part(member, own_task, path(member, own_task, rule, own_rng)))

    def share_of_budget(_: Network) -> Budget:
        whole = network.budget
        return replace(
            whole,
            max_neurons=(whole.max_neurons - task.n_outputs) // count + task.n_outputs,
            max_parameters=whole.max_parameters // count,
            max_bytes=whole.max_bytes and whole.max_bytes // count,
        )

    return grow_together(network, parts, _averaged, share_of_budget, stops_at_zero=task.exact)


def _averaged(members: Sequence[Snapshot]) -> Snapshot:
    inputs: dict[str, Input] = {}
    neurons: dict[str, Neuron] = {}
    for member in members:
        inputs |= member.inputs
        neurons |= {name: neuron for name, neuron in member.neurons.items() if name not in member.outputs}
    outputs = {}
    for number, own in enumerate(
        zip(*([member.neurons[name] for name in member.outputs] for member in members), strict=True), 1
    ):
        outputs[f"output{number}"] = _mean_field(own, {name: given.width for name, given in inputs.items()})
    return Snapshot(inputs, neurons | outputs, tuple(outputs), members[0].weight_decay)


def _mean_field(outputs: Sequence[Neuron], widths: dict[str, int]) -> Neuron:
    weights: dict[str, Array] = {}
    for output in outputs:
        ends = np.cumsum([widths.get(source, 1) for source in output.sources], dtype=np.intp)
        for source, part in zip(output.sources, np.split(output.weights, ends), strict=False):
            weights[source] = weights.get(source, 0) + part / len(outputs)
    bias = float(np.mean([output.bias for output in outputs]))
    return replace(outputs[0], sources=tuple(weights), weights=np.concatenate([[], *weights.values()]), bias=bias)
