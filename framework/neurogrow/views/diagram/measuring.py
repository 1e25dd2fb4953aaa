"""Asking Graphviz how much room a diagram takes."""

import json
from functools import lru_cache
from typing import Any

from neurogrow.errors import OutputError
from neurogrow.views.captions import Captions
from neurogrow.views.diagram.diagram import Diagram
from neurogrow.views.diagram.digraph import digraph_of
from neurogrow.views.diagram.engine import run_graphviz
from neurogrow.views.diagram.options import Options

INCH = 72
"""Graphviz gives sizes in inches and positions in points. A point is a pixel of our SVG."""
MAX_NODES = 1000


def measure(diagram: Diagram) -> dict[str, dict[str, Any]]:
    """The attributes of the graph and of each node and edge once they are laid out, by id."""
    return _measure(digraph_of(diagram).source)


def coordinates(position: str) -> list[float]:
    return [float(part) for part in position.split(",")]


def fits(diagram: Diagram, room: tuple[float, float] | None = None) -> bool:
    left, bottom, right, top = coordinates(measure(diagram)["graph"]["bb"])
    width, height = room or diagram.options.page
    return right - left <= width and top - bottom <= height


def check_size(captions: Captions, options: Options, nodes: int, spans: int) -> None:
    if nodes > MAX_NODES or spans > options.max_spans:
        needs = f"{nodes:,} nodes and {spans:,} edge segments, of at most {MAX_NODES:,} and {options.max_spans:,}"
        raise OutputError(f"a network of {captions.size} is too large to draw unfolded: it has {needs}. Draw it folded")


@lru_cache(maxsize=32)  # the report folds a network again for each block that it opens
def _measure(source: str) -> dict[str, dict[str, Any]]:
    graph = json.loads(run_graphviz(source, "json0")[0], strict=False)
    parts = [*graph.get("objects", ()), *graph.get("edges", ())]
    return {"graph": graph} | {part["id"]: part for part in parts if "id" in part}
