"""The tower (Gallant 1990)."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from neurogrow import Network, Neuron, Rule, Steps, Strategy, Task
from neurogrow_plugins.strategies._patches import TOO_CLOSE, find_ball
from neurogrow_plugins.strategies._planes import add_plane, first_step, fit_plane, wrong_weight


class Tower(Strategy):
    """Stack units; each sees the inputs and the unit below it (Gallant 1990).

    Every unit errs less than the one below, so the tower ends with no training error.
    """

    name = "tower"
    default_rule = "minimerror"
    roles: ClassVar[Mapping[str, str]] = {
        "storey": "learns the target anew, helped by the units below",
        "patch": "repeats the unit below, except in one small region",
    }

    def grow(self, network: Network, task: Task, rule: Rule, rng: Generator) -> Steps:
        def add_storey(sources: list[str], rule: Rule) -> str:
            plane = fit_plane(rule, task.augmented(network, sources), task.on, task.weights, rng)
            return add_plane(network, "sign", sources, plane, "storey")

        def error(unit: str) -> float:
            return wrong_weight(task.fires(network, unit), task.on, task.weights)

        yield first_step(network, task, rule, partial(add_storey, network.inputs))
        stack = network.outputs
        while True:
            top, sources = stack[-1], [*network.inputs, *self.seen_from_above(stack)]
            unit = add_storey(sources, rule)
            if error(unit) >= error(top):
                if (patch := _patch(network, task, top, sources, rng)) is None:
                    return TOO_CLOSE
                network.edit({unit: patch})
            stack.append(unit)
            network.set_outputs([unit])
            yield None

    def seen_from_above(self, stack: list[str]) -> list[str]:
        """The units that feed the next one."""
        return stack[-1:]


def _patch(network: Network, task: Task, top: str, sources: list[str], rng: Generator) -> Neuron | None:
    """A unit that repeats `top`, the last of `sources`, except in a ball where that corrects it."""
    fires = task.fires(network, top)
    missed, false = task.on & ~fires, ~task.on & fires
    side = 1.0 if task.weights @ missed >= task.weights @ false else -1.0
    wanted, barred = (missed, ~task.on & ~fires) if side > 0 else (false, task.on & fires)
    ball = find_ball(task, network.inputs, network[top].activation, wanted, barred, rng, flat=task.two_valued)
    if ball is None:
        return None
    (unit,) = ball.units
    unused = np.zeros(len(sources) - len(network.inputs) - 1)
    # `top` adds nothing where it says −side, so the ball decides; elsewhere it outweighs the ball.
    if unit.centre is None:
        say = np.abs(task.inputs @ unit.weights + unit.bias).max()
        weights, bias = np.r_[side * unit.weights, unused, say], side * (unit.bias + say)
        return replace(unit, sources=tuple(sources), weights=weights, bias=bias)
    say = np.square(task.inputs - unit.centre).sum(axis=1).max()
    weights, centre = side * np.r_[unit.weights, unused, say], np.r_[unit.centre, unused, -side]
    return replace(unit, sources=tuple(sources), weights=weights, centre=centre, bias=side * unit.bias)
