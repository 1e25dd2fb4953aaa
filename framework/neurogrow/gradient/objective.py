"""The objective that every smooth rule minimises, on all rows or in batches."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.random import Generator

from neurogrow.arrays import Array, Index, Single
from neurogrow.components.activation import Activation, Shape
from neurogrow.data.task import Task
from neurogrow.encoding.losses import Deviance
from neurogrow.errors import TrainingError
from neurogrow.executor.backward import Differentiable, DrawMask
from neurogrow.executor.compiler import compile_plan
from neurogrow.executor.forward import Pass, run
from neurogrow.gradient.hats import Hats
from neurogrow.network.network import Network
from neurogrow.parallel import cached_in_parallel

LossName: TypeAlias = Literal["squared", "cross-entropy"]

NO_MASK = np.empty(0, np.float32)
BLOCK_VALUES = 1 << 17
"""In NumPy, rows go through in blocks of about this many slot values, so that memory does not grow with the table."""
LONG = 60_000
"""More rows than this are worked on in parts of at most this many, which several cores can share."""


class Objective:
    """(Σ loss + weight_decay·‖w‖²/2) / n over the task's n weighted rows, as a function of the parameters of `neurons`.

    Call it with a parameter vector, such as `start`, for the value and the gradient; `write` puts one in the network.
    The loss is by default the cross-entropy where the outputs are probabilities of labels, else the task's own, else
    half the squared error. The decay spares biases and distance units, and counts a weight on ‖x‖² as if that input
    were standardised.

    A curve's parameters are its ends and its `hats`, so that a penalty keeps it straight where the rows say nothing.
    `decay` and `sparsity` hold each parameter's penalties, and may be changed in
    place. `dropout` is the share of the hidden units' outputs that is lost at random in `batches`.

    With `standardised`, the parameters are those that the network would have on centred inputs of no more than unit
    spread. The function is the same, and a quasi-Newton method descends it faster. It runs compiled, in single
    precision, where it can. `compiled=False` keeps to NumPy and double precision.
    """

    def __init__(
        self,
        network: Network,
        neurons: Sequence[str],
        task: Task,
        *,
        weight_decay: float = 0.0,
        loss: LossName | None = None,
        dropout: float = 0.0,
        standardised: bool = False,
        compiled: bool = True,
    ) -> None:
        self.network, self.task, self.weight_decay = network, task, weight_decay
        self.function = function = Differentiable(network, neurons, skip_frozen=True)
        self.probability = _probability(network, task, loss)
        """The outputs' activation, if the loss is its cross-entropy."""
        self.targets = task.targets if self.probability or not task.has_labels else network.to_levels(task.targets)
        self._mean_weight, self._is_part = task.weights.mean(), False

        self._centre, self._scale = np.zeros(function.plan.n_inputs), np.ones(function.plan.n_inputs)
        self._standardised, sample = standardised, task.thinned(LONG)
        if standardised:
            self._standardise(sample)
        penalty_scale = np.square(self._derived_spreads(sample) / self._scale)
        self.decay = (function.is_weight | function.is_height) * function.by_source(penalty_scale, 1.0)[function.free]
        """For each parameter p, the penalty is decay·p²/2 + sparsity·|p|."""
        self.decay *= weight_decay / task.weights.sum()
        self.sparsity = np.zeros_like(self.decay)
        knots = {name: network[name].knots for name in function.curves}
        self.hats = Hats((function.curves[name].start, own) for name, own in knots.items() if own is not None)
        self.start = self.hats.from_heights(function.parameters)
        self._compile, self._dropout, self._mask = compiled, dropout, NO_MASK
        self._draw_mask: DrawMask | None = None

    def __len__(self) -> int:
        return len(self.task)

    def __call__(self, parameters: Array, rows: Index | None = None) -> tuple[float, Array]:
        """The value and the gradient on all rows, or an estimate of them from some."""
        if self.program is None:
            return self._in_numpy(parameters, slice(None) if rows is None else rows)
        if rows is None and len(self) > LONG:
            return self._in_parts(parameters)
        data, rows = (self._by_column, self._all_rows) if rows is None else (self._by_row, self._all_rows[rows])
        if len(parameters) != len(self.start):
            raise TrainingError(f"the objective takes {len(self.start)} parameters, not {len(parameters)}")
        gradient = np.empty(len(parameters))
        return self._descend(self.program, data, NO_MASK, rows, len(rows), parameters, gradient, 0.0), gradient

    def penalty(self, parameters: Array) -> float:
        """The part of the value that `decay` and `sparsity` add."""
        return float(0.5 * self.decay @ np.square(parameters) + self.sparsity @ np.abs(parameters))

    def losses(self, done: Pass, targets: Array) -> tuple[Array, Array]:
        """Each row's loss after a forward pass, and its slopes by the outputs or, for a cross-entropy, their fields."""
        outputs = self.function.plan.outputs
        if self.probability:
            return self.probability.cross_entropy(done.fields[:, outputs], targets)
        if self.task.loss:
            losses, slopes = self.task.loss(done.values[:, outputs], targets)
            return losses.sum(axis=1), slopes
        errors = done.values[:, outputs] - targets
        return 0.5 * np.square(errors).sum(axis=1), errors

    def part(self, rows: slice) -> Self:
        """An estimate of this objective from some rows. It shares the penalties, and may run on another thread."""
        part = copy(self)
        for name, member in vars(Objective).items():
            if isinstance(member, cached_property):  # the part works these out from its own rows
                vars(part).pop(name, None)
        part.task, part.targets, part._is_part = self.task.subset(rows), self.targets[rows], True
        return part

    def batches(self, order: Index, size: int, rng: Generator | None = None) -> "Batches":
        """One epoch for `sgd` or `adam`: the rows in this order, `size` at a time. Dropout needs the generator."""
        if self._dropout and self._mask is NO_MASK:
            if rng is None:
                raise TrainingError("dropout needs a generator")
            from neurogrow.gradient.program import dropout_mask

            self._mask = dropout_mask(self.function, self._dropout, rng)
            if self.program is None:
                self._draw_mask = lambda shape: rng.choice(self._mask, shape)
        return Batches(self, self._all_rows[order], size, self._mask)

    def write(self, parameters: Array) -> None:
        """Put the parameters into the network."""
        function = self.function
        standardised = function.store.copy()
        function.store[function.free] = self.hats.to_heights(parameters)
        if self._standardised:
            function.rescale_inputs(-self._centre / self._scale, 1 / self._scale)
        function.write(function.parameters)
        function.store[:] = standardised
        self.network.weight_decay = self.weight_decay

    @cached_property
    def inputs(self) -> Array:
        """What the function's plan takes, for each row."""
        return np.asarray(self._plan_inputs(), dtype=float)

    @cached_property
    def row_weights(self) -> Array:
        """The rows' weights, scaled to a mean of 1."""
        return np.asarray(self.task.weights / self._mean_weight)

    @cached_property
    def program(self) -> tuple[Any, ...] | None:
        """What the compiled passes run; None if this objective runs in NumPy."""
        if not self._compile:
            return None
        from neurogrow.gradient import program, steps

        self._descend = partial(steps.descend, steps.NO_UPDATE)
        loss = self.probability or self.task.loss
        return program.compile_program(self.function, loss, self.hats, self.decay, self.sparsity)

    @cached_in_parallel
    def _by_row(self) -> tuple[Any, ...]:
        return self._rows(by_column=False)

    @cached_in_parallel
    def _by_column(self) -> tuple[Any, ...]:
        return self._rows(by_column=True)

    @cached_property
    def _all_rows(self) -> Index:
        return np.arange(len(self))

    @cached_property
    def _parts(self) -> list[Self]:
        count = -(-len(self) // LONG)
        return [self.part(slice(first, None, count)) for first in range(count)]

    def _in_parts(self, parameters: Array) -> tuple[float, Array]:
        values, gradients = zip(*self.task.map(lambda part: part(parameters), self._parts), strict=True)
        sizes = [len(part) for part in self._parts]
        return float(np.average(values, weights=sizes)), np.average(gradients, axis=0, weights=sizes)

    def _rows(self, by_column: bool) -> tuple[Any, ...]:
        from neurogrow.gradient.program import lay_out_rows

        return lay_out_rows(self.function, self._plan_inputs(), self.targets, self.row_weights, by_column)

    def _plan_inputs(self) -> Array:
        signals = self._signals(self.task)
        return (signals - self._centre) / self._scale if self._standardised else signals

    def _signals(self, task: Task) -> Array:
        reads = list(self.function.plan.inputs)
        if reads == self.network.inputs:
            return task.inputs
        if self._is_part and reads:  # it is laid out once, so the task's cache would only take memory
            return run(compile_plan(self.network, reads), task.inputs)
        return task.signals(self.network, reads)

    def _standardise(self, sample: Task) -> None:
        signals, sample_weights = self._signals(sample), sample.weights / sample.weights.mean() / len(sample)
        summed = self.function.summed_inputs()
        self._centre = sample_weights @ signals * summed
        centred = signals - self._centre
        variance = np.einsum("i,ij,ij->j", sample_weights, centred, centred)
        self._scale = np.sqrt(np.maximum(variance * summed, 1))
        self.function.rescale_inputs(self._centre, self._scale)

    def _derived_spreads(self, sample: Task) -> Array:
        """For each input of the plan, 1; or, for ‖x‖², its standard deviation if that is more."""
        spreads, plan = np.ones(len(self._scale)), self.function.plan
        for name in self.network.derived_inputs.keys() & plan.inputs:
            norms = sample.signals(self.network, [name])[:, 0]
            centred = norms - np.average(norms, weights=sample.weights)
            spreads[plan.slots[name].start] = max(np.sqrt(np.average(np.square(centred), weights=sample.weights)), 1)
        return spreads

    def _blocks(self, rows: int) -> list[slice]:
        size = max(256, BLOCK_VALUES // self.function.plan.n_slots)
        return [slice(start, start + size) for start in range(0, rows, size)]

    def _in_numpy(self, parameters: Array, rows: Index | slice, dropout: DrawMask | None = None) -> tuple[float, Array]:
        inputs, targets, weights = self.inputs[rows], self.targets[rows], self.row_weights[rows]
        function = self.function
        total, gradient, heights = 0.0, np.zeros(len(parameters)), self.hats.to_heights(parameters)
        for block in self._blocks(len(inputs)):
            done = function.forward(heights, inputs[block], dropout)
            losses, slopes = self.losses(done, targets[block])
            sample_weights = weights[block] / len(inputs)
            total += float(losses @ sample_weights)
            gradient += function.backward(done, slopes * sample_weights[:, None], by_field=self.probability is not None)
        gradient = self.hats.chain(gradient) + self.decay * parameters + self.sparsity * np.sign(parameters)
        return total + self.penalty(parameters), gradient


@dataclass(frozen=True)
class Batches:
    """An objective for each batch of one epoch. The optimisers run these in one compiled loop where they can."""

    objective: Objective
    order: Index
    size: int
    mask: Single
    """For dropout."""

    def __len__(self) -> int:
        return -(-len(self.order) // self.size)

    def __iter__(self) -> Iterator[partial[tuple[float, Array]]]:
        objective = self.objective
        loss = partial(objective._in_numpy, dropout=objective._draw_mask) if objective._draw_mask else objective
        for first in range(0, len(self.order), self.size):
            yield partial(loss, rows=self.order[first : first + self.size])


def shuffled_rounds(objective: Objective, rounds: int, updates: int, size: int, rng: Generator) -> Iterator[Batches]:
    """Epochs for an optimiser, each of `updates` batches of `size` rows, however many rows there are.

    A long table is learned a part at a time, so that only one part need be laid out for the compiled passes.
    """
    n_parts = -(-len(objective) // (2 * LONG))
    if n_parts == 1:
        yield from islice(_endless(objective, updates, size, rng), rounds)
        return
    rounds_a_part = -(-len(objective) // (n_parts * updates * size))
    for turn, done in enumerate(range(0, rounds, rounds_a_part)):
        part = objective.part(slice(turn % n_parts, None, n_parts))
        yield from islice(_endless(part, updates, size, rng), min(rounds_a_part, rounds - done))


def _endless(objective: Objective, updates: int, size: int, rng: Generator) -> Iterator[Batches]:
    """Passes over the rows, each in a new order, in rounds of one length."""
    rows, length, waiting = len(objective), updates * size, np.empty(0, dtype=np.intp)
    while True:
        if (passes := -(-(length - len(waiting)) // rows)) > 0:
            orders = rng.permuted(np.tile(np.arange(rows), (passes, 1)), axis=1)
            waiting = np.concatenate([waiting, orders.ravel()])
        yield objective.batches(waiting[:length], size, rng)
        waiting = waiting[length:]


def loss_gradient(network: Network, task: Task, neurons: Sequence[str]) -> Array:
    """The gradient of the mean loss by each hidden neuron's output on each row, (rows, neurons).

    The loss is that of `Objective`, without its penalty. Each row's entry includes its share of the weight.
    """
    objective = Objective(network, neurons, task, compiled=False)
    function, shares = objective.function, task.weights / task.weights.sum()
    slots = [function.plan.slots[name].start for name in neurons]
    blocks = []
    for rows in objective._blocks(len(task)):
        done = function.forward(function.parameters, objective.inputs[rows])
        slopes = objective.losses(done, objective.targets[rows])[1] * shares[rows, None]
        by_output = np.zeros_like(done.values)
        function.backward(done, slopes, by_field=objective.probability is not None, by_output=by_output)
        blocks.append(by_output[:, slots])
    return np.vstack(blocks)


def _probability(network: Network, task: Task, loss: LossName | None) -> Activation | None:
    if len(network.outputs) != task.n_outputs:
        raise TrainingError(f"the task needs {task.n_outputs} outputs, but the network has {len(network.outputs)}")
    shapes = {network[name].activation.known_shape for name in network.outputs}
    if isinstance(task.loss, Deviance) and shapes != {Shape("exp")}:
        raise TrainingError(f"the {task.loss.name} loss needs outputs with the activation exp")
    shared = network.output_activation
    suits = task.has_labels and shared and shared.probabilistic and (task.one_of_many or not shared.joint)
    if loss == "cross-entropy" and not suits:
        raise TrainingError("cross-entropy needs labels, and outputs that are all logistic, tanh or one softmax")
    return shared if suits and loss != "squared" else None
