"""A task: encoded rows with their targets and weights, as strategies and rules see them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from neurogrow.arrays import Array, Index, Mask
from neurogrow.components.activation import first_best
from neurogrow.components.base import TaskKind
from neurogrow.data.distinct import distinct_rows
from neurogrow.encoding.losses import TargetLoss
from neurogrow.errors import TrainingError
from neurogrow.executor.activity import ActivationCache
from neurogrow.executor.field import field_of
from neurogrow.network.network import Network
from neurogrow.parallel import map_on_threads

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True, eq=False)
class Task:
    """Encoded rows with their targets and weights, as strategies and rules see them.

    Two classes have one 0/1 target column, more classes one each, and several Boolean targets one each.
    Regression targets are standardised or, under a deviance, have a mean of 1. Clustering has no target columns.
    The inputs of a table that has over four million are in single precision, if the rule is smooth and the fit not
    exact.
    """

    kind: TaskKind
    """One of "classification", "multilabel", "regression" and "clustering"."""
    inputs: Array
    """The encoded rows, (rows, features)."""
    targets: Array
    """What the outputs should be, (rows, outputs)."""
    weights: Array
    """How much each row counts."""
    exact: bool = False
    """Whether the user wants no training row wrong."""
    seen: bool = False
    """Whether the starting network has been trained on these rows, so that none can judge it."""
    resumed: bool = False
    """Whether the starting network is a saved model's."""
    jobs: int = 1
    """How many threads `map` may use."""
    layout: tuple[tuple[int, int], ...] = ()
    """The inputs in runs, each as its width and the number of entries that it indexes: 0 for a single number.
    It is empty if all are numbers, as they are unless the strategy `embeds`."""
    loss: TargetLoss | None = None
    """For regression: what is minimised, if not the squared error. Call it with predictions and targets."""
    monotone: Mapping[int, int] = field(default_factory=dict)
    """By an input's place: 1 if no output may ever fall as it rises, and −1 if none may rise."""
    exposure: int | None = None
    """The place of the input that is the logarithm of the exposure. The outputs alone must read it, at weight 1."""
    written: frozenset[str] | None = None
    """If the network is hand-written and does not grow: its neurons whose weights were given, be they 0."""
    trace: Callable[..., None] | None = None
    """None unless someone listens. Then `trace("master", errors=3)` tells of an event, with any facts."""
    row_numbers: Index = field(default_factory=lambda: np.empty(0, np.intp))
    """If there is a `trace`: each row's number in the table, from 1. Merged rows have the first one's."""
    activity: ActivationCache = field(default=ActivationCache(np.empty((0, 0))), repr=False)
    """The cache of the neurons' outputs. A task made from another shares it, unless its `inputs` are other ones."""

    def __post_init__(self) -> None:
        if self.activity.inputs is not self.inputs:
            object.__setattr__(self, "activity", ActivationCache(self.inputs))

    def __len__(self) -> int:
        return len(self.inputs)

    @property
    def n_outputs(self) -> int:
        """How many outputs the network needs."""
        return int(self.targets.shape[1])

    @property
    def has_labels(self) -> bool:
        """Whether the targets are classes or Boolean, and not values."""
        return self.kind in ("classification", "multilabel")

    @property
    def one_of_many(self) -> bool:
        """Whether the outputs are classes that exclude one another."""
        return self.kind == "classification" and self.n_outputs > 1

    @property
    def by_hand(self) -> bool:
        """Whether training is to go as on paper. The rows are then as the table has them."""
        return self.written is not None

    @property
    def on(self) -> Mask:
        """For two classes: the rows on which the output should fire."""
        return self.targets[:, 0] > 0.5

    @cached_property
    def classes(self) -> Index:
        """Each row's class number; for several Boolean targets, a number for their combination."""
        if self.one_of_many:
            return np.asarray(self.targets.argmax(axis=1))
        return self.on.astype(np.intp) if self.n_outputs == 1 else distinct_rows(self.targets)[1]

    @cached_property
    def two_valued(self) -> bool:
        """Whether no input takes more than two values, so that a plane can cut off any one row."""
        inputs = self.inputs
        return bool(((inputs == inputs.min(axis=0)) | (inputs == inputs.max(axis=0))).all())

    @property
    def output_activation(self) -> str:
        """The name of the smooth activation that suits its outputs."""
        if self.has_labels:
            return "softmax" if self.one_of_many else "logistic"
        return self.loss.output_activation if self.loss else "linear"

    def balanced_weights(self) -> Array:
        """The weights under which every class weighs the same."""
        return np.asarray(self.weights / np.bincount(self.classes, self.weights)[self.classes])

    # Related tasks

    def with_targets(self, targets: ArrayLike) -> Task:
        """The same rows with other targets. One Boolean vector makes a two-class task."""
        given = np.asarray(targets)
        kind = "classification" if given.dtype == bool and given.ndim == 1 else self.kind
        columns = given.reshape(len(self), -1).astype(float)
        return replace(self, kind=kind, targets=columns)

    def with_weights(self, weights: ArrayLike) -> Task:
        """The same rows with other weights. A rule does not learn the rows of weight 0."""
        return replace(self, weights=np.asarray(weights, dtype=float))

    def subset(self, rows: Index | Mask | slice) -> Task:
        """Some of the rows, with a cache of their own."""
        return replace(
            self,
            inputs=self.inputs[rows],
            targets=self.targets[rows],
            weights=self.weights[rows],
            row_numbers=self.row_numbers[rows] if self.trace else self.row_numbers,
        )

    def thinned(self, most: int) -> Task:
        """Evenly spaced rows, at most this many and none of weight 0. A shorter task is itself."""
        if len(self) <= most:
            return self
        task = self._weighted()
        return task.subset(slice(None, None, -(-len(task) // most)))

    def merged(self) -> Task:
        """Identical rows merged into weights, in an order that does not depend on the table's."""
        task = self._weighted()
        first, number = distinct_rows(task.inputs, task.targets)
        return task.subset(first).with_weights(np.bincount(number, task.weights))

    def consistent(self) -> Task:
        """Rows with equal inputs reduced to one, with the label that has most weight among them."""
        first, number = distinct_rows(self.inputs)
        if len(first) == len(self):
            return self
        order = np.lexsort((-self.weights, number))
        return self.subset(order[np.unique(number[order], return_index=True)[1]])

    def _weighted(self) -> Task:
        return self if self.weights.all() else self.subset(self.weights > 0)

    # A network on these rows

    def signals(self, network: Network, names: Sequence[str]) -> Array:
        """The outputs of these inputs and neurons side by side, (rows, their width)."""
        return np.hstack([self.inputs[:, :0], *self.activity.values(network, names, self.jobs)])

    def augmented(self, network: Network, names: Sequence[str]) -> Array:
        """`signals` after a first column of ones, C-ordered, as `ThresholdRule.fit` takes them."""
        result = np.empty((len(self), 1 + network.width(*names)))
        values = self.activity.values(network, names, self.jobs)
        return np.concatenate([np.ones((len(self), 1)), *values], axis=1, out=result)

    def field(self, network: Network, name: str) -> Array:
        """One neuron's field on each row."""
        return field_of(network[name], self.signals(network, network[name].sources))

    def fires(self, network: Network, name: str) -> Mask:
        """The rows on which one neuron says yes."""
        return self.signals(network, [name])[:, 0] >= sum(network[name].activation.levels) / 2

    def outputs(self, network: Network) -> Array:
        """The network's outputs on the scale of `targets`."""
        if self.kind != "clustering" and len(network.outputs) != self.n_outputs:
            raise TrainingError(f"the task needs {self.n_outputs} outputs, but the network has {len(network.outputs)}")
        values = self.signals(network, network.outputs)
        return network.from_levels(values) if self.has_labels else values

    def wrong(self, network: Network) -> Mask:
        """The rows that the network misclassifies."""
        outputs = self.outputs(network)
        if self.one_of_many:
            return np.asarray(first_best(outputs) != self.classes)
        return np.asarray(((outputs >= 0.5) != (self.targets > 0.5)).any(axis=1))

    def squared_error(self, network: Network) -> float:
        """The weighted mean over rows of the summed squared errors; for classes, the Brier score."""
        return float(np.average(np.square(self.outputs(network) - self.targets).sum(axis=1), weights=self.weights))

    def mean_loss(self, network: Network) -> float:
        """The same mean of the task's own `loss`, if it has one."""
        return self.loss_of(self.outputs(network))

    def loss_of(self, outputs: Array) -> float:
        """The `mean_loss` of these outputs."""
        losses = self.loss(outputs, self.targets)[0] if self.loss else np.square(outputs - self.targets)
        return float(np.average(losses.sum(axis=1), weights=self.weights))

    def best_constant(self) -> Array:
        """The outputs with the least loss among those that ignore the inputs: base rates, a mean or a quantile."""
        if self.loss:
            return self.loss.best_constant(self.targets, self.weights)
        return np.asarray(np.average(self.targets, axis=0, weights=self.weights))

    def error(self, network: Network) -> float:
        """The share of the weight that is misclassified or, for regression, the mean squared error."""
        if self.has_labels:
            return float(np.average(self.wrong(network), weights=self.weights))
        return self.squared_error(network) / self.n_outputs if self.n_outputs else 0.0

    def map(self, work: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """Do independent work on up to `jobs` threads. Give each item its own generator (`rng.spawn`)."""
        return map_on_threads(work, items, self.jobs)
