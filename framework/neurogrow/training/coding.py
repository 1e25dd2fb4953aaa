"""Running a strategy on the bits that a coder makes of the inputs."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from neurogrow.components.refiner import Refiner
from neurogrow.components.strategy import Steps
from neurogrow.data.task import Task
from neurogrow.errors import TrainingError
from neurogrow.network.budget import Budget
from neurogrow.network.network import Network
from neurogrow.network.neuron import Neuron, Snapshot
from neurogrow.training.together import Part, grow_together

BITS = "bits"


def find_coder(refiners: Sequence[Refiner], start: Network, task: Task) -> Network | None:
    """The first coder that a refiner puts on the inputs. A declared network has none."""
    coders = (refiner.input_layer(start.copy(), task) for refiner in refiners if not start.n_neurons)
    return next(filter(None, coders), None)


def grow_behind_coder(begin: Callable[[Network, Task], Steps], network: Network, task: Task) -> Steps:
    """`network` starts as the coder. At each step it is the coder followed by what has grown on its ±1 outputs.

    Rows that get the same code count as one, with the label that has most weight among them.
    """
    coder = network.snapshot()
    coded = (
        replace(task.subset(slice(None)), inputs=task.signals(network, coder.outputs), layout=()).merged().consistent()
    )
    behind = Network({BITS: len(coder.outputs)}, network.registry)

    def budget_of(_: Network) -> Budget:
        whole = network.budget
        neurons, parameters = whole.max_neurons - len(coder.neurons), whole.max_parameters - coder.n_parameters
        return Budget(neurons, parameters, whole.deadline)

    def join(_: Sequence[Snapshot]) -> Snapshot:
        return _join(coder, behind)

    part = Part(behind, coded, begin(behind, coded))
    reason = yield from grow_together(network, [part], join, budget_of, stops_at_zero=True)
    return reason or "no error was left on the coded rows"


def _join(coder: Snapshot, behind: Network) -> Snapshot:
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
