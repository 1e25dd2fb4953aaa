"""The objective that backpropagation minimises."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from neurogrow import Activation, Array, Differentiable, Index, Network, Task, TrainingError

BLOCK_VALUES = 1 << 17
"""All rows go through in blocks of about this many slot values, so that memory does not grow with the table."""


@dataclass(frozen=True)
class Loss:
    """The objective on some rows, scaled so that its mean over batches is that of all rows."""

    function: Differentiable
    inputs: Array
    targets: Array
    """0/1 for cross-entropy; for squared error, the values wanted of the outputs."""
    weights: Array
    """The rows' weights, with a mean of 1."""
    decay: Array
    """For each parameter."""
    probability: Activation | None
    """The outputs' activation, if the loss is its cross-entropy."""

    @classmethod
    def of(cls, network: Network, function: Differentiable, task: Task, kind: str | None, decay: float) -> Self:
        outputs = [network[name] for name in network.outputs]
        if len(outputs) != task.n_outputs:
            raise TrainingError(f"the task needs {task.n_outputs} outputs, but the network has {len(outputs)}")
        first = outputs[0]
        alike = all((n.activation, n.group, n.gate) == (first.activation, first.group, None) for n in outputs)
        rivals = sum(neuron.group == first.group for neuron in network.neurons.values())
        whole = first.group is None or (task.one_of_many and rivals == len(outputs))
        suits = task.has_labels and alike and whole and first.activation.probabilistic
        if kind == "cross-entropy" and not suits:
            raise TrainingError("cross-entropy needs labels, and outputs that are all logistic, tanh or one softmax")
        probability = first.activation if suits and kind != "squared" else None
        targets = task.targets
        if task.has_labels and probability is None:
            low, high = np.array([neuron.activation.levels for neuron in outputs]).T
            targets = low + targets * (high - low)
        read = list(function.plan.inputs)
        inputs = task.inputs if read == network.inputs else task.signals(network, read)
        pull = function.is_weight * decay / task.weights.sum()
        return cls(function, inputs, targets, task.weights / task.weights.mean(), pull, probability)

    def by_column(self, dtype: type[np.floating]) -> Self:
        """The same loss laid out as the executor is, which pays over many passes through all rows."""
        inputs, targets = np.asfortranarray(self.inputs, dtype), np.asfortranarray(self.targets, dtype)
        return replace(self, inputs=inputs, targets=targets)

    def __call__(self, parameters: Array, rows: Index | slice = slice(None)) -> tuple[float, Array]:
        inputs, targets, weights = self.inputs[rows], self.targets[rows], self.weights[rows]
        function, outputs = self.function, self.function.plan.outputs
        gradient = self.decay * parameters
        total = 0.5 * gradient @ parameters
        size = max(256, BLOCK_VALUES // function.plan.n_slots)
        for start in range(0, len(inputs), size):
            block = slice(start, start + size)
            done = function.forward(parameters, inputs[block])
            if self.probability is None:
                slopes = done.values[:, outputs] - targets[block]
                losses = 0.5 * np.square(slopes).sum(axis=1)
            else:
                losses, slopes = self.probability.cross_entropy(done.fields[:, outputs], targets[block])
            shares = weights[block] / len(inputs)
            total += losses @ shares
            slopes = slopes * shares[:, None].astype(slopes.dtype)
            gradient += function.backward(done, slopes, by_field=self.probability is not None)
        return float(total), gradient
