"""Diagrams to explore. The page's script lays nothing out, so each opened block is a picture drawn beforehand."""

from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from markupsafe import Markup

from neurogrow.errors import OutputError
from neurogrow.text import printable
from neurogrow.views.captions import Captions
from neurogrow.views.diagram.diagram import LegendKey, Options, Vertex
from neurogrow.views.rendering import diagram_of, paint
from neurogrow.views.report.neurons import describe_column, describe_neuron

PAGE = (970, 560)
"""What the viewer holds on a screen of 1280 × 800, with text of 9 pixels."""
MAX_MEMBERS = 100
"""How many of a block's neurons the inspector lists."""
MAX_NEURONS, MAX_WEIGHTS, MIN_WEIGHTS = 1000, 12_000, 12
"""The inspector's limits for the blocks of a network, for all its weights, and for one neuron's."""
Opened = tuple[str, ...]


@dataclass
class View:
    """One picture. Each of its `parts` can be pointed at, and has its number in `data-part`."""

    svg: Markup
    legend: list[tuple[str, LegendKey | None]]
    parts: list[Vertex]

    @classmethod
    def of(cls, captions: Captions, options: Options) -> "View":
        diagram = diagram_of(captions, options)
        parts = [node for node in diagram.nodes.values() if node.neurons or node.data.keys() & {"block", "column"}]
        tips = [part.tip for part in parts]
        for number, part in enumerate(parts):
            part.data["part"], part.tip = str(number), ""  # the inspector takes the tooltip's place
        svg = Markup(paint(diagram, "svg").decode())
        return cls(svg, diagram.legend, [replace(part, tip=tip) for part, tip in zip(parts, tips, strict=True)])

    @property
    def blocks(self) -> list[str]:
        return [part.data["block"] for part in self.parts if "block" in part.data]


class Views:
    """A network's views, by the blocks that are open in each."""

    def __init__(self, captions: Captions, new: Collection[str] = ()) -> None:
        self.captions, self.options = captions, Options(legend=False, new=new, page=PAGE)
        self.views: dict[Opened, View] = {(): View.of(captions, self.options)}
        self._waiting: deque[Opened] = deque((block,) for block in self.views[()].blocks)

    def open_next(self) -> View | None:
        """Draw one more view, the outer blocks first, if any is left."""
        while self._waiting:
            opened = self._waiting.popleft()
            try:
                self.views[opened] = view = View.of(self.captions, replace(self.options, opened=opened))
            except OutputError:  # too large to lay out, so the block's card lists its neurons
                continue
            known = self.views[opened[:-1]].blocks
            self._waiting.extend((*opened, block) for block in view.blocks if block not in known)
            return view
        return None

    def as_data(self, share: float = 1) -> dict[str, Any]:
        """For the script. `share` is this diagram's part of the inspector's limits."""
        parts = [part for view in self.views.values() for part in view.parts]
        drawn = dict.fromkeys(part.neurons[0] for part in parts if part.neurons)
        listed = dict.fromkeys(name for part in parts for name in part.neurons[:MAX_MEMBERS] if name not in drawn)
        names = [*drawn, *list(listed)[: int(share * MAX_NEURONS)]]
        places = {name: place for place, name in enumerate(names)}
        sizes, room = [self.captions.network[name].n_parameters for name in names], int(share * MAX_WEIGHTS)
        max_rows = room if sum(sizes) <= room else max(room // len(names), MIN_WEIGHTS)
        views = [[self._part(opened, part, places) for part in view.parts] for opened, view in self.views.items()]
        return {"neurons": [describe_neuron(self.captions, name, max_rows) for name in names], "views": views}

    def _part(self, opened: Opened, part: Vertex, places: dict[str, int]) -> dict[str, Any]:
        neurons = [places[name] for name in part.neurons[:MAX_MEMBERS] if name in places]
        return {
            "title": printable(part.tip or part.name),
            "effect": describe_column(self.captions, part.data["column"]) if "column" in part.data else None,
            "neurons": neurons,
            "unlisted": len(part.neurons) - len(neurons),
            "opens": self._view_after(opened, part.data.get("block")),
        }

    def _view_after(self, opened: Opened, block: str | None) -> int | None:
        """The number of the view that has this block open too, or else in the place of an earlier one."""
        order = list(self.views)
        wanted = [(*opened[:kept], block) for kept in range(len(opened), -1, -1) if block is not None]
        return next((order.index(each) for each in wanted if each in self.views and each != opened), None)
