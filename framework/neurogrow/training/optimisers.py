"""Optimisers: functions of a loss and its gradient, for rules and for strategies that train outside the graph."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from itertools import repeat
from typing import TypeAlias

import numpy as np

from neurogrow.arrays import Array
from neurogrow.errors import TrainingError

Objective: TypeAlias = Callable[[Array], tuple[float, Array]]
"""From parameters to the loss and its gradient."""
Epochs: TypeAlias = Iterable[Iterable[Objective]]
"""Each epoch is a series of objectives, one for each batch."""

ADAM_DECAYS = (0.9, 0.999)
ADAM_EPSILON = 1e-8
EXPLOSION = 100
"""A loss has exploded when it is this many times both its starting value and 1, the loss of a fair guess."""


class Diverged(TrainingError):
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


def sgd(epochs: Epochs, start: Array, learning_rate: float | Iterable[float], momentum: float = 0.0) -> Array:
    """Gradient descent with momentum. `learning_rate` is one number, or one for each epoch."""
    velocity = np.zeros_like(start)

    def move(gradient: Array, rate: float) -> Array:
        velocity[:] = momentum * velocity - rate * gradient
        return velocity

    return _descend(epochs, start, learning_rate, move)


def adam(epochs: Epochs, start: Array, learning_rate: float | Iterable[float]) -> Array:
    """Adam (Kingma and Ba 2015). `learning_rate` is one number, or one for each epoch."""
    mean, square, steps = np.zeros_like(start), np.zeros_like(start), 0
    first, second = ADAM_DECAYS

    def move(gradient: Array, rate: float) -> Array:
        nonlocal steps
        steps += 1
        mean[:] = first * mean + (1 - first) * gradient
        square[:] = second * square + (1 - second) * gradient * gradient
        unbiased = rate * math.sqrt(1 - second**steps) / (1 - first**steps)
        return np.asarray(-unbiased * mean / (np.sqrt(square) + ADAM_EPSILON))

    return _descend(epochs, start, learning_rate, move)


def lbfgs(objective: Objective, start: Array, iterations: int, tolerance: float = 1e-7) -> Array:
    """Limited-memory BFGS, until an iteration lowers the loss by less than `tolerance` times max(loss, 1)."""
    from scipy.optimize import minimize

    with np.errstate(all="ignore"):
        options = {"maxiter": iterations, "ftol": tolerance, "gtol": 1e-9}
        result = minimize(objective, start, jac=True, method="L-BFGS-B", options=options)  # type: ignore[call-overload]
    if not (np.isfinite(result.fun) and np.isfinite(result.x).all()):
        raise Diverged(result.nit + 1)
    return np.asarray(result.x)


def quickprop(
    objective: Objective,
    start: Array,
    epochs: int,
    learning_rate: float,
    *,
    growth: float = 2.0,
    patience: int | None = None,
    tolerance: float = 0.0,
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
            if waited == patience:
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
    epochs: Epochs, start: Array, learning_rate: float | Iterable[float], move: Callable[[Array, float], Array]
) -> Array:
    parameters = start.copy()
    rates = learning_rate if isinstance(learning_rate, Iterable) else repeat(learning_rate)
    with np.errstate(all="ignore"):
        for epoch, (series, rate) in enumerate(zip(epochs, rates, strict=False), 1):
            batches, total = list(series), 0.0
            for objective in batches:
                loss, gradient = objective(parameters)
                parameters += move(gradient, rate)
                total += loss
            Diverged.check(epoch, total / len(batches), parameters, partial(_mean_loss, batches, start))
    return parameters


def _mean_loss(batches: list[Objective], parameters: Array) -> float:
    return sum(objective(parameters)[0] for objective in batches) / len(batches)
