"""Asking Graphviz how much room a diagram takes."""

import json
from functools import lru_cache
from typing import Any

from neurogrow.errors import OutputError
from neurogrow.views.captions import Captions
from neurogrow.views.diagram.diagram import Diagram
from neurogrow.views.diagram.digraph import digraph_of
from neurogrow.views.diagram.engine import run_graphviz

INCH = 72
"""Graphviz gives sizes in inches and positions in points. A point is a pixel of our SVG."""
MAX_NODES, MAX_SPANS = 1000, 2500
"""What Graphviz lays out in seconds. An edge has a span for each layer that it crosses."""


def measure(diagram: Diagram) -> dict[str, dict[str, Any]]:
    """The attributes of the graph and of each node and edge once they are laid out, by id."""
    return _measure(digraph_of(diagram).source)


def coordinates(position: str) -> list[float]:
    return [float(part) for part in position.split(",")]


def fits(diagram: Diagram, room: tuple[float, float] | None = None) -> bool:
    left, bottom, right, top = coordinates(measure(diagram)["graph"]["bb"])
    width, height = room or diagram.options.page
    return right - left <= width and top - bottom <= height


def check_size(captions: Captions, nodes: int, spans: int) -> None:
    if nodes > MAX_NODES or spans > MAX_SPANS:
        raise OutputError(
            f"a network of {captions.size} is too large to draw unfolded: it needs {nodes:,} nodes and {spans:,} edge "
            f"segments, and the limits are {MAX_NODES:,} and {MAX_SPANS:,}. Draw it folded, or export it as GraphML"
        )


@lru_cache(maxsize=32)  # the report folds a network again for each block that it opens
def _measure(source: str) -> dict[str, dict[str, Any]]:
    graph = json.loads(run_graphviz(source, "json0")[0], strict=False)
    parts = [*graph.get("objects", ()), *graph.get("edges", ())]
    return {"graph": graph} | {part["id"]: part for part in parts if "id" in part}
