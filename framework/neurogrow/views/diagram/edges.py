"""The edges of a diagram of layers: a weight's colour, thickness and number, and the lines between blocks."""

import math
from collections import Counter
from itertools import combinations, product

from neurogrow.views.captions import number
from neurogrow.views.diagram.diagram import INK, MUTED, NEUTRAL, WHITE, Arc, Attributes, Diagram, LegendKey, Vertex
from neurogrow.views.diagram.digraph import coordinates, measure
from neurogrow.views.diagram.markup import SMALL, cell, table, text
from neurogrow.views.diagram.wiring import Bundle, Wiring

MAX_ARROWS = 40
MIN_THICKNESS, MAX_THICKNESS = 0.4, 3.4
NUMBER_WIDTH, NUMBER_HEIGHT = 34, 12
THIN: Attributes = {"arrowhead": "none", "penwidth": 0.6}


def add_edges(diagram: Diagram, wiring: Wiring, nodes: dict[object, Vertex]) -> None:
    weights = wiring.single_weights() if diagram.weighted else {}
    largest = max(map(abs, weights.values()), default=0) or 1
    if weights:
        diagram.explain_signs(("━━", "╍╍" if diagram.options.greyscale else "━━"), "heavier the line", largest)
    sides = "ns" if diagram.attributes["rankdir"] == "BT" else "ew"
    usual: Attributes = {} if wiring.inputs_inside else {"tailport": sides[0], "headport": sides[1]}
    if len(wiring.bundles) > MAX_ARROWS:
        usual["arrowhead"] = "none"
    for (a, b), bundle in wiring.bundles.items():
        source, target = nodes[a], nodes[b]
        if bundle.gate:
            diagram.keys["a gate: the neuron runs where this one is positive"] = LegendKey("╌╌")
            diagram.edges.append(Arc(source, target, {"color": INK, "style": "dashed"}))
        if (weight := weights.get((a, b))) is not None:
            thickness = MIN_THICKNESS + (MAX_THICKNESS - MIN_THICKNESS) * abs(weight) / largest
            look = usual | {"color": diagram.colour(weight), "penwidth": round(thickness, 2)}
            if diagram.options.greyscale and weight < 0:
                look["style"] = "dashed"
            diagram.edges.append(Arc(source, target, look, weight))
        elif bundle.weights:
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
    if bundle.one_to_one and source.data.get("block") in source.neurons:
        diagram.keys["each neuron of one block feeds one of the next"] = LegendKey("┈┈", MUTED)
        pairs = [tail | head for tail, head in zip(tails, heads, strict=False)]
        return [ports | {"style": "dotted", "color": MUTED} for ports in pairs or [{}]]
    if None in bundle.weights.values() and len(bundle.weights) == 1:
        diagram.keys["the input of a curve, look-up or distance: it has no one weight"] = LegendKey("──", NEUTRAL)
    if (tails and heads) or ((tails or heads) and diagram.attributes["splines"] == "line"):
        return [tail | head | THIN for tail, head in product(tails or [{}], heads or [{}])]
    return [{}]
