"""Optimisers: functions of a loss and its gradient, for rules and for strategies that train outside the graph."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

import numpy as np

from neurogrow.arrays import Array
from neurogrow.errors import TrainingError

Objective: TypeAlias = Callable[[Array], tuple[float, Array]]
"""From parameters to the loss and its gradient."""

ADAM_DECAYS = (0.9, 0.999)
ADAM_EPSILON = 1e-8


class Diverged(TrainingError):
    def __init__(self, epoch: int) -> None:
        super().__init__(f"training diverged in epoch {epoch}: the loss is no longer finite; lower the learning_rate")
        self.epoch = epoch

    def __reduce__(self) -> tuple[type, tuple[int]]:
        return type(self), (self.epoch,)


def sgd(epochs: Iterable[Iterable[Objective]], start: Array, learning_rate: float, momentum: float = 0.0) -> Array:
    """Gradient descent with momentum. Each epoch is a series of objectives, one for each batch."""
    velocity = np.zeros_like(start)

    def move(gradient: Array) -> Array:
        velocity[:] = momentum * velocity - learning_rate * gradient
        return velocity

    return _descend(epochs, start, move)


def adam(epochs: Iterable[Iterable[Objective]], start: Array, learning_rate: float) -> Array:
    """Adam (Kingma and Ba 2015), over epochs as for `sgd`."""
    mean, square, steps = np.zeros_like(start), np.zeros_like(start), 0
    first, second = ADAM_DECAYS

    def move(gradient: Array) -> Array:
        nonlocal steps
        steps += 1
        mean[:] = first * mean + (1 - first) * gradient
        square[:] = second * square + (1 - second) * gradient * gradient
        rate = learning_rate * np.sqrt(1 - second**steps) / (1 - first**steps)
        return np.asarray(-rate * mean / (np.sqrt(square) + ADAM_EPSILON))

    return _descend(epochs, start, move)


def lbfgs(objective: Objective, start: Array, iterations: int, tolerance: float = 1e-7) -> Array:
    """Limited-memory BFGS, until the loss falls by less than the fraction `tolerance` in an iteration."""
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
    lowest, goal, waited = np.inf, np.inf, 0
    with np.errstate(all="ignore"):
        for epoch in range(1, epochs + 2):
            loss, slope = objective(parameters)
            if not np.isfinite(loss):
                raise Diverged(epoch)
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
    return best


def _descend(epochs: Iterable[Iterable[Objective]], start: Array, move: Callable[[Array], Array]) -> Array:
    parameters = start.copy()
    with np.errstate(all="ignore"):
        for epoch, batches in enumerate(epochs, 1):
            total = 0.0
            for objective in batches:
                loss, gradient = objective(parameters)
                parameters += move(gradient)
                total += loss
            if not (np.isfinite(total) and np.isfinite(parameters).all()):
                raise Diverged(epoch)
    return parameters
