"""The edges of a folded network: the weights that each stands for, and its colour, thickness and number."""

import math
from collections import Counter
from collections.abc import Hashable
from functools import cached_property
from itertools import combinations, product

import networkx as nx

from neurogrow.views.captions import number
from neurogrow.views.diagram.diagram import INK, MUTED, NEUTRAL, WHITE, Arc, Attributes, Diagram, LegendKey, Vertex
from neurogrow.views.diagram.digraph import coordinates, measure
from neurogrow.views.diagram.folding import Folding
from neurogrow.views.diagram.markup import SMALL, cell, table, text

MAX_BREADTH, MAX_READABLE_SPANS = 26, 330
"""More nodes in a layer fit no page, and more edges cannot be told apart."""
Ends = tuple[Hashable, Hashable]
Bundle = dict[Ends, float | None]
"""The weights from one node to another, by source and target. None for an edge that has knots or a centre instead."""
MAX_ARROWS = 40
MIN_THICKNESS, MAX_THICKNESS = 0.4, 3.4
NUMBER_WIDTH, NUMBER_HEIGHT = 34, 12
THIN: Attributes = {"arrowhead": "none", "penwidth": 0.6}


class Wiring:
    """In a tree of daughters, every neuron reads all the inputs, so these are left out."""

    def __init__(self, folding: Folding) -> None:
        self.inputs_inside = bool(folding.corrects)
        self.members = folding.members()
        node_of = {member: key for key, members in self.members.items() for member in members}
        self.inputs = [key for key, members in self.members.items() if members[0] not in folding.neurons]
        bundles: dict[Ends, Bundle] = {}
        self.gates: set[Ends] = set()
        for name, neuron in folding.neurons.items():
            for place, source in enumerate(folding.captions.keys_of(neuron)):
                # A distance unit's weights on the inputs are told by its radius.
                summed = neuron.is_sum or (self.inputs_inside and source in folding.neurons and neuron.weights.size)
                bundle = bundles.setdefault((node_of[source], node_of[name]), {})
                bundle[source, name] = float(neuron.weights[place]) if summed else None
            for gate in folding.captions.places.get(neuron.gate, [neuron.gate]) if neuron.gate else ():
                self.gates.add(ends := (node_of[gate], node_of[name]))
                bundles.setdefault(ends, {})
        for key in self.inputs if self.inputs_inside else ():
            del self.members[key]
        self.bundles = {(a, b): each for (a, b), each in bundles.items() if a != b and a in self.members}
        self.graph: nx.DiGraph[Hashable] = nx.DiGraph(list(self.bundles))
        self.graph.add_nodes_from(self.members)

    @cached_property
    def layers(self) -> dict[Hashable, int]:
        """The inputs are in layer 0, and every other node is as late as it can be."""
        backwards = list(nx.topological_generations(self.graph.reverse().subgraph(self.members.keys() - self.inputs)))
        layers = {key: len(backwards) - height for height, keys in enumerate(backwards) for key in keys}
        return {key: layers.get(key, 0) for key in self.members}

    def spans(self) -> int:
        """The edges, each counted for every layer that it crosses."""
        return sum(self.layers[target] - self.layers[source] for source, target in self.bundles)

    def skips_layers(self) -> bool:
        """Whether some edge passes a layer, however the nodes are ranked."""
        earliest = {key: n for n, keys in enumerate(nx.topological_generations(self.graph)) for key in keys}
        return all(any(rank[b] - rank[a] > 1 for a, b in self.bundles) for rank in (earliest, self.layers))

    def is_readable(self, max_spans: int) -> bool:
        if not nx.is_directed_acyclic_graph(self.graph):
            return False
        breadth = max(Counter(self.layers.values()).values(), default=0)
        return breadth <= MAX_BREADTH and self.spans() <= min(max_spans, MAX_READABLE_SPANS)


def add_edges(diagram: Diagram, wiring: Wiring, nodes: dict[object, Vertex]) -> None:
    singles = {ends: bundle.get(ends) for ends, bundle in wiring.bundles.items() if diagram.weighted}
    weights = {ends: weight for ends, weight in singles.items() if weight is not None}  # a block's edges have none
    largest = max(map(abs, weights.values()), default=0) or 1
    if weights:
        diagram.explain_signs(("━━", "╍╍" if diagram.options.greyscale else "━━"), "heavier the line", largest)
    sides = "ns" if diagram.attributes["rankdir"] == "BT" else "ew"
    usual: Attributes = {} if wiring.inputs_inside else {"tailport": sides[0], "headport": sides[1]}
    if len(wiring.bundles) > MAX_ARROWS:
        usual["arrowhead"] = "none"
    for (a, b), bundle in wiring.bundles.items():
        source, target = nodes[a], nodes[b]
        if (a, b) in wiring.gates:
            diagram.keys["a gate: the neuron runs where this one is positive"] = LegendKey("╌╌")
            diagram.edges.append(Arc(source, target, {"color": INK, "style": "dashed"}))
        if (weight := weights.get((a, b))) is not None:
            thickness = MIN_THICKNESS + (MAX_THICKNESS - MIN_THICKNESS) * abs(weight) / largest
            look = usual | {"color": diagram.colour(weight), "penwidth": round(thickness, 2)}
            if diagram.options.greyscale and weight < 0:
                look["style"] = "dashed"
            diagram.edges.append(Arc(source, target, look, weight))
        elif bundle:
            looks = _lines(diagram, source, target, bundle, sides)
            diagram.edges += [Arc(source, target, usual | look) for look in looks]


def write_beside(diagram: Diagram) -> bool:
    """The numbers are always apart, since Graphviz bends the edges to make room for them."""
    diagram.attributes |= {"splines": "true", "nodesep": 0.1}
    for edge in diagram.edges:
        if edge.weight is not None:
            edge.attributes["label"] = f"<{_written(diagram, edge.weight)}>"
    return True


def write_on(diagram: Diagram) -> bool:
    """Write each number on its edge, and return whether all are apart."""
    laid_out = measure(diagram)
    fan_out, fan_in = Counter(e.source for e in diagram.edges), Counter(e.target for e in diagram.edges)
    for place, (source, target, look, weight) in enumerate(diagram.edges):
        if weight is not None:
            # Between two full layers, the edges are evenly spaced at 1 / (fan + 1) of the way from either end.
            end, fan = ("tail", fan_out[source]) if fan_out[source] < fan_in[target] else ("head", fan_in[target])
            tip, start, *_ = laid_out[f"edge{place}"]["pos"].removeprefix("e,").split()
            distance = math.dist(coordinates(start), coordinates(tip)) / max(fan + 1, 2.5)
            look[f"{end}label"] = f"<{table([[cell(_written(diagram, weight))]], bgcolor=WHITE)}>"
            look |= {"labelangle": 0, "labeldistance": distance / 10}
    parts = measure(diagram).values()
    points = [coordinates(part[key]) for part in parts for key in ("head_lp", "tail_lp") if key in part]
    return all(abs(x - u) >= NUMBER_WIDTH or abs(y - v) >= NUMBER_HEIGHT for (x, y), (u, v) in combinations(points, 2))


def _written(diagram: Diagram, weight: float) -> str:
    return text(number(weight), SMALL, INK if diagram.options.greyscale else diagram.colour(weight))


def _lines(diagram: Diagram, source: Vertex, target: Vertex, bundle: Bundle, sides: str) -> list[Attributes]:
    """One grey line or, to and from the sample units of a layer, a few that show how the layers are joined."""
    tails: list[Attributes] = [{"tailport": f"unit{port}:{sides[0]}"} for port in range(source.ports)]
    heads: list[Attributes] = [{"headport": f"unit{port}:{sides[1]}"} for port in range(target.ports)]
    sources, targets = map(set, zip(*bundle, strict=True))
    if 1 < len(bundle) == len(sources) == len(targets) and source.data.get("block") in source.neurons:
        diagram.keys["each neuron of one block feeds one of the next"] = LegendKey("┈┈", MUTED)
        pairs = [tail | head for tail, head in zip(tails, heads, strict=False)]
        return [ports | {"style": "dotted", "color": MUTED} for ports in pairs or [{}]]
    if list(bundle.values()) == [None]:
        diagram.keys["the input of a curve, look-up or distance: it has no one weight"] = LegendKey("──", NEUTRAL)
    if (tails and heads) or ((tails or heads) and diagram.attributes["splines"] == "line"):
        return [tail | head | THIN for tail, head in product(tails or [{}], heads or [{}])]
    return [{}]
