"""From a network of threshold units to a smooth one."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from pydantic import Field

from neurogrow import Network, Neuron, Refiner, Task
from neurogrow.toolkit import Array, Proposals, Units, Winner
from neurogrow_plugins.rules.backprop import Backprop

SMOOTH_TWINS = {(0.0, 1.0): "logistic", (-1.0, 1.0): "tanh"}
"""For a threshold unit's two levels, the smooth activation that runs between them."""
DECAYS = (10.0, 3.0, 1.0, 0.3, 0.1, 0.01)
EXACT_DECAY = 1e-4
MAX_DOUBLINGS = 60


class Smooth(Refiner):
    """Turn a grown threshold network into a smooth one of the same shape, and train it on the original data.

    Step units become logistic, sign units tanh, and competing outputs a softmax. All weights are then trained by
    L-BFGS under several weight decays, among which held-out rows choose. The result gives probabilities.
    """

    name = "smooth"
    synonyms = ("binarise", "binarize", "binarise-then-train")
    output_units = "smooth"
    roles = {"coder": "compares one input with a cut"}

    bits: int = Field(
        0,
        ge=0,
        le=64,
        description="If not 0, the strategy sees each real input as up to this many bits, cut at its quantiles.",
    )
    gain: float = Field(2.0, gt=0, le=1e6, description="The typical size of a unit's field when training starts.")
    epochs: int = Field(100, ge=1, description="Iterations of L-BFGS.")
    weight_decay: float | None = Field(None, ge=0, description="Default: the best of several from 10 to 0.01.")

    def objection(self, units: Units | None, exact: bool) -> str | None:
        if units != "threshold":
            return "it needs threshold units, such as those of netlines, tiling or upstart"
        if exact and self.bits:
            return "`bits` can give rows of different classes the same code, which rules out an exact fit"
        return None

    def input_layer(self, network: Network, task: Task) -> Network | None:
        """A thermometer code: a sign unit for each cut of each column."""
        if not self.bits or task.two_valued:
            return None
        coder = network.copy()
        coder.split_inputs([1] * task.inputs.shape[1])
        sign, units = coder.activation("sign"), {}
        for source, column in zip(coder.inputs, task.inputs.T, strict=True):
            for cut in _cuts(column, task.weights, self.bits):
                units[coder.new_name("coder")] = Neuron(sign, (source,), np.ones(1), -cut, role="coder")
        coder.add_neurons(units)
        coder.set_outputs(list(units))
        return coder

    def refine(self, network: Network, task: Task, rng: Generator) -> Proposals:
        free = {name: neuron for name, neuron in network.neurons.items() if not neuron.frozen}
        hard = {name: neuron for name, neuron in free.items() if not neuron.activation.differentiable}
        if not hard:
            return "it has no threshold unit that may be trained"
        if odd := [neuron.activation.name for neuron in hard.values() if _twin(neuron) is None]:
            return f"it knows no smooth form of the activation {odd[0]!r}"
        scales = {name: _typical_field(network, task, name) for name in hard}
        errors = task.error(network)

        def soften(gain: float) -> None:
            soft = {name: _softened(network, neuron, gain / scales[name]) for name, neuron in hard.items()}
            network.edit(free | soft)

        starts = [(self.gain, decay) for decay in DECAYS]
        if task.exact:
            # Steep enough, the smooth network decides every row as the hard one did.
            for steep in self.gain * 2.0 ** np.arange(MAX_DOUBLINGS):
                soften(steep)
                if task.error(network) <= errors:
                    break
            yield network
            starts = [(gain, EXACT_DECAY) for gain in dict.fromkeys([self.gain, steep])]
        if self.weight_decay is not None:
            starts = list(dict.fromkeys((gain, self.weight_decay) for gain, _ in starts))
        for gain, decay in starts:
            soften(gain)
            Backprop(optimizer="lbfgs", epochs=self.epochs, weight_decay=decay).train(network, list(free), task, rng)
            yield network
        return None

    def describe(self, before: Network, after: Network) -> str:
        changed = sum(after[name].activation != neuron.activation for name, neuron in before.neurons.items())
        trained = f", and trained with a weight decay of {after.weight_decay:g}" if after.weight_decay else ""
        return f"made {changed} threshold unit{'s' * (changed != 1)} smooth{trained}"


def _cuts(column: Array, weights: Array, count: int) -> Array:
    """Up to `count` cuts near evenly spaced quantiles, each midway between two values that occur."""
    values, place = np.unique(column, return_inverse=True)
    middles: Array = (values[:-1] + values[1:]) / 2
    if len(middles) <= count:
        return middles
    below = np.cumsum(np.bincount(place, weights))[:-1] / weights.sum()
    return middles[sorted({int(np.abs(below - n / (count + 1)).argmin()) for n in range(1, count + 1)})]


def _twin(neuron: Neuron) -> str | None:
    if isinstance(neuron.activation, Winner):
        return "softmax"
    return SMOOTH_TWINS.get(neuron.activation.levels) if neuron.activation.threshold else None


def _typical_field(network: Network, task: Task, name: str) -> float:
    """The median size of the unit's field. A group shares one figure, so that scaling keeps its winner."""
    group = network[name].group
    members = [name] if group is None else [other for other, n in network.neurons.items() if n.group == group]
    fields = np.abs([task.field(network, member) for member in members])
    return float(np.median(fields) or fields.max() or 1)


def _softened(network: Network, neuron: Neuron, factor: float) -> Neuron:
    twin = _twin(neuron)
    assert twin is not None
    factor *= 2 if twin == "logistic" else 1  # logistic(2φ) is tanh(φ), between other levels
    weights = neuron.weights if neuron.weights.size else np.ones(network.width(*neuron.sources))
    return replace(neuron, activation=network.activation(twin), weights=factor * weights, bias=factor * neuron.bias)
