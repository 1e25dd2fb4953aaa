"""Backpropagation (Rumelhart, Hinton and Williams 1986) on any differentiable DAG."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator

from neurogrow import (
    Activation,
    Array,
    Differentiable,
    Index,
    Network,
    Objective,
    Rule,
    Task,
    TrainingError,
    adam,
    lbfgs,
    sgd,
)


class Backprop(Rule):
    """Descend the gradient of the loss through every differentiable neuron (Rumelhart et al. 1986).

    It minimises Σ loss + weight_decay·‖w‖²/2 over the rows, divided by their number.
    """

    name = "backprop"

    optimizer: Literal["sgd", "adam", "lbfgs"] = Field("adam", description="How the gradient becomes a step.")
    epochs: int = Field(200, ge=1, description="Passes over the rows; for lbfgs, iterations.")
    learning_rate: float | None = Field(None, gt=0, description="Default: 0.1 for sgd, 0.01 for adam.")
    batch_size: int | Literal["full"] | None = Field(
        None,
        description="Rows to a step: 1 is per pattern, `full` is all. Default: 32; lbfgs always takes all.",
    )
    momentum: float = Field(0.0, ge=0, lt=1, description="For sgd: the share of each step kept in the next.")
    weight_decay: float = Field(0.0001, ge=0, description="The pull of weights, but not biases, towards 0.")
    loss: Literal["squared", "cross-entropy"] | None = Field(
        None,
        description="Default: cross-entropy where the outputs are probabilities of labels, else squared.",
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if isinstance(self.batch_size, int) and self.batch_size < 1:
            raise ValueError("batch_size must be at least 1")
        if self.momentum and self.optimizer != "sgd":
            raise ValueError(f"momentum is for `optimizer: sgd`, not {self.optimizer}")
        if self.optimizer == "lbfgs" and (self.learning_rate or isinstance(self.batch_size, int)):
            raise ValueError("lbfgs takes all rows at once and finds its own step: drop batch_size and learning_rate")
        return self

    def train(self, network: Network, neurons: Sequence[str], task: Task, rng: Generator) -> None:
        if not neurons:
            return
        function = Differentiable(network, neurons)
        loss = Loss.of(network, function, task, self.loss, self.weight_decay)
        start = function.parameters
        rate = self.learning_rate or (0.1 if self.optimizer == "sgd" else 0.01)
        size = len(task) if self.batch_size == "full" else min(self.batch_size or 32, len(task))

        def epoch() -> Iterator[Objective]:
            network.budget.check()
            order = rng.permutation(len(task))
            return (partial(loss, rows=order[first : first + size]) for first in range(0, len(task), size))

        epochs = (epoch() for _ in range(self.epochs))
        if self.optimizer == "lbfgs":
            found = lbfgs(loss, start, self.epochs)
        elif self.optimizer == "sgd":
            found = sgd(epochs, start, rate, self.momentum)
        else:
            found = adam(epochs, start, rate)
        function.write(found)
        network.weight_decay = self.weight_decay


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
        first = outputs[0]
        alike = all((n.activation, n.group, n.gate) == (first.activation, first.group, None) for n in outputs)
        whole = first.group is None or sum(n.group == first.group for n in network.neurons.values()) == len(outputs)
        suits = task.has_labels and alike and whole and first.activation.probabilistic
        if kind == "cross-entropy" and not suits:
            raise TrainingError("cross-entropy needs labels, and outputs that are all logistic, tanh or one softmax")
        probability = first.activation if suits and kind != "squared" else None
        targets = task.targets
        if task.has_labels and probability is None:
            low, high = np.array([neuron.activation.levels for neuron in outputs]).T
            targets = low + targets * (high - low)
        pull = function.is_weight * decay / task.weights.sum()
        return cls(function, task.inputs, targets, task.weights / task.weights.mean(), pull, probability)

    def __call__(self, parameters: Array, rows: Index | slice = slice(None)) -> tuple[float, Array]:
        done = self.function.forward(parameters, self.inputs[rows])
        outputs = self.function.plan.outputs
        if self.probability is None:
            slopes = done.values[:, outputs] - self.targets[rows]
            losses = 0.5 * np.square(slopes).sum(axis=1)
        else:
            losses, slopes = self.probability.cross_entropy(done.fields[:, outputs], self.targets[rows])
        shares = self.weights[rows] / len(losses)
        gradient = self.function.backward(done, slopes * shares[:, None], by_field=self.probability is not None)
        pull = self.decay * parameters
        return float(losses @ shares + 0.5 * pull @ parameters), gradient + pull
