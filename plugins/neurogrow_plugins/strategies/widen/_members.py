"""An ensemble as one DAG: each output is the mean of the fields of its members' own outputs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from neurogrow import Network, Neuron
from neurogrow.toolkit import Budget, Input, Snapshot

MEMBER = "member"


def members_of(network: Network, count: int) -> list[Network]:
    """An ensemble's members, or `count` new ones for an empty network. There are none if it is to grow as one."""
    outputs = [network[name] for name in network.outputs]
    if outputs and all(name in network.hidden and network[name].role == MEMBER for name in outputs[0].sources):
        members = [_member(network, own) for own in zip(*(output.sources for output in outputs), strict=False)]
    else:
        members = [network.copy() for _ in range(count)] if count > 1 and not network.n_neurons else []
    for number, member in enumerate(members, 1):
        member.prefix = f"m{number}."
    return members


def share_of(whole: Budget, count: int, n_outputs: int) -> Budget:
    """Each member's budget, less what joining them takes."""
    return replace(
        whole,
        max_neurons=(whole.max_neurons - n_outputs) // count,
        max_parameters=(whole.max_parameters - n_outputs * (count + 1)) // count,
        max_bytes=whole.max_bytes and whole.max_bytes // count,
    )


def joined(network: Network, members: Sequence[Snapshot]) -> Snapshot:
    inputs: dict[str, Input] = {}
    neurons: dict[str, Neuron] = {}
    for member in members:
        inputs |= member.inputs
        neurons |= member.neurons
    outputs = {}
    for number, own in enumerate(zip(*(member.outputs for member in members), strict=True), 1):
        weights = np.full(len(own), 1 / len(own))
        outputs[f"output{number}"] = replace(neurons[own[0]], sources=own, weights=weights, bias=0.0)
        for name in own:
            neurons[name] = replace(neurons[name], activation=network.activation("linear"), group=None, role=MEMBER)
    return Snapshot(inputs, neurons | outputs, tuple(outputs), members[0].weight_decay)


def _member(network: Network, outputs: Sequence[str]) -> Network:
    whole, own = network.snapshot(), network.upstream(outputs)
    neurons = {name: neuron for name, neuron in whole.neurons.items() if name in own}
    for name, shared in zip(outputs, map(network.__getitem__, whole.outputs), strict=True):
        neurons[name] = replace(neurons[name], activation=shared.activation, group=shared.group, role=shared.role)
    return Network.from_snapshot(replace(whole, neurons=neurons, outputs=tuple(outputs)), network.registry)
