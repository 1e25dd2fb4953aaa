"""Limited-memory BFGS (Liu and Nocedal 1989), compiled for networks with one hidden layer."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.random import Generator
from pydantic import Field

from neurogrow import Array, Index, Network, Neuron, Rule, Task, TrainingError
from neurogrow_plugins.activations.smooth import Linear, Logistic, Relu, Softmax, Tanh
from neurogrow_plugins.rules.backprop import WEIGHT_DECAY, Backprop

if TYPE_CHECKING:
    from neurogrow_plugins.rules._lbfgs_kernel import Floats, Problem

WORK_BETWEEN_CHECKS = 200_000_000
"""After about this many rows times parameters, the kernel pauses for the clock and for Ctrl-C."""


class Lbfgs(Rule):
    """Quasi-Newton descent on all rows, compiled for one layer of relu and tanh units (Liu and Nocedal 1989).

    It minimises Σ loss + weight_decay·‖w‖²/2, where a weight on ‖x‖² counts as if that input were standardised.
    No iteration raises this sum. Any other network is trained by `backprop` with `optimizer: lbfgs`.
    """

    name = "lbfgs"

    epochs: int = Field(100, ge=1, le=1_000_000, description="The most iterations, each about a pass over the rows.")
    tolerance: float = Field(
        0.002, ge=0, description="It ends once five iterations lower the loss by less than this fraction."
    )
    weight_decay: float | None = Field(
        None, ge=0, description="The pull of weights, but not biases, towards 0. Default: the strategy's, else 0.0001."
    )

    def train(self, network: Network, neurons: Sequence[str], task: Task, rng: Generator) -> None:
        if not _is_shallow(network, neurons, task):
            general = Backprop(optimizer="lbfgs", epochs=self.epochs, weight_decay=self.weight_decay)
            return general.train(network, neurons, task, rng)
        from neurogrow_plugins.rules._lbfgs_kernel import begin, descend

        decay = WEIGHT_DECAY if self.weight_decay is None else self.weight_decay
        shallow = _Shallow(network, task)
        problem = shallow.problem(task, decay)
        state = begin(problem, shallow.parameters(), self.epochs)
        if not np.isfinite(state.losses[0]):
            raise TrainingError("training diverged in epoch 1: the starting weights give a loss that is not finite")
        stride = 1 + WORK_BETWEEN_CHECKS // (len(task) * len(state.parameters))
        try:
            for done in range(0, self.epochs, stride):
                if descend(problem, state, done, min(done + stride, self.epochs), self.tolerance):
                    break
                network.budget.check()
        finally:  # what has been learned is kept when the time runs out
            with network.untimed():
                network.edit(shallow.neurons(state.parameters.astype(float)))
            network.weight_decay = decay
        return None


def _is_shallow(network: Network, trained: Sequence[str], task: Task) -> bool:
    neurons, outputs = network.neurons, network.outputs
    wanted = Softmax() if task.one_of_many else Logistic() if task.has_labels else Linear()
    if neurons.keys() != set(trained) or len(outputs) != task.n_outputs:
        return False
    if any(neuron.centre is not None or neuron.gate is not None for neuron in neurons.values()):
        return False
    last = [neurons.pop(name) for name in outputs]
    return all(
        type(unit.activation) in (Relu, Tanh) and {*neurons, *outputs}.isdisjoint(unit.sources)
        for unit in neurons.values()
    ) and all(
        unit.activation == wanted and unit.group == last[0].group and set(outputs).isdisjoint(unit.sources)
        for unit in last
    )


class _Shallow:
    """The network as the kernel's matrices, on centred columns of no more than unit spread, which descend faster.

    `weights` has a row for each neuron, hidden ones first, and a column for each input, the bias and each hidden unit.
    """

    def __init__(self, network: Network, task: Task) -> None:
        hidden, inputs = network.hidden, [*network.inputs, *network.derived_inputs]
        self.units: Mapping[str, Neuron] = {name: network[name] for name in (*hidden, *network.outputs)}
        self.hidden, self.plain, self.width = len(hidden), network.width(*network.inputs), network.width(*inputs)
        columns = {name: range(span.start, span.stop) for name, span in network.spans(inputs)}
        columns |= {name: range(column, column + 1) for column, name in enumerate(hidden, self.width + 1)}
        self.places: dict[tuple[str, ...], Index] = {
            sources: np.array([column for source in sources for column in columns[source]], dtype=np.intp)
            for sources in {unit.sources for unit in self.units.values()}
        }
        self.weights, self.free = np.zeros((2, len(self.units), self.width + 1 + self.hidden))
        for row, unit in enumerate(self.units.values()):
            self.weights[row, self.places[unit.sources]], self.weights[row, self.width] = unit.weights, unit.bias
            self.free[row, self.places[unit.sources]] = self.free[row, self.width] = 1

        signals, shares = task.signals(network, inputs), task.weights / task.weights.sum()
        self.centre = shares @ signals
        signals -= self.centre
        self.scale = np.sqrt(np.maximum(np.einsum("i,ij,ij->j", shares, signals, signals), 1))
        self.columns = np.ones((len(task), self.width + 1), np.float32)
        np.divide(signals, self.scale, out=self.columns[:, :-1])

    def problem(self, task: Task, decay: float) -> "Problem":
        from neurogrow_plugins.rules._lbfgs_kernel import LOGISTIC, SOFTMAX, SQUARED, Problem

        mean_weight = task.weights.mean()
        pull = np.full_like(self.weights, decay / mean_weight)
        pull[:, : self.plain] /= np.square(self.scale[: self.plain])
        pull[:, self.width] = 0
        return Problem(
            self.columns,
            np.array(task.targets.T, np.float32, order="C"),
            (task.weights / mean_weight).astype(np.float32),
            np.array([type(unit.activation) is Relu for unit in self.units.values()][: self.hidden], dtype=bool),
            SOFTMAX if task.one_of_many else LOGISTIC if task.has_labels else SQUARED,
            self._flat(pull),
            self._flat(self.free),
        )

    def parameters(self) -> "Floats":
        weights = self.weights.copy()
        weights[:, self.width] += weights[:, : self.width] @ self.centre
        weights[:, : self.width] *= self.scale
        return self._flat(weights)

    def neurons(self, parameters: Array) -> dict[str, Neuron]:
        weights, width = np.zeros_like(self.weights), self.width
        split = len(weights) * (width + 1)
        weights[:, : width + 1] = parameters[:split].reshape(len(weights), width + 1)
        weights[self.hidden :, width + 1 :] = parameters[split:].reshape(len(weights) - self.hidden, self.hidden)
        weights[:, :width] /= self.scale
        weights[:, width] -= weights[:, :width] @ self.centre
        return {
            name: replace(unit, weights=row[self.places[unit.sources]], bias=row[width])
            for (name, unit), row in zip(self.units.items(), weights, strict=True)
        }

    def _flat(self, matrix: Array) -> "Floats":
        first, second = matrix[:, : self.width + 1], matrix[self.hidden :, self.width + 1 :]
        with np.errstate(over="ignore"):  # an infinite weight is reported as divergence
            return np.append(first, second).astype(np.float32)
