"""A diagram as a `graphviz.Digraph`, and what comes back from Graphviz: the room that it takes, and its SVG."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, cast
from xml.etree import ElementTree

import graphviz

from neurogrow.errors import OutputError
from neurogrow.text import printable
from neurogrow.views.captions import Captions, number
from neurogrow.views.diagram.diagram import INK, MUTED, NEUTRAL, WHITE, Attributes, Diagram, Enclosure, Options, Vertex
from neurogrow.views.diagram.engine import InProcessDigraph, run_graphviz
from neurogrow.views.diagram.markup import SMALL, text

FONT = "DejaVu Sans,Verdana,sans-serif"
"""The two are about equally wide, so an SVG that was measured in one can be shown in the other."""
INCH = 72
"""Graphviz gives sizes in inches and positions in points. A point is a pixel of our SVG."""
MAX_NODES = 1000
SVG = "http://www.w3.org/2000/svg"


def digraph_of(diagram: Diagram) -> graphviz.Digraph:
    """Without its title and legend. Nodes and edges have their numbers as ids."""
    graph = InProcessDigraph("network")
    graph.graph_attr.update(_texts({"fontname": FONT, "pad": 0.15, "outputorder": "edgesfirst"} | diagram.attributes))
    graph.node_attr.update(fontname=FONT, shape="box", style="filled", color=INK, fillcolor=WHITE)
    graph.node_attr.update(width="0.4", height="0.3", margin="0.08,0.04")
    graph.edge_attr.update(fontname=FONT, fontsize=str(SMALL), color=NEUTRAL, arrowsize="0.6")
    for place, node in enumerate(diagram.nodes.values()):
        label = f"<{node.label}>" if node.label else ""
        graph.node(_name(node), label, id=f"node{place}", **_texts(node.attributes))
    turned = diagram.attributes.get("rankdir") == "LR"  # dot then runs a cluster's ranks backwards
    ranks = [rank[::-1] if turned and rank[0].enclosures else rank for rank in diagram.ranks]
    _group(graph, list(diagram.nodes.values()), ranks, depth=0)
    for place, edge in enumerate(diagram.edges):
        _connect(graph, edge.source, edge.target, {"id": f"edge{place}"} | edge.attributes)
    return graph


def measure(diagram: Diagram) -> dict[str, dict[str, Any]]:
    """The attributes of the graph and of each node and edge once they are laid out, by id."""
    return _measure(digraph_of(diagram).source)


def coordinates(position: str) -> list[float]:
    return [float(part) for part in position.split(",")]


def fits(diagram: Diagram, room: tuple[float, float] | None = None) -> bool:
    left, bottom, right, top = coordinates(measure(diagram)["graph"]["bb"])
    width, height = room or diagram.options.page
    return right - left <= width and top - bottom <= height


def annotate(svg: bytes, diagram: Diagram) -> bytes:
    """Make it ready for a web page: sized in pixels, with data attributes, and without ids."""
    root = ElementTree.fromstring(svg)
    for element in root.iter():
        element.tag = element.tag.removeprefix(f"{{{SVG}}}")
    root.set("xmlns", SVG)
    for side in ("width", "height"):
        root.set(side, root.attrib[side].removesuffix("pt"))
    parts = {f"node{place}": (node.tip, node.data) for place, node in enumerate(diagram.nodes.values())}
    parts |= {f"edge{n}": (number(edge.weight), {}) for n, edge in enumerate(diagram.edges) if edge.weight is not None}
    for group in root.iter("g"):
        tip, data = parts.get(group.attrib.pop("id", ""), ("", {}))
        group.attrib |= {f"data-{key}": printable(value) for key, value in data.items()}
        for title in group.findall("title"):
            title.text = printable(tip)
            if not tip:
                group.remove(title)
    return f"{ElementTree.tostring(root, encoding='unicode')}\n".encode()


def check_size(captions: Captions, options: Options, nodes: int, spans: int) -> None:
    if nodes > MAX_NODES or spans > options.max_spans:
        needs = f"{nodes:,} nodes and {spans:,} edge segments, of at most {MAX_NODES:,} and {options.max_spans:,}"
        raise OutputError(f"a network of {captions.size} is too large to draw unfolded: it has {needs}. Draw it folded")


@lru_cache(maxsize=32)  # the report folds a network again for each block that it opens
def _measure(source: str) -> dict[str, dict[str, Any]]:
    graph = json.loads(run_graphviz(source, "json0")[0], strict=False)
    parts = [*graph.get("objects", ()), *graph.get("edges", ())]
    return {"graph": graph} | {part["id"]: part for part in parts if "id" in part}


def _group(graph: graphviz.Digraph, nodes: Sequence[Vertex], ranks: Sequence[Sequence[Vertex]], depth: int) -> None:
    """Add the ranks and the clusters among these nodes, which share their first `depth` enclosures."""
    for rank in ranks:
        if len(rank) > 1 and rank[0] in nodes and len(rank[0].enclosures) == depth:
            with graph.subgraph(graph_attr={"rank": "same"}) as row:
                for before, after in pairwise(rank):
                    _connect(row, before, after, {"style": "invis"})  # or dot reorders them
    inner: dict[Enclosure, list[Vertex]] = {}
    for node in nodes:
        if len(node.enclosures) > depth:
            inner.setdefault(node.enclosures[depth], []).append(node)
    for (_, label, fill), members in inner.items():
        with graph.subgraph(name=f"cluster of {_name(members[0])}, level {depth}") as cluster:
            cluster.attr(label=f"<{text(label, SMALL, MUTED)}>" if label else "", labeljust="l", margin="6")
            cluster.attr(style="rounded,filled", fillcolor=fill or WHITE, color=fill if label else NEUTRAL)
            for node in members:
                cluster.node(_name(node))
            _group(cluster, members, ranks, depth + 1)


def _connect(graph: graphviz.Digraph, source: Vertex, target: Vertex, attributes: Attributes) -> None:
    """`Digraph.edge` would take a colon in a name for the start of a port."""
    tail, head = (_name(node).replace('"', r"\"") for node in (source, target))
    quoted = {key: value if value.startswith("<") else f'"{value}"' for key, value in _texts(attributes).items()}
    settings = (f"{key}={value}" for key, value in quoted.items())
    graph.body.append(f'\t"{tail}" -> "{head}" [{" ".join(settings)}]\n')


def _name(node: Vertex) -> str:
    """Graphviz copies into an SVG whatever looks like an entity, even one that XML does not know."""
    name = printable(graphviz.escape(node.name))
    return cast("str", graphviz.nohtml(re.sub(r"&(?=#?\w*;)", "&amp;", name)))


def _texts(attributes: Attributes) -> dict[str, str]:
    return {key: f"{value:.5g}" if isinstance(value, float) else str(value) for key, value in attributes.items()}
