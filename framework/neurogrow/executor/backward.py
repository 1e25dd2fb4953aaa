"""The backward pass: a network as a differentiable function of a parameter vector."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise, starmap
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from neurogrow.arrays import Array, Index, Mask
from neurogrow.errors import TrainingError
from neurogrow.executor.compiler import compile_plan
from neurogrow.executor.field import entries_named, places_among, slopes_after
from neurogrow.executor.forward import Pass
from neurogrow.executor.plan import Layer
from neurogrow.network.network import Network

DrawMask = Callable[[tuple[int, ...]], NDArray[Any]]
"""Gives a dropout mask of a shape."""


class Differentiable:
    """The outputs of a network as a function of the weights, biases and centres of `neurons`.

    All layers' arrays are views into `store`, each laid out as weights, bias, centres. `free` picks
    the trainable entries from it; those, in that order, are the parameter vector.

    With `skip_frozen`, the neurons that training cannot change are left out of the plan, which then takes
    `task.signals(network, plan.inputs)` in place of the network's own inputs.
    """

    def __init__(self, network: Network, neurons: Sequence[str], *, skip_frozen: bool = False) -> None:
        for name in neurons:
            if not (activation := network[name].activation).differentiable:
                raise TrainingError(f"{name!r} is a {activation.name} unit, which has no gradient")
        self._network, self._trained = network, set(neurons)
        unaffected = set(network.graph) - network.downstream([*neurons, *network.outputs]) if skip_frozen else None
        self.plan = compile_plan(network, known=unaffected, trees=False)
        compiled = cast("tuple[Layer, ...]", self.plan.stages)
        self.store: Array = np.concatenate([part.ravel() for layer in compiled for part in _parts(layer)])
        spans = starmap(slice, pairwise([0, *accumulate(part.size for layer in compiled for part in _parts(layer))]))
        self._places = [[(next(spans), part.shape) for part in _parts(layer)] for layer in compiled]
        self.layers = [
            replace(layer, weights=weights, bias=bias, centres=centres[0] if centres else None)
            for layer, (weights, bias, *centres) in zip(compiled, self.split(self.store), strict=True)
        ]
        free, is_weight, is_height = np.zeros((3, len(self.store)), bool)
        self.curves: dict[str, slice] = {}
        """Each trained curve's and look-up's part of the parameters."""
        for layer, marks, ((span, _), *_) in zip(self.layers, self.split(free), self._places, strict=True):
            is_weight[span], is_height[span] = layer.is_sum, layer.is_table
            for row, name, columns in self._trained_in(layer):
                marks[0][row, columns] = network[name].weights.size > 0
                marks[1][row] = not layer.is_table  # whose entries do a bias's work
                if layer.centres is not None:
                    marks[2][row, columns] = True
                if layer.is_table:
                    self.curves[name] = slice(*(np.count_nonzero(free[:end]) for end in (span.start, span.stop)))
        self.free: Index = np.flatnonzero(free)
        self.is_weight: Mask = is_weight[self.free]
        """Which parameters are weights of a sum."""
        self.is_height: Mask = is_height[self.free]
        self._gradient = np.zeros_like(self.store)
        self._gradients = self.split(self._gradient)
        outputs = set(network.outputs)
        self._has_outputs = [not outputs.isdisjoint(layer.names) for layer in self.layers]

    @property
    def parameters(self) -> Array:
        """The current parameter vector."""
        return self.store[self.free]

    def forward(self, parameters: Array, inputs: Array, dropout: DrawMask | None = None) -> Pass:
        """Run all rows at once, in single precision if they are. The outputs are `values[:, plan.outputs]`."""
        self.store[self.free] = parameters
        done = Pass(self.plan, inputs)
        for number, layer in enumerate(self.layers):
            own = done.run(layer)
            nonlinear = layer.activation and not (layer.activation.joint or layer.activation.is_linear)
            if dropout and nonlinear and not self._has_outputs[number]:
                values = done.values[own].copy()
                done.dropped[number] = values, (mask := dropout(values.shape))
                done.values[own] *= mask
        return done

    def backward(
        self,
        done: Pass,
        slopes: Array,
        *,
        by_field: bool = False,
        deltas: Array | None = None,
        by_output: Array | None = None,
    ) -> Array:
        """The gradient of a loss, given its slopes, (rows, outputs), by the outputs or by their fields.

        `deltas`, (rows, slots), receives each row's slope by each neuron's field, and `by_output` by its output.
        """
        first = self.plan.n_inputs
        given = np.empty_like(done.values)
        given[:, first:] = 0
        given[:, self.plan.outputs] = slopes
        upstream = np.empty_like(given) if by_field else given
        if by_field:
            upstream[:, first:] = 0
        for number in reversed(range(len(self.layers))):
            layer, rows = self.layers[number], done.rows[number]
            if layer.activation is None or not layer.activation.differentiable:
                continue
            own = rows, layer.slots
            if by_field and number == len(self.layers) - 1:  # nothing reads the last layer
                delta = given[own]
            else:
                value, by_value = done.values[own], upstream[own]
                if number in done.dropped:
                    value, mask = done.dropped[number]
                    by_value = by_value * mask
                delta = layer.activation.backward(done.fields[own], value, by_value)
                if by_field and self._has_outputs[number]:
                    delta = delta + given[own]
            if layer.activation.joint and layer.centres is not None:
                delta = -delta
            if deltas is not None:
                deltas[own] = delta
            skip = int(layer.sources.searchsorted(first))  # the inputs come first, and need no slopes
            back = _through(layer, done.values[:, layer.reads][rows], delta, self._gradients[number], skip)
            if isinstance(rows, slice) and isinstance(reads := layer.reads, slice):
                upstream[:, reads.start + skip : reads.stop] += back
            else:
                upstream[np.ix_(np.arange(len(upstream))[rows], layer.sources[skip:])] += back
        if by_output is not None:
            by_output[:, first:] = upstream[:, first:]
        return self._gradient[self.free]

    def write(self, parameters: Array) -> None:
        """Put the parameters into the network, in one edit, even if time has run out: it ends the work."""
        self.store[self.free] = parameters
        changed = {}
        for layer in self.layers:
            for row, name, columns in self._trained_in(layer):
                neuron = self._network[name]
                weights = layer.weights[row, columns] if neuron.weights.size else neuron.weights
                centre = None if layer.centres is None else layer.centres[row, columns]
                changed[name] = replace(neuron, weights=weights, bias=layer.bias[row], centre=centre)
        with self._network.untimed():
            self._network.edit(changed)

    def trains(self, layer: Layer) -> bool:
        """Whether any of the layer's neurons is trained."""
        return not self._trained.isdisjoint(layer.names)

    def summed_inputs(self) -> Mask:
        """The plan's inputs that only weighted sums read, so that weights and biases can absorb a change of scale."""
        summed = np.ones(self.plan.n_slots, dtype=bool)
        for layer in self.layers:
            if not layer.is_sum:
                summed[layer.sources] = False
            if layer.gate is not None:
                summed[layer.gate] = False
        return summed[: self.plan.n_inputs]

    def rescale_inputs(self, centre: Array, scale: Array) -> None:
        """Change `store` so that it computes from (x − centre) / scale what it computed from x."""
        for layer in filter(lambda layer: layer.is_sum, self.layers):
            inputs = layer.sources[layer.sources < self.plan.n_inputs]
            layer.bias[:] += layer.weights[:, : len(inputs)] @ centre[inputs]
            layer.weights[:, : len(inputs)] *= scale[inputs]

    def by_source(self, of_inputs: Array, otherwise: float) -> Array:
        """A vector like `store`, in which each weight on an input has that input's entry of `of_inputs`."""
        spread = np.full(len(self.store), otherwise)
        for layer, (weights, *_) in zip(self.layers, self.split(spread), strict=True):
            if layer.is_sum:
                inputs = layer.sources[layer.sources < self.plan.n_inputs]
                weights[:, : len(inputs)] = of_inputs[inputs]
        return spread

    def by_neuron(self, vector: Array) -> dict[str, Array]:
        """Each trained neuron's part of the parameters or of the gradient: its bias, and then its weights."""
        store = np.zeros_like(self.store)
        store[self.free] = vector
        return {
            name: np.append(biases[row], weights[row, columns])
            for layer, (weights, biases, *_) in zip(self.layers, self.split(store), strict=True)
            for row, name, columns in self._trained_in(layer)
        }

    def _trained_in(self, layer: Layer) -> list[tuple[int, str, Index]]:
        """Each trained neuron's row in the layer, its name, and its columns."""
        return [(row, name, layer.columns[row]) for row, name in enumerate(layer.names) if name in self._trained]

    def split(self, flat: NDArray[Any]) -> list[list[NDArray[Any]]]:
        """Views of a vector that is laid out like `store`: for each layer its weights, bias and any centres."""
        return [[flat[span].reshape(shape) for span, shape in places] for places in self._places]


def hat_functions(values: Array, knots: Array) -> Array:
    """How much each knot's height counts in a curve at each value, (values, knots)."""
    places = places_among(knots, values)
    return np.asarray(np.maximum(1 - np.abs(places[:, None] - np.arange(len(knots))), 0))


def _parts(layer: Layer) -> list[Array]:
    return [layer.weights, layer.bias, *([] if layer.centres is None else [layer.centres])]


def _through(layer: Layer, signals: Array, delta: Array, parts: list[Array], skip: int) -> Array:
    """Fill in the layer's gradient, and return the slopes by its sources, less the first `skip`."""
    parts[1][:] = delta.sum(axis=0)
    if layer.knots is not None:
        parts[0][:] = delta.T @ hat_functions(signals[:, 0], layer.knots)
        if skip:
            return signals[:, :0]
        gradients = np.r_[0, slopes_after(layer.knots, layer.weights[0])]
        return np.asarray(delta * gradients[np.searchsorted(layer.knots, signals)])
    if layer.look_up:
        n_entries = layer.weights.shape[1]
        named = entries_named(signals, n_entries).ravel()
        parts[0][0] = np.bincount(named, delta.repeat(signals.shape[1]), n_entries + 1)[:-1]
        return np.zeros_like(signals[:, skip:])
    if layer.centres is None:
        parts[0][:] = delta.T @ signals
        # `dot` hands a product with one neuron to BLAS, where `@` falls back on a slow loop.
        return np.asarray(np.dot(layer.weights[:, skip:].T.astype(delta.dtype), delta.T).T)
    back = np.zeros_like(signals)
    for unit, centre in enumerate(layer.centres):
        offset = signals - centre
        pull = 2 * delta[:, [unit]] * offset * layer.weights[unit]
        parts[0][unit] = delta[:, unit] @ np.square(offset)
        parts[2][unit] = -pull.sum(axis=0)
        back += pull
    return back[:, skip:]
