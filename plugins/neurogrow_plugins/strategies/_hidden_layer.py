"""One hidden layer of ±1 units under one output: what NetLines, Monoplane and NetSpheres grow."""

import numpy as np
from numpy.random import Generator

from neurogrow import Array, Mask, Network, Neuron, Rule, Task, Variants, settle_threshold
from neurogrow_plugins.strategies._patches import Patch, find_ball, find_slab
from neurogrow_plugins.strategies._planes import first_step, fit_plane, wrong_weight

ROLES = {
    "hidden": "learns where the units before it went wrong",
    "patch": "encloses errors that the rule could not correct",
    "output": "learns the target from the hidden units",
}
REFITTED = 6
"""A sweep of back-fitting retrains at most this many units, so that its cost does not grow with the layer."""


class HiddenLayer:
    """The network is the only state, so restoring a snapshot undoes any of these edits."""

    def __init__(self, network: Network, task: Task, rule: Rule, rng: Generator) -> None:
        self.network, self.task, self.rule, self.rng = network, task, rule, rng
        self.sign = network.activation("sign")
        self.inputs = task.augmented(network, network.inputs)

    @property
    def output(self) -> str:
        return self.network.outputs[0]

    @property
    def error(self) -> float:
        return wrong_weight(self.task.fires(self.network, self.output), self.task.on, self.task.weights)

    def fit_unit(self, on: Mask, row_weights: Array, rule: Rule | None = None) -> Neuron:
        """A hidden unit trained to fire where `on`."""
        plane = fit_plane(rule or self.rule, self.inputs, on, row_weights, self.rng)
        return Neuron(self.sign, tuple(self.network.inputs), plane[1:], plane[0], role="hidden")

    def start(self) -> Variants:
        """The first unit learns the target, and is the whole network until there is a second."""
        task = self.task
        return first_step(
            self.network, task, self.rule, lambda rule: self._place(self.fit_unit(task.on, task.weights, rule))
        )

    def add(self, unit: Neuron, weight: float = 0.0) -> str:
        """Add a hidden unit with that weight to the output."""
        network = self.network
        if network.n_neurons == 1:
            network.set_outputs([network.add_neuron("sign", [self.output], weights=[1.0], role="output")])
        name = self._place(unit)
        network.connect(name, self.output, weight)
        return name

    def train_output(self) -> None:
        """Train the output anew, and keep the result unless it errs more."""
        task, output = self.task, self.network[self.output]
        states = task.augmented(self.network, output.sources)
        plane = fit_plane(self.rule, states, task.on, task.weights, self.rng, np.append(output.bias, output.weights))
        if wrong_weight(states @ plane >= 0, task.on, task.weights) <= self.error:
            self.network.set_weights(self.output, plane[1:], plane[0])

    def backfit(self, sweeps: int) -> None:
        """Retrain hidden units on the rows where they decide the output, then the output; keep what is no worse."""
        network, task = self.network, self.task
        for _ in range(sweeps):
            before, output = self.error, network[self.output]
            for place in np.sort(self.rng.permutation(len(output.sources))[:REFITTED]):
                name, weight = output.sources[place], output.weights[place]
                fires = task.fires(network, name)
                others = task.field(network, self.output) - np.where(fires, weight, -weight)
                decisive = task.weights * (np.abs(others) < abs(weight))
                if decisive.any():
                    old, error = network[name], self.error
                    network.edit({name: self.fit_unit(task.on == (weight > 0), decisive)})
                    if self.error > error or not self._clear():
                        network.edit({name: old})
            self.train_output()
            if self.error >= before:
                break

    def patch(self) -> bool:
        """Enclose some errors of one class, and overrule the output there. Returns whether that could be done."""
        network, task = self.network, self.task
        wrong = task.wrong(network)
        side = task.weights @ (wrong & task.on) >= task.weights @ (wrong & ~task.on)
        patch = self.find_patch(wrong & (task.on == side), task.on != side)
        if patch is None:
            return False
        fields = np.ones(len(task)) if network.n_neurons == 1 else np.abs(task.field(network, self.output))
        half = (1 if side else -1) * (fields[wrong & patch.inside].max() + np.median(fields)) / 2
        for unit, weight in zip(patch.units, (half, -half), strict=False):
            self.add(unit, weight)
        if len(patch.units) == 1:
            network.update(self.output, bias=network[self.output].bias + half)
        return True

    def find_patch(self, wanted: Mask, barred: Mask) -> Patch | None:
        """The planes that correct most for their number; a sphere only for rows too close for any plane."""
        task = self.task
        search = (task, self.network.inputs, self.sign, wanted, barred, self.rng)
        found = [find_slab(*search), find_ball(*search, flat=True) if task.two_valued else None]
        best = max(filter(None, found), key=lambda patch: patch.gain / len(patch.units), default=None)
        return best or find_ball(*search, flat=False)

    def _place(self, unit: Neuron) -> str:
        name = self.network.new_name("hidden")
        self.network.add_neurons({name: unit})
        return name

    def _clear(self) -> bool:
        """Whether the output's threshold is still clear of every row."""
        fields = self.task.field(self.network, self.output)
        return bool(np.abs(fields).min() > 1e-9 * np.abs(self.network[self.output].weights).sum())


class SphereLayer(HiddenLayer):
    """The hidden units are spheres. A plane over the inputs and ‖x‖² is one, so any rule can train them."""

    def fit_unit(self, on: Mask, row_weights: Array, rule: Rule | None = None) -> Neuron:
        inputs = self.task.inputs
        middle = np.average(inputs, axis=0, weights=row_weights)
        squares = np.square(inputs - middle).sum(axis=1)
        mean = np.average(squares, weights=row_weights)
        reach = np.sqrt(mean) or 1.0
        lifted = np.column_stack([self.inputs[:, 0], inputs - middle, (squares - mean) / reach])
        plane = fit_plane(rule or self.rule, lifted, on, row_weights, self.rng)
        bias, normal, curvature = plane[0], plane[1:-1], plane[-1]
        # A flat unit has its centre at infinity: bend it slightly.
        curvature = np.copysign(max(abs(curvature), 1e-3 * np.abs(plane).max()), curvature) / reach
        centre = middle - normal / (2 * curvature)
        squared_radius = np.square(centre - middle).sum() + mean - bias / curvature
        distances = np.column_stack([self.inputs[:, 0], np.square(inputs - centre).sum(axis=1)])
        side = np.sign(curvature)
        bias = settle_threshold(distances, side * np.array([-squared_radius, 1.0]))[0]
        weights = np.empty(0) if side > 0 else -np.ones(len(centre))
        return Neuron(self.sign, tuple(self.network.inputs), weights, bias, centre=centre, role="hidden")

    def find_patch(self, wanted: Mask, barred: Mask) -> Patch | None:
        return find_ball(self.task, self.network.inputs, self.sign, wanted, barred, self.rng, flat=False)
