"""What a picture shows: nodes, edges, frames and a legend. Where they stand is for Graphviz to say."""

import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from neurogrow.errors import OutputError, suggest
from neurogrow.text import shorten
from neurogrow.views.captions import Captions, number

INK, MUTED, NEUTRAL, FAINT, WHITE = "#202124", "#5f6368", "#9aa0a6", "#f1f3f4", "#ffffff"
# Okabe and Ito's colours, which colour-blind readers can tell apart
POSITIVE, NEGATIVE, NEW = "#0072b2", "#d55e00", "#009e73"
PATCH = "patch"
COMMON_FILLS = {"look-up": "#cdeccf", "hidden": "#fbdc96", "output": "#b5dcf5", PATCH: "#ff9d9d"}
FILLS = ["#f9c784", "#a8dfcd", "#e8c3da", "#f4ee9a", "#cfc4ec", "#c6e3a4", "#b9cdf2", "#e3d2bd", "#a9e4ea"]
GREYS = ["#e6e6e6", "#c4c4c4", "#f7f7f7", "#d5d5d5"]
NEGATIVE_GREY, RULE = "#858585", "#e3e5e8"
MAX_ROLES = 12
Attributes = dict[str, object]
"""Graphviz's own, by their names in DOT."""
ENGINES = ("dot", "neato", "fdp", "sfdp", "circo", "twopi", "osage", "patchwork")


@dataclass(frozen=True)
class Options:
    """How a diagram is to be drawn. The first seven are those of `render`, and the rest serve the report."""

    weights: bool | None = None
    legend: bool = True
    vertical: bool | None = None
    greyscale: bool = False
    engine: str | None = None
    unfold: bool = False
    graph_attr: Mapping[str, object] | None = None
    opened: Collection[str] = ()
    """The blocks to unfold, each by its `data-block` in the SVG."""
    new: Collection[str] = ()
    """The neurons to mark as just added."""
    page: tuple[float, float] = (1120, 620)
    """The pixels that the drawing is folded to fit. These leave room for a legend on a screen of 1280 × 800."""

    def __post_init__(self) -> None:
        if self.engine is not None and self.engine not in ENGINES:
            raise OutputError(f"Graphviz has no engine {self.engine!r}{suggest(self.engine, ENGINES)}")

    @property
    def max_spans(self) -> int:
        """The edges that the engine lays out in a few seconds, each counted for every layer that it crosses."""
        return 200 if self.engine == "circo" else 4000

    def count_shown(self, blocks: Sequence[str], usual: int) -> int:
        """How many items of a list to draw, where `blocks[n]` would name the block of those from n on."""
        shown = usual
        while shown < len(blocks) and blocks[shown] in self.opened:
            shown += usual
        return len(blocks) if self.unfold or shown + 1 >= len(blocks) else shown


class Enclosure(NamedTuple):
    """A frame around the nodes that name it."""

    key: str
    label: str = ""
    fill: str | None = None


@dataclass(eq=False)
class Vertex:
    name: str
    label: str
    """In Graphviz's HTML."""
    attributes: Attributes
    neurons: Sequence[str] = ()
    """Those that it stands for."""
    data: dict[str, str] = field(default_factory=dict)
    """Its `data-` attributes in an SVG."""
    tip: str = ""
    enclosures: tuple[Enclosure, ...] = ()
    """The outermost first."""
    ports: int = 0
    """How many sample units its label has, each a port for edges."""


class Arc(NamedTuple):
    source: Vertex
    target: Vertex
    attributes: Attributes
    weight: float | None = None


class LegendKey(NamedTuple):
    """A sample of a mark: a coloured symbol, or a box that has a fill."""

    symbol: str = ""
    colour: str = INK
    fill: str | None = None


class Diagram:
    def __init__(self, captions: Captions, options: Options, **attributes: object) -> None:
        self.captions, self.network, self.options = captions, captions.network, options
        self.weighted = captions.weighted and options.weights is not False
        self.attributes, self._neurons = attributes, self.network.neurons
        self.nodes: dict[str, Vertex] = {}
        self.edges: list[Arc] = []
        self.ranks: list[list[Vertex]] = []
        """Nodes that stand side by side, in this order."""
        self.keys: dict[str, LegendKey | None] = {}
        """The legend's texts. A remark has no sample."""
        self.roles: dict[str | None, None] = {}
        """Those that are shown, in order."""
        self.explain(captions.remark if self.weighted else "")

    @property
    def legend(self) -> list[tuple[str, LegendKey | None]]:
        """The roles, then the other marks, then the remarks."""
        keys = {
            self._describe(role): LegendKey(fill=self.fill(role)) for role in [*filter(None, self.roles)][:MAX_ROLES]
        }
        return sorted((keys | self.keys).items(), key=lambda entry: entry[1] is None)

    def add(self, node: Vertex) -> Vertex:
        """Only a neuron's node may have a neuron's name."""
        node.name = shorten(node.name, 1000)  # Graphviz cannot read a very long one
        while node.name in self.nodes or (node.name in self._neurons and "neuron" not in node.data):
            node.name += "′"
        if self.options.new and not set(node.neurons).isdisjoint(self.options.new):
            node.attributes |= {"color": NEW, "peripheries": 2, "penwidth": 2}
            node.data["new"] = ""
            self.keys["new in this step"] = LegendKey(colour=NEW, fill=WHITE)
        self.nodes[node.name] = node
        if node.attributes.get("fillcolor") != FAINT:  # a column shows a role only in its plots
            self.roles |= dict.fromkeys(self._neurons[name].role for name in node.neurons)
        return node

    def explain(self, text: str, symbol: str = "") -> None:
        if text:
            self.keys[text] = LegendKey(symbol) if symbol else None

    def explain_signs(self, symbols: tuple[str, str], scale: str, largest: float) -> None:
        self.keys["positive weight"] = LegendKey(symbols[0], self.colour(1))
        self.keys["negative weight"] = LegendKey(symbols[1], self.colour(-1))
        self.explain(f"The {scale}, the larger the weight, up to {number(largest)}.")

    def fill(self, role: str | None) -> str:
        """In colour it follows from the name, so a role looks the same in every picture, unless two collide."""
        if role is None:
            return WHITE
        if self.options.greyscale:
            return GREYS[sorted(self.captions.role_counts).index(role) % len(GREYS)]
        fills = dict(COMMON_FILLS)
        for each in sorted({role, *list(self.captions.role_counts)[:MAX_ROLES]} - fills.keys()):
            first = zlib.crc32(each.encode(errors="replace")) % len(FILLS)
            choices = FILLS[first:] + FILLS[:first]
            fills[each] = next((fill for fill in choices if fill not in fills.values()), choices[0])
        return fills[role]

    def colour(self, weight: float) -> str:
        if self.options.greyscale:
            return INK if weight >= 0 else NEGATIVE_GREY
        return POSITIVE if weight >= 0 else NEGATIVE

    def _describe(self, role: str) -> str:
        words = f"{self.captions.role_counts[role]:,} × {shorten(role)}"
        if activation := self.captions.role_activations.get(role):
            words += f" ({activation})"
        if meaning := self.captions.roles.get(role):
            words += f": {shorten(meaning, 110)}"
        return words
