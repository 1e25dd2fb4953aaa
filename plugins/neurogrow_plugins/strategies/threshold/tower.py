"""The tower (Gallant 1990)."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from neurogrow import Network, Neuron, Rule, Steps, Task
from neurogrow.toolkit import field_of
from neurogrow_plugins.strategies.threshold._patches import ThresholdStrategy, find_ball
from neurogrow_plugins.strategies.threshold._planes import first_plane, fit_plane, wrong_weight
from neurogrow_plugins.strategies.threshold._remedies import improve_on, lifted
from neurogrow_plugins.strategies.threshold._tracing import trace_unit


class Tower(ThresholdStrategy):
    """Stack units; each sees the inputs and the unit below it (Gallant 1990).

    Every unit errs less than the one below, so the tower ends with no training error.
    """

    name = "tower"
    roles = {
        "storey": "learns the target anew, helped by the units below",
        "patch": "repeats the unit below, except in one small region",
    }

    def grow(self, network: Network, task: Task, rule: Rule, rng: Generator) -> Steps:
        yield first_plane(network, task, rule, rng, "sign", "storey")
        stack = network.outputs
        while True:
            below = self.seen_from_above(stack)
            unit = _storey(network, task, below, rule, rng)
            if unit is None and self.patches:
                unit = _patch(network, task, stack[-1], [*network.inputs, *below], rng)
            if unit is None:
                return self.dead_end
            stack.append(network.new_name(unit.role or ""))
            network.add_neurons({stack[-1]: unit})
            network.set_outputs(stack[-1:])
            trace_unit(network, task, "storey", stack[-1])
            yield None

    def seen_from_above(self, stack: list[str]) -> list[str]:
        """The units that feed the next one."""
        return stack[-1:]


def _storey(network: Network, task: Task, below: list[str], rule: Rule, rng: Generator) -> Neuron | None:
    """A trained unit that errs less than the top one, the last of `below`, if the rule can find one."""
    top = network[below[-1]]
    error = wrong_weight(task.fires(network, below[-1]), task.on, task.weights)
    sources = [*network.inputs, *below]
    inputs = task.augmented(network, sources)
    plane = fit_plane(rule, inputs, task.on, task.weights, rng)
    if wrong_weight(inputs @ plane >= 0, task.on, task.weights) >= error:
        sources = [*lifted(network, task), *below]
        inputs = task.augmented(network, sources)
        if (improved := improve_on(rule, task, inputs, inputs.shape[1] - 1, rng)) is None:
            return None
        plane = improved
    return Neuron(top.activation, tuple(sources), plane[1:], plane[0], role="storey")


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
        dominant = np.abs(field_of(unit, task.inputs)).max()
        weights, bias = np.r_[side * unit.weights, unused, dominant], side * (unit.bias + dominant)
        return replace(unit, sources=tuple(sources), weights=weights, bias=bias)
    dominant = np.square(task.inputs - unit.centre).sum(axis=1).max()
    weights, centre = side * np.r_[unit.weights, unused, dominant], np.r_[unit.centre, unused, -side]
    return replace(unit, sources=tuple(sources), weights=weights, centre=centre, bias=side * unit.bias)
