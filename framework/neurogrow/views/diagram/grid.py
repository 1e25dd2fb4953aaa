"""Weights as marks where lines cross: Fahlman's grid for a cascade, and a bar chart for a single layer."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from neurogrow.network.network import Network
from neurogrow.text import count
from neurogrow.views.captions import Captions, number
from neurogrow.views.diagram.diagram import INK, MUTED, NEUTRAL, RULE, Arc, Attributes, Diagram, Options, Vertex
from neurogrow.views.diagram.digraph import INCH, check_size, fits, measure
from neurogrow.views.diagram.folding import Member
from neurogrow.views.diagram.markup import SMALL, cell, table, text
from neurogrow.views.diagram.nodes import block_node, input_node, inputs_block, neuron_node

MIN_CHARTED_INPUTS, MAX_NUMBERS, MAX_CATEGORIES = 9, 60, 3
SIZES = [(20, 18, 10), (18, 12, 8), (12, 12, 6), (10, 10, 5), (8, 8, 4), (6, 6, 3), (4, 4, 2), (3, 2, 1)]
"""How many inputs, hidden neurons and outputs to draw singly: the first of these that fits."""
BIAS, MORE_INPUTS = -1, -2


def is_cascade(network: Network) -> bool:
    """Whether every neuron sums the inputs and the hidden neuron before it, of which there are several."""
    hidden, inputs = network.hidden, network.inputs
    for place, name in enumerate([*hidden, *network.outputs]):
        neuron, earlier = network[name], hidden[:place]
        if neuron.gate or not neuron.is_sum or not {*inputs, *earlier[-1:]} <= {*neuron.sources} <= {*inputs, *earlier}:
            return False
    return len(hidden) >= 2


def is_wide_and_linear(captions: Captions) -> bool:
    network = captions.network
    reads_inputs = (n.is_sum and set(n.sources) <= captions.places.keys() for n in network.neurons.values())
    return len(captions.features) >= MIN_CHARTED_INPUTS and not network.hidden and all(reads_inputs)


def draw_grid(captions: Captions, options: Options) -> Diagram:
    if options.unfold:
        n_lines = len(captions.features) + captions.network.n_neurons
        n_marks = captions.network.n_parameters * (2 if options.weights else 1)
        check_size(captions, options, 2 * n_lines + n_marks, n_lines)
    closed = replace(options, opened=(), new=(), unfold=False)
    sizes = next((each for each in SIZES if fits(_Grid(captions, closed, *each).diagram)), SIZES[-1])
    return _Grid(captions, options, *sizes).diagram


class _Grid:
    """Upright, the sources' lines are rows that run to the right, and the neurons' lines are columns that run up."""

    def __init__(self, captions: Captions, options: Options, n_inputs: int, n_hidden: int, n_outputs: int) -> None:
        network = captions.network
        self.diagram = diagram = Diagram(captions, options, layout="nop", splines="line")
        self.upright = options.vertical is not False or not network.hidden
        self.weights: dict[Member, dict[Member, float]] = {
            name: dict(zip([BIAS, *captions.keys_of(neuron)], [neuron.bias, *neuron.weights.tolist()], strict=True))
            for name, neuron in network.neurons.items()
        }
        self.inputs = self._input_nodes(n_inputs)
        self.hidden = self._neuron_nodes(network.hidden, n_hidden)
        self.outputs = self._neuron_nodes(network.outputs, n_outputs)
        self.bar = 0 if self.hidden else min(170, 330 / len(self.outputs))
        """The length of a chart's longest bar."""
        crossings = (len(self.inputs) + len(self.hidden) / 2) * (len(self.hidden) + len(self.outputs))
        few = crossings <= MAX_NUMBERS * (2 if self.bar else 1)
        self.numbered = diagram.weighted and bool(options.weights or few)
        self.rows: dict[Member, float] = {}
        self.columns: dict[Member, float] = {}
        self._place_nodes()
        self._add_marks()

    def _input_nodes(self, usual: int) -> dict[Member, Vertex]:
        """Those with the largest weights, except that one column's many categories do not crowd out the others."""
        diagram, features = self.diagram, self.diagram.captions.features
        sizes = [max(abs(weights.get(place, 0)) for weights in self.weights.values()) for place in range(len(features))]
        by_column: dict[str, list[int]] = {}
        for place in np.argsort(np.negative(sizes), kind="stable").tolist():
            by_column.setdefault(features[place].column.name, []).append(place)
        crowding = {place: n >= MAX_CATEGORIES for places in by_column.values() for n, place in enumerate(places)}
        order = sorted(crowding, key=lambda place: (crowding[place], -sizes[place]))
        n_shown = diagram.options.count_shown([f"input {place}" for place in order], usual)
        shown = [place for place in crowding if place in order[:n_shown]]
        if diagram.network.hidden:
            shown.sort(reverse=not self.upright)
        nodes: dict[Member, Vertex] = {place: input_node(diagram, features[place].name) for place in shown}
        if rest := order[n_shown:]:
            nodes[MORE_INPUTS] = inputs_block(f"input {rest[0]}", count(len(rest), "more input"), [], [])
        if diagram.network.hidden:
            nodes[BIAS] = input_node(diagram, "bias: +1", derived=True)
        return {key: diagram.add(node) for key, node in nodes.items()}

    def _neuron_nodes(self, names: Sequence[str], usual: int) -> dict[Member, Vertex]:
        shown = self.diagram.options.count_shown(names, usual)
        nodes = [neuron_node(self.diagram, name, numbered=not self.diagram.network.hidden) for name in names[:shown]]
        nodes += [block_node(self.diagram, names[shown:])] if names[shown:] else []
        return {node.neurons[0]: self.diagram.add(node) for node in nodes}

    def _place_nodes(self) -> None:
        """The inputs run down from row 0, and the hidden neurons climb from there like stairs."""
        nodes = [self._put(node, 0, 0) for node in self.diagram.nodes.values()]
        measured, sides = measure(self.diagram), ("width", "height") if self.upright else ("height", "width")
        sizes = {node: [INCH * float(measured[f"node{n}"][side]) for side in sides] for n, node in enumerate(nodes)}
        min_column, min_row = ((62.0, 28) if self.upright else (30.0, 62)) if self.numbered else (24.0, 24)
        if self.bar:
            min_column, min_row = 2 * self.bar + (100 if self.numbered else 10), 24
        pitch = max(min_row, *(sizes[node][1] + 2 for node in self.inputs.values()))
        for place, (key, node) in enumerate(self.inputs.items()):
            self.rows[key] = -(place + 0.5) * pitch
            self._put(node, -sizes[node][0] / 2, self.rows[key])
        row, column, before = 12.0, -min_column / 2 if self.bar else 0.0, 0.0
        for key, node in (self.hidden | self.outputs).items():
            length, breadth = sizes[node]
            abreast = length if key in list(self.outputs)[1:] else 0
            self.columns[key] = column = column + max((before + abreast) / 2 + 12, min_column)
            self._put(node, column, row + breadth / 2)
            if key in self.hidden:
                self.rows[key] = row + breadth / 2
                row += max(breadth + (14 if self.numbered else 3), min_row)
            before = length

    def _add_marks(self) -> None:
        diagram, sources, targets = self.diagram, self.inputs | self.hidden, self.hidden | self.outputs
        joined = [(a, b) for b in targets for a in sources if a in self.weights[b] or "block" in sources[a].data]
        weights = {(a, b): self.weights[b][a] for a, b in joined if "block" not in sources[a].data | targets[b].data}
        largest = max(map(abs, weights.values()), default=0) or 1
        for key, node in sources.items():
            last = max((self.columns[b] for a, b in joined if a == key), default=0) + self.bar + 12
            end = self._add(f"{node.name} end", last, self.rows[key], {"style": "invis"})
            diagram.edges.append(Arc(node, end, {"arrowhead": "none", "color": RULE if self.bar else NEUTRAL}))
        for key, node in targets.items():
            start = self._add(f"{node.name} start", self.columns[key], min(self.rows.values()) - 12, {"style": "invis"})
            diagram.edges.append(Arc(start, node, {"color": MUTED}))
        for (a, b), weight in weights.items():
            self._mark(f"{sources[a].name} → {targets[b].name}", a, b, weight / largest)
        if self.hidden:
            diagram.explain("a weight into a hidden neuron", "■")
            diagram.explain("a weight into an output", "●")
            diagram.explain("Each neuron sums the lines that have a mark on the line into it.")
        if diagram.weighted:
            diagram.explain_signs(("■", "■"), "longer the bar" if self.bar else "larger the mark", largest)
            diagram.explain(diagram.captions.units)

    def _mark(self, name: str, source: Member, target: Member, fraction: float) -> None:
        """`fraction` is the weight over the largest one."""
        weighted, weight = self.diagram.weighted, self.weights[target][source]
        column, row, length = self.columns[target], self.rows[source], self.bar * fraction
        size = 4 + 12 * abs(fraction) ** 0.5 if weighted else 9
        width, height = (max(abs(length), 1), 14) if self.bar else (size, size)
        look: Attributes = {"shape": "box" if self.bar or target in self.hidden else "circle", "penwidth": 0}
        look |= {"width": width / INCH, "height": height / INCH}
        look["fillcolor"] = self.diagram.colour(weight) if weighted else INK
        self._add(name, column + length / 2, row, look).tip = number(weight) if weighted else ""
        if self.numbered:
            side = -1 if length < 0 or not self.upright else 1
            across, up = (length + 30 * side, 0) if self.bar else (35, 9) if self.upright else (-10, -33)
            written = text("≈ 0" if 0 < abs(fraction) < 1e-4 else number(weight), SMALL)
            node = self._add(f"{name} weight", column + across, row + up, {"shape": "plain", "style": "solid"})
            node.label = table([[cell(written, width=52, align="left" if side > 0 else "right")]])

    def _add(self, name: str, column: float, row: float, look: Attributes) -> Vertex:
        return self._put(self.diagram.add(Vertex(name, "", {"width": 0, "height": 0} | look)), column, row)

    def _put(self, node: Vertex, column: float, row: float) -> Vertex:
        x, y = (column, row) if self.upright else (row, -column)
        node.attributes["pos"] = f"{x:.1f},{y:.1f}"
        return node
