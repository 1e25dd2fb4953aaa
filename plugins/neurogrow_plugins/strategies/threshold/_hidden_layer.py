"""One hidden layer of ±1 units under one output: what NetLines, Monoplane and NetSpheres grow."""

from functools import partial

import numpy as np
from numpy.random import Generator
from pydantic import Field

from neurogrow import Network, Neuron, Rule, Task, ThresholdRule
from neurogrow.toolkit import Array, Mask, Variants
from neurogrow_plugins.strategies.threshold import _tracing
from neurogrow_plugins.strategies.threshold._patches import CLEARANCE, Patch, ThresholdStrategy, find_ball, find_slab
from neurogrow_plugins.strategies.threshold._planes import add_plane, first_step, fit_plane, wrong_weight
from neurogrow_plugins.strategies.threshold._remedies import learn_correction

SWEEPS = 3
MAX_PRUNED = 16
MAX_REFITTED = 6
"""A sweep of back-fitting retrains at most this many units, so that its cost does not grow with the layer."""


class OneHiddenLayer(ThresholdStrategy):
    """What the strategies that grow a `HiddenLayer` share."""

    roles = {
        "hidden": "learns the target, or where the units before it err",
        "patch": "encloses errors that the rule could not correct",
        "output": "learns the target from the hidden units",
    }

    backfit: int | None = Field(
        None,
        ge=0,
        description="The most sweeps that retrain the hidden units after a step; 0 freezes them, as published. "
        "Default: 3, or 0 without `patches`.",
    )

    @property
    def sweeps(self) -> int:
        if self.backfit is not None:
            return self.backfit
        return SWEEPS if self.patches else 0


class HiddenLayer:
    """The network is the only state, so restoring a snapshot undoes any of these edits."""

    def __init__(self, network: Network, task: Task, rule: Rule, rng: Generator) -> None:
        self.network, self.task, self.rule, self.rng = network, task, rule, rng
        self.fast_rule = rule.preset("fast") if isinstance(rule, ThresholdRule) and not task.exact else rule
        """For all but the first unit, since most are only tried. An exact fit is worth their full time."""
        self.sign = network.activation("sign")
        self.inputs = task.augmented(network, network.inputs)

    @property
    def output(self) -> str:
        return self.network.outputs[0]

    @property
    def error(self) -> float:
        return wrong_weight(self.task.field(self.network, self.output) >= 0, self.task.on, self.task.weights)

    def start(self) -> Variants:
        """The first unit learns the target, and is the whole network until there is a second."""
        task = self.task

        def add_first(rule: Rule) -> str:
            name = self._place(self.fit_unit(rule, task.on, task.weights)[0])
            self._trace_hidden(name, task.on)
            return name

        return first_step(self.network, task, self.rule, add_first)

    def add_unit(self, on: Mask) -> Mask:
        """Add a hidden unit trained to fire where `on`, with an output weight of 0. Returns where it does fire."""
        unit, fires = self.fit_unit(self.fast_rule, on, self.task.weights)
        self._trace_hidden(self._connect(unit, 0.0), on)
        return fires

    def train_output(self) -> None:
        """Train the output anew, and keep the result unless it errs more."""
        task, output = self.task, self.network[self.output]
        states = task.augmented(self.network, output.sources)
        old = np.append(output.bias, output.weights)
        new = fit_plane(self.fast_rule, states, task.on, task.weights, self.rng, old)
        best = min(new, old, key=lambda plane: wrong_weight(states @ plane >= 0, task.on, task.weights))
        self.network.set_weights(self.output, best[1:], best[0])

    def backfit(self, sweeps: int) -> None:
        """Retrain hidden units on the rows where they decide the output, then the output; keep what is no worse."""
        for _ in range(sweeps):
            before = self.error
            self._sweep()
            if self.error >= before:
                break
        if sweeps and self.task.exact and not self.error:
            self._prune()
        _tracing.trace_unit(self.network, self.task, "output", self.output)

    def mend(self, patches: bool, sweeps: int) -> bool:
        """After a step that gained nothing, overrule the output on some errors of one class. Returns whether it could.

        The units that do so are a remedy, which the rule learns, or else a patch.
        """
        task, wrong = self.task, self.task.wrong(self.network)
        if task.trace:
            task.trace("undone", why="the output's errors did not fall")
        errors = {side: wrong & (task.on == side) for side in (True, False)}
        sides = sorted((side for side in errors if errors[side].any()), key=lambda side: -task.weights @ errors[side])
        fit = partial(self.fit_unit, self.fast_rule)
        for side in sides:
            if remedy := learn_correction(fit, task, errors[side], ~wrong & (task.on != side), self.rng):
                self._overrule([remedy.unit], errors[side] & remedy.fires, side)
                break
        else:
            if not (patch := patches and self.find_patch(errors[sides[0]], task.on != sides[0])):
                return False
            self._overrule(patch.units, wrong & patch.inside, sides[0])
        self.train_output()
        self.backfit(sweeps)
        return True

    def fit_unit(self, rule: Rule, on: Mask, row_weights: Array) -> tuple[Neuron, Mask]:
        """A hidden unit trained to fire where `on`, and where it does fire."""
        plane = fit_plane(rule, self.inputs, on, row_weights, self.rng)
        unit = Neuron(self.sign, tuple(self.network.inputs), plane[1:], plane[0], role="hidden")
        return unit, self.inputs @ plane >= 0

    def find_patch(self, wanted: Mask, barred: Mask) -> Patch | None:
        """The planes that correct most for their number; a sphere only for rows too close for any plane."""
        search = (self.task, self.network.inputs, self.sign, wanted, barred, self.rng)
        found = [find_slab(*search), find_ball(*search, flat=True) if self.task.two_valued else None]
        best = max(filter(None, found), key=lambda patch: patch.gain / len(patch.units), default=None)
        return best or find_ball(*search, flat=False)

    def _sweep(self) -> None:
        network, task = self.network, self.task
        output, fields = network[self.output], task.field(network, self.output)
        error = wrong_weight(fields >= 0, task.on, task.weights)
        clear = CLEARANCE * np.abs(output.weights).sum()
        for place in np.sort(self.rng.permutation(len(output.sources))[:MAX_REFITTED]):
            name, weight = output.sources[place], output.weights[place]
            others = fields - np.where(task.fires(network, name), weight, -weight)
            if not (decisive := np.abs(others) < abs(weight)).any():
                continue
            unit, fires = self.fit_unit(self.fast_rule, task.on == (weight > 0), task.weights * decisive)
            changed = others + np.where(fires, weight, -weight)
            now = wrong_weight(changed >= 0, task.on, task.weights)
            if now <= error and np.abs(changed).min() > clear:
                network.edit({name: unit})
                fields, error = changed, now
        self.train_output()

    def _prune(self) -> None:
        """Drop the units, patches first, that a network with no error can be back-fitted to do without."""
        network = self.network
        units = network[self.output].sources
        for name in sorted(units, key=lambda name: network[name].role != "patch")[:MAX_PRUNED]:
            if len(network[self.output].sources) > 2:
                before = network.snapshot()
                network.disconnect(name, self.output)
                network.remove(name)
                self.train_output()
                self._sweep()
                if self.error:
                    network.restore(before)

    def _overrule(self, units: list[Neuron], rows: Mask, side: bool) -> None:
        """Add units that turn the output to `side` on `rows`. They act where only the first of them fires."""
        network = self.network
        margins = np.ones(len(rows)) if network.n_neurons == 1 else np.abs(self.task.field(network, self.output))
        half = (1 if side else -1) * (margins[rows].max() + np.median(margins)) / 2
        added = [self._connect(unit, weight) for unit, weight in zip(units, (half, -half), strict=False)]
        if self.task.trace:
            event = "patch" if units[0].role == "patch" else "remedy"
            self.task.trace(event, neurons=added, corrects=_tracing.numbers(self.task, rows))
        if len(units) == 1:
            network.update(self.output, bias=network[self.output].bias + half)

    def _connect(self, unit: Neuron, weight: float) -> str:
        network = self.network
        if network.n_neurons == 1:
            network.set_outputs([add_plane(network, "sign", [self.output], np.array([0.0, 1.0]), "output")])
        name = self._place(unit)
        network.connect(name, self.output, weight)
        return name

    def _place(self, unit: Neuron) -> str:
        name = self.network.new_name("hidden")
        self.network.add_neurons({name: unit})
        return name

    def _trace_hidden(self, name: str, on: Mask) -> None:
        task = self.task
        if task.trace:
            task.trace("hidden", **_tracing.targets(task, on), **_tracing.unit(self.network, task, name, on))
