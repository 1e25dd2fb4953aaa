"""Backpropagation (Rumelhart, Hinton and Williams 1986) on any differentiable DAG."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Literal, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator

from neurogrow import (
    Array,
    Budget,
    BudgetReached,
    Differentiable,
    Index,
    Network,
    Rule,
    Task,
    adam,
    lbfgs,
    quickprop,
    sgd,
)
from neurogrow_plugins.rules._backprop_loss import Loss

RATES = {"sgd": 0.1, "adam": 0.01, "quickprop": 0.35}
EPOCHS, LEAST_STEPS, BATCH_SIZE, WEIGHT_DECAY = 200, 5000, 32, 0.0001
SINGLE_PRECISION = 500_000
"""From this many rows times parameters on, full passes run in single precision, about twice as fast."""


class Backprop(Rule):
    """Descend the gradient of the loss through every differentiable neuron (Rumelhart et al. 1986).

    It minimises Σ loss + weight_decay·‖w‖²/2 over the rows, divided by their number, and at best finds
    a local minimum. If it is interrupted or runs out of time, the network keeps what it has learned.
    """

    name = "backprop"
    interruptible = True

    optimizer: Literal["sgd", "adam", "lbfgs", "quickprop"] = Field(
        "adam", description="How the gradient becomes a step. lbfgs and quickprop take all rows at once."
    )
    epochs: int | None = Field(
        None,
        ge=1,
        description="Passes over the rows; for lbfgs, iterations. "
        "Default: 200, or for sgd and adam enough for 5,000 steps if that is more.",
    )
    learning_rate: float | None = Field(
        None, gt=0, description="Default: 0.1 for sgd, 0.01 for adam, 0.35 for quickprop."
    )
    falling: bool | None = Field(
        None,
        description="For sgd and adam: whether the rate falls linearly towards 0 over the epochs. "
        "Default: only if no learning_rate is given.",
    )
    batch_size: int | Literal["full"] | None = Field(
        None, description="For sgd and adam, the rows to a step: 1 is per pattern, `full` is all. Default: 32."
    )
    momentum: float = Field(0.0, ge=0, lt=1, description="For sgd: the share of each step kept in the next.")
    weight_decay: float | None = Field(
        None, ge=0, description="The pull of weights, but not biases, towards 0. Default: the strategy's, else 0.0001."
    )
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
        if self._takes_all_rows and (isinstance(self.batch_size, int) or self.falling):
            option = "falling" if self.falling else "batch_size"
            raise ValueError(f"{option} is for `optimizer: sgd` or `adam`; {self.optimizer} takes all rows at once")
        if self.optimizer == "lbfgs" and self.learning_rate:
            raise ValueError("lbfgs finds its own step: drop learning_rate, or choose another optimizer")
        return self

    @property
    def _takes_all_rows(self) -> bool:
        return self.optimizer in ("lbfgs", "quickprop")

    def train(self, network: Network, neurons: Sequence[str], task: Task, rng: Generator) -> None:
        function = Differentiable(network, neurons, skip_frozen=True)
        if not function.free.size:
            return
        decay = WEIGHT_DECAY if self.weight_decay is None else self.weight_decay
        loss = Loss.of(network, function, task, self.loss, decay)
        network.weight_decay = decay
        try:
            if self._takes_all_rows:
                found = self._on_all_rows(loss, network.budget)
            else:
                found = self._on_batches(loss, network.budget, rng)
        except (BudgetReached, KeyboardInterrupt):
            if np.isfinite(function.store).all():
                function.write(function.parameters)
            raise
        function.write(found)

    def _on_all_rows(self, loss: Loss, budget: Budget) -> Array:
        function = loss.function
        start = best = function.parameters
        lowest = np.inf
        loss = loss.by_column(np.float32 if len(loss.inputs) * len(start) >= SINGLE_PRECISION else np.float64)

        def objective(parameters: Array) -> tuple[float, Array]:
            nonlocal best, lowest
            value, gradient = loss(parameters)
            if value < lowest:
                best, lowest = parameters.copy(), value
            budget.check()
            return value, gradient

        try:
            if self.optimizer == "lbfgs":
                return lbfgs(objective, start, self.epochs or EPOCHS)
            return quickprop(objective, start, self.epochs or EPOCHS, self.learning_rate or RATES["quickprop"])
        finally:
            function.store[function.free] = best  # the last point tried may be a failed leap

    def _on_batches(self, loss: Loss, budget: Budget, rng: Generator) -> Array:
        from neurogrow_plugins.rules import _backprop_kernel as compiled

        rows = len(loss.inputs)
        size = rows if self.batch_size == "full" else min(self.batch_size or BATCH_SIZE, rows)
        firsts = range(0, rows, size)
        epochs = self.epochs or max(EPOCHS, -(-LEAST_STEPS // len(firsts)))
        falling = self.learning_rate is None if self.falling is None else self.falling
        rate = self.learning_rate or RATES[self.optimizer]
        rates = (rate * (1 - falling * done / epochs) for done in range(epochs))

        def orders() -> Iterator[Index]:
            for _ in range(epochs):
                yield rng.permutation(rows)
                budget.check()

        if compiled.covers(loss):
            return compiled.descend(loss, orders(), size, rates, self.momentum if self.optimizer == "sgd" else None)
        batches = ([partial(loss, rows=order[first : first + size]) for first in firsts] for order in orders())
        start = loss.function.parameters
        return sgd(batches, start, rates, self.momentum) if self.optimizer == "sgd" else adam(batches, start, rates)
