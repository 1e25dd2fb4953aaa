"""Rules: how the weights of given neurons are learned."""

from __future__ import annotations

import time
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Literal, Self, TypeAlias

import numpy as np
from numpy.random import Generator
from pydantic import PrivateAttr

from neurogrow.arrays import Array
from neurogrow.components.base import Component
from neurogrow.components.hooks import Epoch, Monitor, Presentation
from neurogrow.errors import TrainingError

if TYPE_CHECKING:
    from neurogrow.data.task import Task
    from neurogrow.network.network import Network
    from neurogrow.network.neuron import Neuron

Units: TypeAlias = Literal["threshold", "smooth"]

ROUNDING = 1e-13
"""A sum may be off by this share of its largest input times its weights' total size."""


class Rule(Component):
    """A way to learn the weights of given neurons."""

    kind = "rule"

    units: ClassVar[Units] = "smooth"
    """The kind of neuron that it can train."""
    _monitor: Monitor = PrivateAttr(Monitor())

    @abstractmethod
    def train(self, network: Network, neurons: Sequence[str], task: Task, rng: Generator) -> None:
        """Change the weights of `neurons`, starting from those they have, to serve the task."""

    def check(self, network: Network, neurons: Sequence[str], task: Task) -> None:
        """Raise what `train` would raise before its first epoch. A strategy's `check` calls this."""

    def with_decays(self, decays: Sequence[float]) -> list[Self]:
        """This rule under each weight decay. It is just itself if it has none, or if the user has set it."""
        return [self]

    def on_paper(self) -> Self:
        """This rule as a student applies it to a hand-written network, where that differs from its use on tables."""
        return self

    @property
    def monitor(self) -> Monitor:
        """Whom it reports to. A strategy that trains by a second rule of its own passes this on."""
        return self._monitor

    def monitored(self, monitor: Monitor) -> Self:
        """A copy that reports to `monitor`."""
        copy = self.model_copy()
        copy._monitor = monitor
        return copy

    def time_is_up(self) -> bool:
        """Ask this between epochs, and if so end with what has been learned. A `watch` asks it for you."""
        deadline = self._monitor.deadline
        return deadline is not None and time.monotonic() > deadline


class NoRule(Rule):
    """What a strategy is handed when it declares that it sets every weight itself."""

    name = "none"

    def train(self, network: Network, neurons: Sequence[str], task: Task, rng: Generator) -> None:
        raise TrainingError("this strategy declares `units = None`, so it has no rule to train with")


class ThresholdRule(Rule):
    """A rule for one threshold unit at a time. Implement `fit`; `train` does the rest."""

    units = "threshold"
    _unit: tuple[str, Neuron] | None = PrivateAttr(None)

    @abstractmethod
    def fit(self, inputs: Array, targets: Array, row_weights: Array, start: Array, rng: Generator) -> Array:
        """Find weights w for which `inputs @ w >= 0` on the rows whose target is +1, and only there.

        `inputs` is (rows, 1 + fan-in), C-ordered, with a first column of ones, so w[0] is the bias.
        `targets` are ±1 and `row_weights` positive. `start` is all zeros if there is no better one.
        Tell `self.watch(...)` of each epoch.
        """

    def watch(self, inputs: Array, targets: Array, row_weights: Array) -> UnitWatch:
        """What a `fit` on these rows calls after each epoch."""
        return UnitWatch(self, self._monitor, self._unit, inputs, targets, row_weights)

    def preset(self, name: Literal["fast", "soft-margin"]) -> Self:
        """This rule with its options set for speed or for a wide margin; itself if it has no such setting.

        A strategy asks for "fast" to try a unit out. "soft-margin" gives up training rows, as noisy tables need.
        """
        return self

    def train(self, network: Network, neurons: Sequence[str], task: Task, rng: Generator) -> None:
        """Train the i-th neuron on the i-th target column. Rows of weight 0 are not learned."""
        if len(neurons) != task.n_outputs:
            raise TrainingError(
                f"rule {self.name!r} needs one target for each unit that it trains, "
                f"but got {len(neurons)} units and {task.n_outputs} targets"
            )
        monitor = self._monitor
        if monitor.max_error:  # a row is wrong if any unit is
            monitor = replace(monitor, max_error=monitor.max_error / len(neurons))
        rows = slice(None) if task.weights.all() else task.weights > 0
        for name, targets in zip(neurons, task.targets.T, strict=True):
            neuron, rule = network[name], self.monitored(monitor)
            rule._unit = name, neuron
            inputs = task.augmented(network, neuron.sources)
            start = np.append(neuron.bias, neuron.weights)
            found = rule.fit(inputs[rows], 2 * targets[rows] - 1, task.weights[rows], start, rng)
            settled = clear_ties(inputs, found) if task.by_hand else settle_threshold(inputs, found)
            network.set_weights(name, settled[1:], settled[0])


@dataclass(frozen=True)
class UnitWatch:
    """Reports the training of one threshold unit. It does no arithmetic unless someone listens."""

    rule: Rule
    monitor: Monitor
    unit: tuple[str, Neuron] | None
    inputs: Array
    targets: Array
    row_weights: Array

    def __call__(self, epoch: float, weights: Array, error: float | None = None) -> bool:
        """Report the weights after an epoch, and learn whether to stop.

        Give `error` if the epoch has counted its mistakes anyway. `max_error` is still held to a fresh count.
        """
        if self.monitor.listens:
            counted = error if self.monitor.max_error is None else None
            report = Epoch(
                epoch,
                lambda: self._error(weights) if counted is None else counted,
                lambda: self._neurons(weights),
                self.unit[0] if self.unit else None,
            )
            if self.monitor.report(report):
                return True
        return self.monitor.deadline is not None and self.rule.time_is_up()

    @property
    def listens(self) -> bool:
        """Whether every epoch is of interest. If not, a rule with very short ones may report less often."""
        return self.monitor.listens or self.traces

    @property
    def traces(self) -> bool:
        """Whether each row is to be reported, by `shown`."""
        return self.monitor.on_row is not None and self.unit is not None

    def shown(self, epoch: int, row: int, before: Array, after: Array, pocket: Array | None = None) -> None:
        """Report one row, the weights that met it and those that it left, and any that went into the pocket."""
        assert self.monitor.on_row is not None and self.unit is not None
        name, neuron = self.unit
        field = float(self.inputs[row] @ before)
        if abs(field) <= ROUNDING * np.abs(self.inputs[row] * before).sum():
            field = 0.0
        output = neuron.activation.levels[field >= 0]
        pocketed = {} if pocket is None else {name: pocket.copy()}
        weights = {name: before.copy()}, {name: after.copy()}
        self.monitor.on_row(Presentation(epoch, row, {name: field}, {name: output}, *weights, pocket=pocketed))

    @cached_property
    def _reach(self) -> float:
        return float(max(self.inputs.max(), -self.inputs.min()))

    def _error(self, weights: Array) -> float:
        fires = self.inputs @ weights >= -ROUNDING * self._reach * np.abs(weights).sum()
        return float(np.average(fires != (self.targets > 0), weights=self.row_weights))

    def _neurons(self, weights: Array) -> dict[str, Neuron]:
        return {self.unit[0]: replace(self.unit[1], weights=weights[1:], bias=weights[0])} if self.unit else {}


def rounding_of(inputs: Array, weights: Array) -> float:
    """How far rounding may have moved any of the sums `inputs @ weights`."""
    return float(ROUNDING * max(inputs.max(), -inputs.min()) * np.abs(weights).sum())


def clear_ties(inputs: Array, weights: Array) -> Array:
    """Raise the bias, `weights[0]`, just enough that a sum which is 0 on paper fires in any order of adding.

    Sums of small binary fractions, such as whole numbers and halves, are exact, and need no change.
    """
    rounding = rounding_of(inputs, weights)
    terms = inputs[np.abs(inputs @ weights) <= rounding] * weights * 2**16
    if (terms == np.round(terms)).all() and np.abs(terms).sum() < 2**52:
        return weights
    return np.append(weights[0] + 2 * rounding, weights[1:])


def settle_threshold(inputs: Array, weights: Array) -> Array:
    """Move the bias, `weights[0]`, to the middle of the gap between the rows that fire and the rest.

    No row is left where the order of a sum could flip it. Only a row within rounding of the threshold,
    or of another such row, can change sides: it then fires. `inputs` has a first column of ones.
    """
    fields = inputs @ weights
    rounding = rounding_of(inputs, weights)
    fires = fields >= -rounding
    if fires.any() and fields[fires].min() - fields[~fires].max(initial=-np.inf) <= rounding:
        below = np.sort(fields[fields <= fields[fires].min()])
        fires = fields >= below[np.diff(below, prepend=-np.inf) > rounding][-1]
    margin = max(np.abs(fields).mean(), rounding) or 1.0
    lowest_on = fields[fires].min() if fires.any() else fields.max() + 2 * margin
    highest_off = fields[~fires].max() if not fires.all() else fields.min() - 2 * margin
    return np.append(weights[0] - (lowest_on + highest_off) / 2, weights[1:])
