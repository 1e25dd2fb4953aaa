"""NetSpheres (Torres Moreno and Gordon 1998)."""

from dataclasses import replace

import numpy as np

from neurogrow import Neuron, Rule
from neurogrow.toolkit import Array, Mask, settle_threshold
from neurogrow_plugins.strategies.threshold._hidden_layer import HiddenLayer
from neurogrow_plugins.strategies.threshold._patches import Patch, find_ball
from neurogrow_plugins.strategies.threshold._planes import fit_plane
from neurogrow_plugins.strategies.threshold.netlines import NetLines

MIN_CURVATURE = 1e-3
"""A flat unit would have its centre at infinity, so it is bent by this share of its largest weight."""


class SphereLayer(HiddenLayer):
    """A plane over the inputs and ‖x‖² is a sphere over the inputs, so any threshold rule can train one."""

    def fit_unit(self, rule: Rule, on: Mask, row_weights: Array) -> tuple[Neuron, Mask]:
        inputs, ones = self.task.inputs, self.inputs[:, 0]
        sample_weights = row_weights / row_weights.sum()
        middle = sample_weights @ inputs
        offsets = inputs - middle
        squares = np.vecdot(offsets, offsets)
        mean_square = sample_weights @ squares
        reach = np.sqrt(mean_square) or 1.0
        lifted = np.column_stack([ones, offsets, (squares - mean_square) / reach])
        plane = fit_plane(rule, lifted, on, row_weights, self.rng)

        side = 1.0 if plane[-1] >= 0 else -1.0
        curvature = side * max(abs(plane[-1]), MIN_CURVATURE * np.abs(plane).max()) / reach
        centre = middle - plane[1:-1] / (2 * curvature)
        squared_radius = np.square(centre - middle).sum() + mean_square - plane[0] / curvature
        offsets = inputs - centre
        distances = np.vecdot(offsets, offsets)
        far = distances.max() or 1.0
        settled = settle_threshold(np.column_stack([ones, distances / far]), side * np.array([-squared_radius, far]))
        weights = np.empty(0) if side > 0 else -np.ones(len(centre))
        unit = Neuron(self.sign, tuple(self.network.inputs), weights, settled[0], centre=centre, role="hidden")
        return unit, side * distances + unit.bias >= 0

    def find_patch(self, wanted: Mask, barred: Mask) -> Patch | None:
        return find_ball(self.task, self.network.inputs, self.sign, wanted, barred, self.rng, flat=False)

    def train_output(self) -> None:
        """First make every sphere fire on its outside, in which form it stores only a centre and a radius."""
        network, output = self.network, self.network[self.output]
        inward = {name: network[name] for name in output.sources if network[name].weights.size}
        turned = {name: replace(unit, weights=np.empty(0), bias=-unit.bias) for name, unit in inward.items()}
        signs = [-1 if name in inward else 1 for name in output.sources]
        if turned:
            network.edit(turned | {self.output: replace(output, weights=output.weights * signs)})
        super().train_output()


class NetSpheres(NetLines):
    """Grow one hidden layer of spheres; each learns where the output is wrong (Torres Moreno and Gordon 1998).

    This is NetLines with distance units. Every step lowers the training error, so growth ends with none.
    """

    name = "netspheres"
    layer = SphereLayer
