"""Splitting steepest descent (Liu, Wu and Wang 2019)."""

import numpy as np
from numpy.random import Generator
from pydantic import Field

from neurogrow import Network, Rule, Steps, Strategy, Task, TrainingError
from neurogrow.toolkit import Array, Stopping, add_outputs, loss_gradient

DIFFERENCE = 1e-4
"""The step of the central difference that gives σ″."""


class Splitting(Strategy):
    """Train one hidden layer, and split the unit whose two halves lower the loss most (Liu, Wu and Wang 2019).

    At a minimum, halves at θ ± εv change the loss by ε²·vᵀSv/2 to second order, where S is the splitting matrix.
    """

    name = "splitting"
    tasks = frozenset({"classification", "multilabel", "regression"})
    two_class = False
    units = "smooth"
    default_rule = {"name": "lbfgs", "epochs": 200, "tolerance": 1e-4}
    max_neurons = 40
    roles = {"hidden": "a first unit, or one half of a unit that was split"}

    activation: str = Field("tanh", description="The hidden units' activation. It needs a second derivative.")
    first_units: int = Field(4, ge=1, le=10_000, description="How many hidden units it starts with, at most.")
    distance: float = Field(1.0, gt=0, description="ε: how far each half moves from the unit that is split.")

    def grow(self, network: Network, task: Task, rule: Rule, rng: Generator) -> Steps:
        inputs = task.augmented(network, network.inputs)
        count = np.clip(network.budget.max_neurons - task.n_outputs, 1, self.first_units)
        drawn = rng.normal(0, inputs.shape[1] ** -0.5, (count, inputs.shape[1]))
        layer = network.add_layer(self.activation, network.inputs, drawn[:, 1:], drawn[:, 0], role="hidden")
        add_outputs(network, task, layer)
        while True:
            rule.train(network, list(network.neurons), task, rng)
            yield None
            slopes = dict(zip(network.hidden, loss_gradient(network, task, network.hidden).T, strict=True))
            spectra = {name: np.linalg.eigh(splitting_matrix(network, name, inputs, slopes[name])) for name in slopes}
            least = {name: spectrum.eigenvalues[0] for name, spectrum in spectra.items()}
            unit = min(least, key=least.__getitem__)
            if least[unit] >= 0:
                return "no splitting matrix has a negative eigenvalue"
            direction = spectra[unit].eigenvectors[:, 0]
            twin = split(network, unit, self.distance * direction)
            if task.trace:
                task.trace("split", neuron=unit, twin=twin, least_eigenvalues=least, direction=direction)

    def check(self, network: Network, task: Task, rule: Rule) -> None:
        kind = network.activation(self.activation)
        shape = kind.known_shape
        if kind.joint or not kind.differentiable or (shape and shape.name in ("linear", "relu")):
            raise TrainingError(f"strategy.activation: splitting needs a second derivative, and {kind.name} has none")
        rule.check(network, add_outputs(network, task, network.inputs), task)

    def stopping(self) -> Stopping:
        return Stopping(min_gain=0.02)


def splitting_matrix(network: Network, name: str, inputs: Array, slopes: Array) -> Array:
    """Σ over the rows of (∂loss/∂output)·σ″(θ·x)·xxᵀ, where x has a leading 1."""
    unit = network[name]
    fields = (inputs @ np.append(unit.bias, unit.weights))[:, None] + [-DIFFERENCE, DIFFERENCE]
    below, above = unit.activation.derivative(fields, unit.activation.value(fields)).T
    return np.asarray(inputs.T @ (inputs * (slopes * (above - below) / (2 * DIFFERENCE))[:, None]))


def split(network: Network, name: str, offset: Array) -> str:
    """Move the unit by `offset` and a new twin the other way. Each has half of the outgoing weights."""
    unit = network[name]
    weights, bias = unit.weights - offset[1:], unit.bias - offset[0]
    twin = network.add_neuron(unit.activation, unit.sources, weights=weights, bias=bias, role=unit.role)
    network.set_weights(name, unit.weights + offset[1:], unit.bias + offset[0])
    for output in network.outputs:
        half = network.graph.edges[name, output]["weight"] / 2
        network.set_weight(name, output, half)
        network.connect(twin, output, half)
    return twin
