"""Widening a network: new curves, look-ups and units, which at first change its function little."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from neurogrow import Network, Neuron, Task
from neurogrow.toolkit import Array, Budget
from neurogrow_plugins.strategies.widen._columns import Columns

MAX_RANK = 8
"""A column has a curve for each output, or this many that the outputs share."""
CURVES, LOOK_UPS = 3, 4
"""For each column, to feed the hidden units. With several they can mark out a place, such as a town or a rush hour."""
ALL_CURVES = 90
"""The hidden units of a wide table read about this many curves in all."""
FIRST_CURVE, FIRST_ENTRY, FIRST_BIAS, FIRST_SAY = 0.6, 0.3, 0.3, 0.1
"""The spreads of a new curve's heights, a look-up's entries, a unit's bias, and its weights to the outputs."""
CLIP = 4.0
"""Hidden units read each number up to this many standard deviations, and never beyond the training range."""


class Draft:
    """A network's neurons while they are added to. It may grow past the network's budget, until it is pruned."""

    def __init__(self, network: Network, columns: Columns, rng: Generator) -> None:
        self._network, self._columns, self._rng = network, columns, rng
        self._linear = network.activation("linear")
        self.neurons, self.outputs = network.neurons, network.outputs

    def network(self) -> Network:
        snapshot = replace(self._network.snapshot(), neurons=self._in_order(), outputs=tuple(self.outputs))
        network = Network.from_snapshot(snapshot, self._network.registry)
        network.prefix, network.budget = self._network.prefix, Budget(deadline=self._network.budget.deadline)
        return network

    def add_linear_model(self, task: Task) -> None:
        """The outputs, which read each number and flag, and look-ups of each index."""
        if not self.outputs:
            self._add_outputs(task)
        self._connect(self.outputs, [*self._columns.flags, *self._columns.knots])
        for source, named in self._columns.named.items():
            self._add_direct(Neuron(self._linear, (source,), np.zeros(len(named)), role="look-up", look_up=True))

    def add_additive_model(self) -> None:
        """Level curves of each number, which the outputs read."""
        for source, knots in self._columns.knots.items():
            self._add_direct(Neuron(self._linear, (source,), np.zeros(len(knots)), role="curve", knots=knots))

    def add_layers(self, widths: Sequence[int], unit: str, with_curves: bool, steepness: float) -> None:
        """Random units, until the hidden layers have these widths, on embeddings of their own of each column."""
        layers = self._layers()
        sources = [*self._columns.flags, *self._add_embeddings(self._sources(layers[0]), with_curves)]
        for width, units in zip(widths, layers, strict=True):
            if not width:
                break
            self._connect(units, sources)
            weights = self._rng.normal(0, steepness * len(sources) ** -0.5, (max(width - len(units), 0), len(sources)))
            biases = self._rng.normal(0, FIRST_BIAS * steepness, len(weights))
            activation = self._network.activation(unit)
            new = [
                Neuron(activation, tuple(sources), own, bias, role="hidden")
                for own, bias in zip(weights, biases, strict=True)
            ]
            sources = [*units, *map(self._add, new)]
        self._connect(self.outputs, sources, FIRST_SAY)

    def reconnect(self) -> None:
        """Put back, at 0, the edges that pruning has taken from between the neurons that are left."""
        for layer in (*self._layers(), self.outputs):
            self._connect(layer, self._sources(layer))

    def refine_tables(self) -> None:
        """Put back the knots and entries that pruning has taken, and add those that new rows call for."""
        knots = dict(self._columns.knots)
        tables = {name: neuron for name, neuron in self.neurons.items() if not neuron.is_sum and neuron.sources}
        for neuron in tables.values():
            if neuron.knots is not None and not neuron.frozen and (source := neuron.sources[0]) in knots:
                knots[source] = np.union1d(knots[source], neuron.knots)
        for name, neuron in tables.items():
            source = neuron.sources[0]
            if neuron.role == "clip" and source in knots:
                self.neurons[name] = self._clip(source, knots[source])
            elif neuron.knots is not None and not neuron.frozen and source in knots:
                heights = np.interp(knots[source], neuron.knots, neuron.weights)
                self.neurons[name] = replace(neuron, knots=knots[source], weights=heights)
            elif neuron.look_up and source in self._columns.named:
                more = max(len(self._columns.named[source]) - len(neuron.weights), 0)
                self.neurons[name] = replace(neuron, weights=np.r_[neuron.weights, np.zeros(more)])

    def _add_outputs(self, task: Task) -> None:
        """They start at the targets' base rates."""
        activation, biases = self._network.activation(task.output_activation), task.best_constant()
        output = Neuron(activation, group="classes" if activation.joint else None, role="output")
        if exposure := self._columns.exposure:
            output = replace(output, sources=(exposure,), weights=np.ones(1))
        if not activation.is_linear:
            rates = biases.clip(1e-4, 1 - 1e-4 if task.has_labels else None)
            biases = np.log(rates / (1 - rates) if activation.name == "logistic" else rates)
        self.outputs = [self._add(replace(output, bias=bias)) for bias in biases]

    def _add_direct(self, table: Neuron) -> None:
        """Copies of a level curve or look-up, until the outputs read enough of its column."""
        n_outputs = len(self.outputs)
        rank = min(n_outputs, MAX_RANK)
        for number in range(len(self._like(table, self._sources(self.outputs))), rank):
            weights = np.eye(rank)[number] if rank == n_outputs else self._rng.normal(0, rank**-0.5, n_outputs)
            name = self._add(table)
            for output, weight in zip(self.outputs, weights, strict=True):
                self._extend(output, [name], np.array([weight]))

    def _add_embeddings(self, present: Sequence[str], with_curves: bool) -> list[str]:
        """What the first hidden layer reads, which is not what the outputs read: that would cost it its freedom."""
        columns, rng, names = self._columns, self._rng, list(present)
        n_columns = len(columns.knots) + len(columns.named)
        n_curves = min(CURVES, ALL_CURVES // max(n_columns, 1)) if with_curves else 0
        for source, knots in columns.knots.items():
            if not self._like(clip := self._clip(source, knots), present):
                names.append(self._add(clip))
            curve = Neuron(self._linear, (source,), np.zeros(len(knots)), role="curve", knots=knots)
            for _ in range(n_curves - len(self._like(curve, present))):
                walk = np.cumsum(rng.normal(0, FIRST_CURVE / np.sqrt(len(knots)), len(knots)))
                names.append(self._add(replace(curve, weights=walk - walk.mean())))
        for source, named in columns.named.items():
            look_up = Neuron(self._linear, (source,), np.zeros(len(named)), role="look-up", look_up=True)
            wanted = max(min(LOOK_UPS, len(named) - 1, ALL_CURVES // n_columns + 1), 1)
            for _ in range(wanted - len(self._like(look_up, present))):
                entries = rng.normal(0, FIRST_ENTRY, len(named)) * named
                names.append(self._add(replace(look_up, weights=entries)))
        return [name for name in names if name not in columns.flags]

    def _clip(self, source: str, knots: Array) -> Neuron:
        ends = knots[[0, -1]].clip(-CLIP, CLIP)
        ends = ends if ends[0] < ends[1] else knots[[0, -1]]
        return Neuron(self._linear, (source,), ends, role="clip", frozen=True, knots=ends)

    def _in_order(self) -> dict[str, Neuron]:
        """From the inputs to the outputs, in which order a network is built soonest."""
        last = dict.fromkeys(name for layer in (*self._layers(), self.outputs) for name in layer)
        return {name: self.neurons[name] for name in (*(name for name in self.neurons if name not in last), *last)}

    def _layers(self) -> tuple[list[str], list[str]]:
        """The hidden units that read no others, and those that do."""
        hidden = {name: n for name, n in self.neurons.items() if n.role == "hidden" and n.is_sum and not n.frozen}
        second = [name for name, unit in hidden.items() if not hidden.keys().isdisjoint(unit.sources)]
        return [name for name in hidden if name not in second], second

    def _sources(self, names: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(source for name in names for source in self.neurons[name].sources))

    def _like(self, table: Neuron, among: Iterable[str]) -> list[str]:
        """Those of its role and its column."""
        known = (name for name in among if name in self.neurons)
        return [
            name
            for name in known
            if (self.neurons[name].role, self.neurons[name].sources) == (table.role, table.sources)
        ]

    def _add(self, neuron: Neuron) -> str:
        name = self._network.new_name(neuron.role or "n")
        self.neurons[name] = neuron
        return name

    def _connect(self, readers: Iterable[str], sources: Sequence[str], spread: float = 0.0) -> None:
        for name in readers:
            own = set(self.neurons[name].sources)
            if missing := [source for source in sources if source not in own]:
                self._extend(name, missing, self._rng.normal(0, spread, len(missing)))

    def _extend(self, name: str, sources: Sequence[str], weights: Array) -> None:
        neuron = self.neurons[name]
        self.neurons[name] = replace(
            neuron, sources=(*neuron.sources, *sources), weights=np.concatenate([neuron.weights, weights])
        )
