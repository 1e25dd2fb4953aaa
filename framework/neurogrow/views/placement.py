"""Where a diagram's nodes and edges go, in points, with y upwards.

Graphviz's own layered layout swings edges that skip a layer far around it, and loses the order in
which neurons were grown. Here they stand in columns, in that order, and an edge is straight unless
a node is in its way.
"""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import networkx as nx
import numpy as np

from neurogrow.arrays import Array, Mask

Link = tuple[Hashable, Hashable]

_ALONG = np.linspace(0, 1, 61)[:, None]
_BENDS = [0.0, *(sign * size for size in (*range(5, 120, 5), *range(120, 400, 20)) for sign in (1, -1))]


@dataclass
class Box:
    part: Literal["input", "hidden", "output"]
    width: float
    height: float
    round: bool = False
    lane: Hashable = None
    """Boxes of one lane, such as one class's subnetwork, stay together."""
    gate: Hashable = None
    column: int = 0
    x: float = 0.0
    y: float = 0.0

    def holds(self, points: Array, margin: float = 0.0) -> Mask:
        offsets = np.abs(points - (self.x, self.y)) / (self.width / 2 + margin, self.height / 2 + margin)
        return np.asarray((np.square(offsets).sum(axis=-1) if self.round else offsets.max(axis=-1)) < 1)


def place(boxes: Mapping[Hashable, Box], links: Sequence[Link], roomy: bool) -> None:
    """Set each box's position. `roomy` leaves space for numbers on the edges."""
    graph: nx.DiGraph[Hashable] = nx.DiGraph(links)
    graph.add_nodes_from(boxes)
    graph.add_edges_from((box.gate, key) for key, box in boxes.items() if box.gate is not None)
    _choose_columns(boxes, graph)
    spacing = 26 if roomy else 12
    inputs = [box for box in boxes.values() if box.part == "input"]
    lanes: dict[Hashable, dict[Hashable, Box]] = {box.lane: {} for box in boxes.values() if box.part == "output"}
    for key, box in boxes.items():
        if box.part != "input":
            lanes.setdefault(box.lane, {})[key] = box
    top = 0.0
    for lane in lanes.values():
        _arrange(lane, graph, spacing)
        high, low = _extent(list(lane.values()))
        for box in lane.values():
            box.y += top - high
        top -= high - low + 2.2 * spacing
    neurons = [box for box in boxes.values() if box.part != "input"]
    high, low = _extent(neurons)
    _stack(inputs, (high + low) / 2, spacing * (1.6 if len(inputs) <= 8 else 0.5))

    hidden = Counter(box.column for box in neurons if box.part == "hidden")
    fed = {boxes[target].column for source, target in links if boxes[source].part == "input"}
    if len(lanes) == 1 and set(hidden.values()) == {1} and max(fed, default=0) > 1:
        # A chain that the inputs feed all along: lower them, so that their edges fan out beneath it.
        outputs = [box for box in neurons if box.part == "output"]
        drop = _extent(inputs)[0] - (high + low) / 2 + 20 + 10 * len(hidden)
        for box in inputs + (outputs if len(outputs) > 1 else []):
            box.y -= drop
    high, low = _extent(list(boxes.values()))
    columns = max(box.column for box in neurons)
    gap = max(min(0.42 * (high - low), 190) / max(1, columns / 2.2), 30, min(95, 240 / columns) if roomy else 0)
    left, gated = 0.0, any(box.gate is not None for box in neurons)
    for column in range(columns + 1):
        members = [box for box in boxes.values() if box.column == column]
        width = max((box.width for box in members), default=0)
        for box in members:
            box.x, box.width = left + width / 2, width if box.part == "input" else box.width
        left += width + (max(gap, 60) if column == 0 else min(gap, 60) if gated else gap)


def _choose_columns(boxes: Mapping[Hashable, Box], graph: "nx.DiGraph[Hashable]") -> None:
    """A neuron stands just before the first that it feeds; a tree of gates grows from the left instead."""
    order = [key for key in nx.topological_sort(graph) if boxes[key].part != "input"]
    for key in order:
        boxes[key].column = 1 + max((boxes[source].column for source in graph.predecessors(key)), default=0)
    if any(box.gate is not None for box in boxes.values()):
        movable = [key for key in order if boxes[key].part == "output"]
    else:
        movable = order
    last = max(box.column for box in boxes.values())
    for key in reversed(movable):
        boxes[key].column = min((boxes[target].column - 1 for target in graph.successors(key)), default=last)


def _arrange(lane: Mapping[Hashable, Box], graph: "nx.DiGraph[Hashable]", spacing: float) -> None:
    """Lay a tree out with each parent opposite its children, and anything else as centred columns."""
    gated = any(box.gate is not None for box in lane.values())
    members = [key for key, box in lane.items() if not (gated and box.part == "output")]
    parents = {key: [lane[key].gate] if gated else list(graph.successors(key)) for key in members}
    placed = set()
    if all(len(found) <= 1 for found in parents.values()):
        floor = 0.0

        def hang(key: Hashable) -> None:
            nonlocal floor
            children = [child for child in members if parents[child] == [key]]
            for child in children:
                hang(child)
            if children:
                lane[key].y = (lane[children[0]].y + lane[children[-1]].y) / 2
            else:
                lane[key].y = floor - lane[key].height / 2
                floor -= lane[key].height + spacing * (0.6 if gated else 1)

        for root in (key for key in members if not any(parent in lane for parent in parents[key])):
            hang(root)
        placed = set(members)
    middle = sum(_extent([lane[key] for key in placed])) / 2 if placed else 0.0
    for column in {box.column for box in lane.values()}:
        stacked = [box for key, box in lane.items() if box.column == column and key not in placed]
        _stack(stacked, middle, spacing * (2 if len(stacked) <= 5 and stacked and stacked[0].part == "output" else 1))


def _stack(column: Sequence[Box], middle: float, spacing: float) -> None:
    top = middle + (sum(box.height + spacing for box in column) - spacing) / 2
    for box in column:
        box.y = top - box.height / 2
        top -= box.height + spacing


def _extent(boxes: Sequence[Box]) -> tuple[float, float]:
    return max(box.y + box.height / 2 for box in boxes), min(box.y - box.height / 2 for box in boxes)


def route(source: Box, target: Box, boxes: Sequence[Box], clearance: float = 3) -> Array:
    """Points along an edge, from the source's rim to the target's: the flattest arc that misses other boxes."""
    start = np.array([source.x + (0 if source.round else source.width / 2), source.y])
    end = np.array([target.x - (0 if target.round else target.width / 2), target.y])
    between = [box for box in boxes if source.column < box.column < target.column]
    lifts = np.array(_BENDS if between else [0.0]) * (1 if source.y >= target.y else -1)
    arcs = start + _ALONG * (end - start) + (2 * _ALONG * (1 - _ALONG) * (0, 1)) * lifts[:, None, None]
    hits = sum((box.holds(arcs, clearance).sum(axis=1) for box in between), np.zeros(len(lifts)))
    arc = arcs[int(np.argmin(hits + np.abs(lifts) / 200))]
    fine = np.column_stack([np.interp(np.linspace(0, 1, 600), _ALONG[:, 0], axis) for axis in arc.T])
    return np.asarray(fine[~source.holds(fine, -0.5) & ~target.holds(fine)])


def spline(points: Array, arrow: float) -> str:
    """An arc in the form of Graphviz's `pos`, stopping `arrow` points short to leave room for a head."""
    shaft = points[np.linalg.norm(points - points[-1], axis=1) >= arrow]
    start, middle, end = shaft[0], shaft[len(shaft) // 2], shaft[-1]
    control = 2 * middle - (start + end) / 2
    cubic = [start, (start + 2 * control) / 3, (end + 2 * control) / 3, end]
    head = [f"e,{points[-1][0]:.1f},{points[-1][1]:.1f}"] if arrow else []
    return " ".join([*head, *(f"{x:.1f},{y:.1f}" for x, y in cubic)])


def label_spots(arcs: Sequence[Array]) -> list[Array]:
    """For each arc, the point on it that is farthest from the other arcs and from the labels so far."""
    spots: list[Array] = []
    shares = np.linspace(0.12, 0.8, 18)
    for number, arc in enumerate(arcs):
        candidates = arc[(shares * len(arc)).astype(int)]
        others = np.vstack([[[1e6, 1e6]], *(other[::6] for n, other in enumerate(arcs) if n != number)])
        clear = np.linalg.norm((candidates[:, None] - others) / (1.5, 1), axis=2).min(axis=1)
        apart = np.linalg.norm((candidates[:, None] - [[1e6, 1e6], *spots]) / (2.2, 1), axis=2).min(axis=1)
        spots.append(
            candidates[np.argmax(np.minimum(clear, 14) + 3 * np.minimum(apart, 13) - 2 * np.abs(shares - 0.5))]
        )
    return spots
