"""Diagrams to explore, and what the inspector says of their parts.

The page's script lays nothing out, so each opened block is a picture drawn beforehand.
"""

from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from markupsafe import Markup

from neurogrow.arrays import evenly_spaced
from neurogrow.errors import OutputError
from neurogrow.explanation.wording import describe_value, format_answer
from neurogrow.network.neuron import Neuron
from neurogrow.text import count, printable
from neurogrow.views.captions import Captions, number
from neurogrow.views.diagram.diagram import LegendKey, Options, Vertex
from neurogrow.views.rendering import diagram_of, paint

PAGE = (970, 560)
"""What the viewer holds on a screen of 1280 × 800, with text of 9 pixels."""
MAX_MEMBERS = 100
"""How many of a block's neurons the inspector lists."""
MAX_NEURONS, MAX_WEIGHTS, MIN_WEIGHTS = 1000, 12_000, 12
"""The inspector's limits for the blocks of a network, for all its weights, and for one neuron's."""
Opened = tuple[str, ...]
DIGITS = 4
MAX_VALUES, MAX_CATEGORIES = 12, 30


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
        for place, part in enumerate(parts):
            part.data["part"], part.tip = str(place), ""  # the inspector takes the tooltip's place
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


def describe_neuron(captions: Captions, name: str, max_rows: int) -> dict[str, Any]:
    """Its facts as pairs, and a table of its weights. A row's last item is its weight as a share of the largest."""
    neuron, activation = captions.network[name], captions.network[name].activation
    meaning = captions.roles.get(neuron.role or "")
    facts = {
        "role": f"{neuron.role}: {meaning}" if meaning else neuron.role or captions.kinds.get(name, "output"),
        "answers": captions.outputs.get(name),
        "activation": activation.name,
        "bias": number(neuron.bias, DIGITS),
        "threshold": number(-neuron.bias, DIGITS) if activation.threshold and neuron.is_sum else None,
        "competes in": neuron.group,
        "runs if": neuron.gate and f"{neuron.gate} fires",
        "reached by": count(captions.reach[name], "training row") if name in captions.reach else None,
    }
    headings, labels, weights = _weights(captions, neuron)
    shown = list(range(len(weights)))
    if len(shown) > 12 and neuron.knots is None:
        shown.sort(key=lambda place: -abs(weights[place]))
    largest = max(map(abs, weights), default=0) or 1
    rows = [
        [*map(printable, labels[place]), number(weights[place], DIGITS), round(weights[place] / largest, 2)]
        for place in shown[:max_rows]
    ]
    return {
        "name": printable(captions.full_name(name)),
        "facts": [(key, printable(value)) for key, value in facts.items() if value],
        "headings": list(map(printable, headings)),
        "rows": rows,
        "rest": f"and {len(shown) - len(rows):,} more, which the model's file has" if len(shown) > len(rows) else "",
    }


def describe_column(captions: Captions, column: str) -> dict[str, Any] | None:
    """Its effect in the same form, if the diagram draws that. The numbers are those of the page's plots."""
    if not (dependence := captions.dependence):
        return None
    encoding, (base,), rows = captions.encoding, dependence.base_answer, []
    for effect in dependence.effects_of(column):
        changes = effect.answers[:, 0] - base
        places = evenly_spaced(range(len(changes)), MAX_VALUES)
        for place in effect.strongest(MAX_CATEGORIES).tolist() if effect.kind == "category" else places:
            value = printable(describe_value(effect.kind, effect.values[place], effect.aspect))
            share = round(changes[place] / (np.abs(changes).max() or 1), 2)
            rows.append([value, format_answer(encoding, effect.answers[place, 0]), share])
    return {
        "name": "effect",
        "facts": [("base", format_answer(encoding, base))],
        "headings": [printable(column), printable(dependence.answer)],
        "rows": rows,
        "rest": "",
    }


def _weights(captions: Captions, neuron: Neuron) -> tuple[list[str], list[list[str]], list[float]]:
    """The table's headings, the cells before each weight, and the weights."""
    sources = captions.sources_of(neuron)
    if neuron.knots is not None:
        return [sources[0].name, "height"], [[sources[0].show(knot)] for knot in neuron.knots], neuron.weights.tolist()
    if neuron.look_up:
        return [sources[0].name, "entry"], [[text] for text in captions.entries_of(neuron)], neuron.weights.tolist()
    if neuron.centre is None:
        return ["from", "weight"], [[captions.full_name(source.name)] for source in sources], neuron.weights.tolist()
    cells = [[source.name, source.show(value)] for source, value in zip(sources, neuron.centre, strict=True)]
    return ["from", "centre", "weight"], cells, neuron.weights.tolist() or [1.0] * len(cells)
