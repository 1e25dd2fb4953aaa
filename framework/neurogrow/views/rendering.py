"""Drawing a network with Graphviz, in the way that suits its shape."""

import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import graphviz

from neurogrow.errors import NeurogrowWarning, OutputError
from neurogrow.files import DIAGRAM, format_of, write_atomically
from neurogrow.model.model import Model
from neurogrow.model.trees import branches_of
from neurogrow.network.network import Network
from neurogrow.views.captions import Captions
from neurogrow.views.diagram.diagram import Diagram, Options
from neurogrow.views.diagram.digraph import INCH, annotate, digraph_of, fits
from neurogrow.views.diagram.engine import run_graphviz
from neurogrow.views.diagram.grid import draw_grid, is_cascade, is_wide_and_linear
from neurogrow.views.diagram.layers import draw_layers
from neurogrow.views.diagram.markup import caption
from neurogrow.views.diagram.tree import draw_tree

SMALL_DRAWING = (860, 520)
"""A larger one has its legend in two columns."""


@dataclass(frozen=True)
class Picture:
    """A diagram that shows itself in a notebook."""

    svg: str = field(repr=False)

    def _repr_svg_(self) -> str:
        return self.svg


def render(
    subject: Model | Network,
    path: str | os.PathLike[str] | None = None,
    *,
    weights: bool | None = None,
    legend: bool = True,
    vertical: bool | None = None,
    greyscale: bool = False,
    engine: str | None = None,
    unfold: bool = False,
    graph_attr: Mapping[str, object] | None = None,
) -> Picture | None:
    """Write the diagram in the format that the suffix names or, with no path, return it for a notebook to show.

    `weights=True` writes the numbers, and False draws only the structure. `vertical` turns the picture. Left at None,
    both suit the network. `unfold` draws every neuron by itself. `engine` and `graph_attr` are Graphviz's.
    """
    options = Options(weights, legend, vertical, greyscale, engine, unfold, graph_attr)
    if path is None:
        return Picture(draw(Captions(subject), "svg", options).decode())
    write_atomically(path, draw(Captions(subject), format_of(path, DIAGRAM), options))
    return None


def to_graphviz(subject: Model | Network, **options: Any) -> graphviz.Digraph:
    return _finished(diagram_of(Captions(subject), Options(**options)))


def svg_of(subject: Model | Network) -> str:
    return draw(Captions(subject), "svg", Options()).decode()


def draw(captions: Captions, form: str, options: Options) -> bytes:
    return paint(diagram_of(captions, options), form)


def diagram_of(captions: Captions, options: Options) -> Diagram:
    """A grid is placed by us, so it is drawn only if no engine is asked for."""
    network = captions.network
    if network.outputs and (branches := branches_of(network)):
        return draw_tree(captions, options, branches)
    charted = captions.weighted and options.weights is not False and is_wide_and_linear(captions)
    if network.outputs and not options.engine and (charted or is_cascade(network)):
        return draw_grid(captions, options)
    return draw_layers(captions, options)


def paint(diagram: Diagram, form: str) -> bytes:
    """As svg, png, pdf, dot or gv. A PNG has twice the SVG's resolution."""
    graph = _finished(diagram)
    if form in ("dot", "gv"):
        return str(graph.source).encode()
    if form == "png":
        graph.graph_attr.setdefault("dpi", str(2 * INCH))
    content, messages = run_graphviz(graph.source, form)
    for message in messages if diagram.options.graph_attr else ():
        warnings.warn(f"Graphviz: {message}", NeurogrowWarning, stacklevel=4)
    return annotate(content, diagram) if form == "svg" else content


def _finished(diagram: Diagram) -> graphviz.Digraph:
    """The graph with its caption, and with the user's engine and attributes."""
    options, title = diagram.options, diagram.captions.title
    if options.engine not in (None, "dot"):
        _hand_to_engine(diagram)
    graph = digraph_of(diagram)
    graph.engine = options.engine or "dot"
    if options.legend and (title or diagram.legend):
        columns = 2 if options.unfold or not fits(diagram, SMALL_DRAWING) else 1
        graph.graph_attr["label"] = f"<{caption(title, diagram.legend, columns)}>"
    for key, value in (options.graph_attr or {}).items():
        if str(key).endswith("\\") or str(value).endswith("\\"):
            raise OutputError(f"the graph attribute {key}={value} ends in a backslash, which DOT cannot hold")
        graph.graph_attr[str(key)] = str(value)
    return graph


def _hand_to_engine(diagram: Diagram) -> None:
    """Leave out what only makes sense in layers: ranks, frames, and the sides at which edges meet nodes."""
    diagram.attributes = {"layout": diagram.options.engine, "overlap": "false", "sep": "+12"}
    diagram.ranks = []
    for node in diagram.nodes.values():
        node.enclosures = ()
    for edge in diagram.edges:
        edge.attributes.pop("tailport", None)
        edge.attributes.pop("headport", None)
