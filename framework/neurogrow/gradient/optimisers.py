"""Optimisers: functions of a loss and its gradient, for rules and for strategies that train outside the graph."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from itertools import count, repeat
from typing import NamedTuple, TypeAlias

import numpy as np

from neurogrow.arrays import Array
from neurogrow.errors import TrainingError
from neurogrow.gradient.objective import Batches

Loss: TypeAlias = Callable[[Array], tuple[float, Array]]
"""From parameters to the loss and its gradient. An `Objective` is one."""
Epochs: TypeAlias = Iterable[Iterable[Loss]]
"""Each epoch is a series of losses, one for each batch, such as `Objective.batches` gives."""
Watch: TypeAlias = Callable[[float, Array], bool]
"""Is told the loss and the parameters after each epoch, and says whether to stop."""

MEMORY, WINDOW, BACKTRACKS = 10, 5, 20
EXPLOSION = 100
"""A loss has exploded when it is this many times both its starting value and 1, the loss of a fair guess."""


class Diverged(TrainingError):
    """The loss has exploded, or is no longer finite."""

    def __init__(self, epoch: int, symptom: str = "the loss is no longer finite") -> None:
        super().__init__(f"training diverged in epoch {epoch}: {symptom}; lower the learning_rate or scale the inputs")
        self.epoch, self.symptom = epoch, symptom

    def __reduce__(self) -> tuple[type, tuple[int, str]]:
        return type(self), (self.epoch, self.symptom)

    @classmethod
    def check(cls, epoch: int, loss: float, parameters: Array, starting_loss: Callable[[], float]) -> None:
        """Raise if an epoch's mean loss has exploded. `starting_loss` is called only when that is in doubt."""
        if not (math.isfinite(loss) and np.isfinite(parameters).all()):
            raise cls(epoch)
        if loss > EXPLOSION and loss > EXPLOSION * (start := starting_loss()):
            raise cls(epoch, f"the loss rose from {start:.3g} to {loss:.3g}")


class Descent(NamedTuple):
    """What a descent in batches remembers between its steps."""

    adaptive: bool
    """Whether it is Adam."""
    momentum: float
    """If not, the share of each step that is kept in the next."""
    pace: Array
    """The factor on each parameter's learning rate. It may be changed in place; 0 holds the parameter."""
    signs: Array
    """A parameter with 1 here is kept from going below 0, and one with −1 from going above. It may be changed too."""
    mean: Array
    """The running mean of the gradients."""
    square: Array
    """The running mean of their squares."""
    taken: Array
    """One number: how many steps there have been."""

    @classmethod
    def of(cls, start: Array, *, adaptive: bool = False, momentum: float = 0.0) -> "Descent":
        """At rest: Adam if `adaptive`, else gradient descent with this momentum."""
        signs, mean, square = np.zeros((3, start.size))
        return cls(adaptive, float(momentum), np.ones(start.size), signs, mean, square, np.zeros(1))

    def run(self, batches: Iterable[Loss], parameters: Array, rate: float) -> float:
        """Move `parameters` by each batch in turn. Returns the sum of the losses."""
        from neurogrow.gradient import steps

        if isinstance(batches, Batches) and (objective := batches.objective).program:
            rows = objective._by_row, batches.mask, batches.order, batches.size
            return steps.descend(tuple(self), objective.program, *rows, parameters, np.empty(len(parameters)), rate)
        total = 0.0
        for batch in batches:
            loss, gradient = batch(parameters)
            steps.step(tuple(self), parameters.ravel(), np.ravel(gradient).astype(float), rate)
            total += loss
        return total

    def second_moments(self) -> Array:
        """Adam's running mean of each squared slope."""
        from neurogrow.gradient.steps import ADAM_DECAYS

        return np.asarray(self.square / (1 - ADAM_DECAYS[1] ** self.taken[0]))


def sgd(
    epochs: Epochs,
    start: Array,
    learning_rate: float | Iterable[float],
    momentum: float = 0.0,
    watch: Watch | None = None,
) -> Array:
    """Gradient descent with momentum. `learning_rate` is one number, or one for each epoch."""
    return _descend(Descent.of(start, momentum=momentum), epochs, start, learning_rate, watch)


def adam(epochs: Epochs, start: Array, learning_rate: float | Iterable[float], watch: Watch | None = None) -> Array:
    """Adam (Kingma and Ba 2015). `learning_rate` is one number, or one for each epoch."""
    return _descend(Descent.of(start, adaptive=True), epochs, start, learning_rate, watch)


def lbfgs(objective: Loss, start: Array, iterations: int, tolerance: float = 1e-6, watch: Watch | None = None) -> Array:
    """Limited-memory BFGS (Liu and Nocedal 1989). No iteration raises the loss.

    It ends early once five iterations have lowered the loss by less than the fraction `tolerance`.
    """
    from neurogrow.gradient.steps import quasi_newton

    moves, changes = np.zeros((2, MEMORY, len(start)))
    parameters, pairs, spare = np.array(start, dtype=float), 0, np.zeros((2, MEMORY))
    with np.errstate(all="ignore"):
        loss, gradient = objective(parameters)
        if not math.isfinite(loss):
            raise Diverged(1, "the starting weights give a loss that is not finite")
        losses = [loss]
        for _ in range(iterations):
            quasi_newton(direction := np.negative(gradient, dtype=float), moves, changes, pairs, spare)
            found = _line_search(objective, parameters, loss, gradient, direction)
            if found is None:
                break
            move = np.subtract(found[0], parameters, out=moves[pairs % MEMORY])
            change = np.subtract(found[2], gradient, out=changes[pairs % MEMORY])
            pairs = pairs + 1 if move.dot(change) > 1e-30 else 0  # without curvature, start afresh
            parameters, loss, gradient = found
            losses.append(loss)
            settled = len(losses) > WINDOW and losses[-1 - WINDOW] - loss < tolerance * abs(loss)
            if (watch and watch(loss, parameters)) or settled:
                break
    return parameters


def _line_search(
    objective: Loss, start: Array, loss: float, gradient: Array, direction: Array
) -> tuple[Array, float, Array] | None:
    """Backtrack until the loss falls enough (Armijo 1966). Returns that point with its loss and gradient."""
    slope, length = float(gradient.dot(direction)), 1.0
    for _ in range(BACKTRACKS if slope < 0 else 0):
        trial = start + length * direction
        reached, new_gradient = objective(trial)
        if reached <= loss + 1e-4 * length * slope:
            return (trial, reached, new_gradient) if reached < loss else None
        lowest = -slope * length / (2 * (reached - loss - slope * length))  # of the parabola through both ends
        length *= min(lowest, 0.5) if lowest > 0.1 else 0.1
    return None


def quickprop(
    objective: Loss,
    start: Array,
    epochs: int,
    learning_rate: float,
    *,
    growth: float = 2.0,
    patience: int | None = None,
    tolerance: float = 0.0,
    watch: Watch | None = None,
) -> Array:
    """Quickprop (Fahlman 1988): each parameter jumps to the bottom of the parabola through its last two slopes.

    No step is more than `growth` times the one before. The loss does not fall steadily, so the result is the
    best point visited. It ends early once `patience` epochs have not lowered the loss by the fraction `tolerance`.
    """
    parameters = best = start
    step, last = np.zeros_like(start), np.zeros_like(start)
    lowest, goal, waited, losses = np.inf, np.inf, 0, []
    with np.errstate(all="ignore"):
        for epoch in range(epochs + 1):
            loss, slope = objective(parameters)
            if not math.isfinite(loss):
                raise Diverged(max(epoch, 1))
            losses.append(loss)
            if loss < lowest:
                lowest, best = loss, parameters
            goal, waited = (loss - tolerance * abs(loss), 0) if loss < goal else (goal, waited + 1)
            if waited == patience or (watch and epoch and watch(lowest, best)):
                break
            bend = last - slope
            too_far = step * (slope - growth * bend) <= 0
            ratio = np.where(too_far, growth, np.clip(slope / bend, -growth, growth))
            step = step * ratio - learning_rate * slope * (step * slope <= 0)
            parameters, last = parameters + step, slope
    if best is start:  # quickprop often recovers from a wild leap, so that is a fault only if nothing was gained
        for epoch, loss in enumerate(losses):
            Diverged.check(epoch, loss, best, lambda: lowest)
    return best


def _descend(
    descent: Descent, epochs: Epochs, start: Array, learning_rate: float | Iterable[float], watch: Watch | None
) -> Array:
    parameters = np.array(start, dtype=float)
    rates = learning_rate if isinstance(learning_rate, Iterable) else repeat(learning_rate)
    with np.errstate(all="ignore"):
        for epoch, series, rate in zip(count(1), epochs, map(float, rates), strict=False):
            batches = series if isinstance(series, Batches) else list(series)
            total = descent.run(batches, parameters, rate)
            Diverged.check(epoch, total / len(batches), parameters, partial(_mean_loss, batches, start))
            if watch and watch(total / len(batches), parameters):
                break
    return parameters


def _mean_loss(batches: Iterable[Loss], parameters: Array) -> float:
    return float(np.mean([batch(parameters)[0] for batch in batches]))
