"""Backpropagation (Rumelhart, Hinton and Williams 1986) on any differentiable DAG."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator

from neurogrow import Network, Objective, SmoothRule, Task, adam, lbfgs, quickprop, sgd
from neurogrow.toolkit import Array, Watch

RATES = {"sgd": 0.1, "adam": 0.01, "quickprop": 0.35}
EPOCHS, MIN_STEPS, BATCH_SIZE = 200, 5000, 32
PAPER_ROWS = 16
"""An exercise of up to this many rows runs in double precision, so that it agrees with a calculator's digits."""


class Backprop(SmoothRule):
    """Descend the gradient of the loss through every differentiable neuron (Rumelhart et al. 1986).

    It minimises Σ loss + weight_decay·‖w‖²/2 over the rows, divided by their number, and at best finds
    a local minimum. If it is interrupted or runs out of time, the network keeps what it has learned.
    """

    name = "backprop"
    synonyms = ("backpropagation", "back-propagation", "bp", "gradient-descent", "sgd", "adam", "quickprop")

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
    loss: Literal["squared", "cross-entropy"] | None = Field(
        None,
        description="Default: cross-entropy where the outputs are probabilities of labels, else squared.",
    )
    shuffle: bool | None = Field(
        None,
        description="For sgd and adam: whether each epoch takes the rows in a new random order. "
        "Default: yes, but not on a hand-written network.",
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

    def on_paper(self) -> Self:
        decay = (self.weight_decay or 0.0) if self.optimizer == "sgd" else self.weight_decay
        return self.model_copy(update={"shuffle": bool(self.shuffle), "weight_decay": decay})

    def objective(self, network: Network, neurons: Sequence[str], task: Task) -> Objective:
        standardised = self.optimizer == "lbfgs"
        precise = task.by_hand and self.optimizer == "sgd" and len(task) <= PAPER_ROWS
        return Objective(
            network,
            neurons,
            task,
            weight_decay=self.decay,
            loss=self.loss,
            standardised=standardised,
            compiled=not precise,
        )

    def minimise(self, objective: Objective, watch: Watch, rng: Generator) -> Array:
        start, rows = objective.start, len(objective)
        if self.optimizer == "lbfgs":
            return lbfgs(objective, start, self.epochs or EPOCHS, watch=watch)
        rate = self.learning_rate or RATES[self.optimizer]
        if self.optimizer == "quickprop":
            return quickprop(objective, start, self.epochs or EPOCHS, rate, watch=watch)

        size = rows if self.batch_size == "full" else min(self.batch_size or BATCH_SIZE, rows)
        steps_per_epoch = -(-rows // size)
        count = self.epochs or max(EPOCHS, -(-MIN_STEPS // steps_per_epoch))
        falling = self.learning_rate is None if self.falling is None else self.falling
        rates = (rate * (1 - done / count if falling else 1) for done in range(count))
        order = np.arange if self.shuffle is False else rng.permutation
        epochs = (objective.batches(order(rows), size) for _ in range(count))
        if self.optimizer == "sgd":
            return sgd(epochs, start, rates, self.momentum, watch)
        return adam(epochs, start, rates, watch)
