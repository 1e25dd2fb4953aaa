"""A network as a Graphviz graph. Ids are generated and labels escaped, so users' text stays text."""

import html
import re
import textwrap
from collections import Counter
from collections.abc import Hashable, Iterable
from itertools import pairwise

import graphviz
import numpy as np

from neurogrow.network.network import Network
from neurogrow.network.neuron import Neuron
from neurogrow.text import count, printable, shorten
from neurogrow.views.captions import Captions
from neurogrow.views.folding import fold

POSITIVE, NEGATIVE, NEUTRAL, INK = "#0072B2", "#D55E00", "#9aa0a6", "#202124"  # Okabe and Ito's blue and vermilion
ROLE_FILLS = ["#FBDFA2", "#BFE1F6", "#B3E2D5", "#EBC9DC", "#F9F4B3", "#D9D2E9", "#F2CFB3"]
FONT = "Helvetica"
MOST_NUMBERED_EDGES = 24


def to_dot(network: Network, captions: Captions) -> str:
    return _Diagram(network, captions).source()


def number(value: float) -> str:
    text = f"{value:,.0f}" if 100 <= abs(value) < 1e5 else f"{value + 0.0:.{2 if abs(value) < 1 else 3}g}"
    return text.replace("-", "−")


def _escaped(text: str) -> str:
    """Graphviz reads backslashes, entities and angle brackets even in a quoted label."""
    return html.escape(printable(text).replace("\\", "\\\\"))


def _label(*lines: str) -> str:
    return r"\n".join(_escaped(line) for line in lines if line)


def _markup(text: str) -> str:
    """Text for the legend's table, which Graphviz unescapes twice."""
    return html.escape(_escaped(text)) or " "


class _Diagram:
    def __init__(self, network: Network, captions: Captions) -> None:
        self.network, self.captions, self.neurons = network, captions, network.neurons
        self.folding = fold(network)
        self.ids: dict[Hashable, str] = {}
        self.members: dict[Hashable, list[str]] = {}
        for name in self.neurons:
            self.members.setdefault(self.folding.drawn_as(name), []).append(name)
        roles = dict.fromkeys([*captions.roles, *(neuron.role for neuron in self.neurons.values() if neuron.role)])
        self.fills = {role: ROLE_FILLS[n % len(ROLE_FILLS)] for n, role in enumerate(roles)}
        self.columns = dict(network.spans(network.inputs))
        self.keys: dict[str, str] = {}
        """The legend's entries for what has been drawn: markup by its explanation."""
        self.edges = self._gather_edges()
        weighted = sum(weight is not None for weight in self.edges.values())
        self.numbered = captions.weighted and weighted <= MOST_NUMBERED_EDGES and len(self.members) <= 14
        self.dot = graphviz.Digraph("network")

    def source(self) -> str:
        dot = self.dot
        gap = "0.7" if self.numbered else "0.55" if len(self.edges) < 60 or self.folding.in_trees else "1.1"
        dot.attr(rankdir="LR", ranksep=gap, nodesep="0.3" if self.numbered else "0.14", pad="0.2", newrank="true")
        dot.attr(fontname=FONT, fontsize="10", fontcolor=INK, outputorder="edgesfirst", bgcolor="white", tooltip=" ")
        dot.attr("node", fontname=FONT, fontsize="11", fontcolor=INK, color=INK, style="filled", fillcolor="white")
        dot.attr("edge", fontname=FONT, fontsize="10", arrowsize="0.55")
        self._draw_inputs()
        self._draw_neurons()
        self._draw_edges()
        self._draw_answers()
        dot.attr(label=self._legend(), labelloc="b")
        return str(dot.source)

    def _id(self, key: Hashable) -> str:
        return self.ids.setdefault(key, f"n{len(self.ids)}")

    def _gather_edges(self) -> dict[tuple[Hashable, Hashable], float | None]:
        """Each drawn edge with its weight; None where it stands for several, or carries a centre."""
        drawn_as, edges, graph = self.folding.drawn_as, {}, self.network.graph
        for source, name in self.folding.links():
            target, start = drawn_as(name), drawn_as(source)
            single = target == name and start == source and self.neurons[name].centre is None
            weight = graph.edges[source, name]["weight"] if single and self.captions.weighted else None
            if source not in self.columns:
                edges[start, target] = None if weight is None else float(weight)
            elif self.folding.inputs_folded:
                edges[("inputs",), target] = None
            else:
                span = self.columns[source]
                for n, column in enumerate(range(span.start, span.stop)):
                    edges[("input", column), target] = None if weight is None else float(np.ravel(weight)[n])
        return {(start, target): weight for (start, target), weight in edges.items() if start != target}

    def _draw_inputs(self) -> None:
        features = self.captions.features
        box = {"shape": "box", "style": "filled,rounded", "fillcolor": "#f1f3f4", "color": NEUTRAL, "height": "0.28"}
        with self.dot.subgraph() as column:
            column.attr(rank="source")
            if self.folding.inputs_folded:
                names = features if len(features) <= 6 else [*features[:4], "…", features[-1]]
                label = _label(count(len(features), "input"), " ", *map(shorten, names))
                column.node(
                    self._id(("inputs",)), label, **box | {"shape": "box3d", "style": "filled", "margin": "0.15"}
                )
            else:
                ids = [self._id(("input", n)) for n in range(len(features))]
                for id_, feature in zip(ids, features, strict=True):
                    column.node(id_, _label(shorten(feature)), width="0.5", **box)
                for upper, lower in pairwise(ids):
                    column.edge(upper, lower, style="invis")
            for name in self.network.derived_inputs:
                column.node(self._id(name), _label(shorten(name)), **box | {"style": "filled,rounded,dashed"})
                self.keys["the sum of the squared inputs"] = _markup(shorten(name))

    def _draw_neurons(self) -> None:
        branches: dict[str | None, list[Hashable]] = {}
        for key, names in self.members.items():
            owners = {None if name in self.folding.in_trees else self.folding.owner[name] for name in names}
            branches.setdefault(owners.pop() if len(owners) == 1 else None, []).append(key)
        boxed = not self.folding.in_trees and None not in branches
        for owner, keys in branches.items():
            name = f"cluster_{self._id(('owner', owner))}" if boxed and len(keys) > 1 else None
            with self.dot.subgraph(name=name) as branch:
                if name:
                    branch.attr(label="", style="rounded,dashed", color="#c4c7c5", bgcolor="transparent")
                for key in keys:
                    if isinstance(key, str):
                        self._draw_neuron(branch, key)
                    else:
                        self._draw_block(branch, key)

    def _draw_neuron(self, graph: graphviz.Digraph, name: str) -> None:
        neuron = self.neurons[name]
        lines = [self._short_name(name), *self._describe(neuron)]
        round_ = neuron.centre is None
        if not round_:
            self.keys["a rounded box measures the distance to its centre"] = "▢"
        graph.node(
            self._id(name),
            _label(*lines),
            shape="circle" if round_ and max(map(len, lines)) <= 9 else "ellipse" if round_ else "box",
            style="filled" if round_ else "filled,rounded",
            fillcolor=self.fills.get(neuron.role or "", "white"),
            penwidth="2.2" if name in self.network.outputs else "1",
            margin="0.01" if round_ else "0.08,0.04",
            width="0.42",
            height="0.42" if round_ else "0.3",
            fontsize="10",
            tooltip=_label(name),
        )

    def _short_name(self, name: str) -> str:
        """A generated name, such as c2.ancillary14, shrinks to its number: the fill tells the role."""
        role = self.neurons[name].role
        serial = role and re.fullmatch(rf"(?:c\d+\.)?{re.escape(role.replace(' ', '-'))}(\d+)", name)
        return serial[1] if serial else shorten(name, 20)

    def _describe(self, neuron: Neuron) -> list[str]:
        activation = neuron.activation
        if neuron.centre is not None:
            shown = self.captions.weighted and neuron.centre.size <= 4
            at = [f"at {', '.join(map(number, neuron.centre))}"] if shown else []
            return at if activation.joint else [activation.name, *at]
        if activation.threshold and self.numbered:
            low, high = map(number, activation.levels)
            self.keys[f"gives {high} if its sum reaches this threshold, else {low}"] = "≥"
            return [f"≥ {number(-neuron.bias)}"]
        if activation.threshold or (activation.joint and not self.numbered):
            return []
        bias = f"{'+' if neuron.bias > 0 else ''}{number(neuron.bias)}" if self.numbered and neuron.bias else ""
        if bias:
            self.keys["a number in a neuron is its bias"] = "±"
        return [activation.name, bias]

    def _draw_block(self, graph: graphviz.Digraph, key: Hashable) -> None:
        names = self.members[key]
        neurons = [self.neurons[name] for name in names]
        kinds = Counter(neuron.role or neuron.activation.name for neuron in neurons)
        heights = {self.folding.height[name] for name in names}
        lines = [count(len(names), "neuron"), *(f"{n:,} {shorten(kind)}" for kind, n in kinds.most_common(4))]
        if len(kinds) == 1:
            activations = {neuron.activation.name for neuron in neurons} - kinds.keys()
            lines = [lines[1].replace(" ", " × ", 1), ", ".join(sorted(activations))]
        if names[0] in self.folding.in_trees:
            inside = set(names)
            tops = {neuron.group for neuron in neurons if neuron.gate not in inside}
            lines = [f"{count(len(tops), 'tree')}" if neurons[0].gate is None and len(tops) > 1 else "", *lines[:1]]
        elif len(heights) > 1:
            lines.append(f"in {len(heights)} layers")
        fill = self.fills.get(next(iter(kinds)), "white") if len(kinds) == 1 else "white"
        graph.node(self._id(key), _label(*lines), shape="box3d", fillcolor=fill, margin="0.14,0.08", height="0.3")

    def _draw_edges(self) -> None:
        # A threshold unit's weights mean the same at any scale, so each is measured against its own largest.
        scale_of = {name: name if n.activation.threshold else "" for name, n in self.neurons.items()}
        largest: dict[Hashable, float] = {}
        for (_, target), weight in self.edges.items():
            if weight is not None:
                scale = scale_of[str(target)]
                largest[scale] = max(largest.get(scale, 0), abs(weight))
        for (source, target), weight in self.edges.items():
            style = {"color": NEUTRAL}
            if weight is not None:
                share = abs(weight) / (largest[scale_of[str(target)]] or 1)
                colour = NEUTRAL if weight == 0 else POSITIVE if weight > 0 else NEGATIVE
                opacity = "" if self.numbered else f"{int(110 + 130 * share):02x}"
                style = {"color": colour + opacity, "penwidth": f"{0.5 + 2.1 * share:.2f}", "tooltip": number(weight)}
                if self.numbered and not (weight == 1 and source in self.folding.in_trees):
                    style |= {"label": number(weight), "fontcolor": colour}
            pull = "1" if isinstance(source, tuple) and source[0] in ("input", "inputs") else "4"
            self.dot.edge(self._id(source), self._id(target), weight=pull, **style)
        drawn_as = self.folding.drawn_as
        gates = dict.fromkeys((drawn_as(n.gate), drawn_as(name)) for name, n in self.neurons.items() if n.gate)
        for gate, gated in gates:
            if gate != gated:
                self.dot.edge(
                    self._id(gate), self._id(gated), color=INK, arrowhead="odot", weight="20", arrowsize="0.8"
                )
                self.keys["gate: the neuron runs where its parent has won, on the same inputs"] = "─o"

    def _draw_answers(self) -> None:
        drawn: dict[Hashable, list[str]] = {}
        for name, answer in zip(self.network.outputs, self.captions.outputs, strict=False):
            drawn.setdefault(self.folding.drawn_as(name), []).append(shorten(answer))
        with self.dot.subgraph() as column:
            column.attr(rank="sink")
            for key, answers in drawn.items():
                label = _label(*(answers if len(answers) <= 6 else [*answers[:4], "…", answers[-1]]))
                column.node(self._id(("answer", key)), label, shape="plain", style="", fontsize="12")
        for key in drawn:
            self.dot.edge(self._id(key), self._id(("answer", key)), color=INK, weight="100")

    def _legend(self) -> str:
        captions, weights = self.captions, self.edges.values()
        entries = []
        if any(weight is not None for weight in weights):
            colours = {"positive": POSITIVE, "negative": NEGATIVE}
            signs = "  ".join(f'<font color="{colour}"><b>—— {sign}</b></font>' for sign, colour in colours.items())
            entries.append(f'<td colspan="2" align="left">{signs}  weights; the wider, the larger</td>')
        for role, fill in self.fills.items():
            meaning = f"{role}: {captions.roles[role]}" if captions.roles.get(role) else role
            entries.append(f'<td bgcolor="{fill}" width="22" border="1"> </td>{_cell(shorten(meaning, 110))}')
        entries += [f"<td>{symbol}</td>{_cell(meaning)}" for meaning, symbol in self.keys.items()]
        entries += [_cell(line, 2) for remark in self._remarks() for line in textwrap.wrap(remark, 90)]
        if captions.title:
            entries.insert(0, f'<td colspan="2" align="left"><b>{_markup(shorten(captions.title, 100))}</b></td>')
        rows = "".join(f"<tr>{entry}</tr>" for entry in entries)
        return f'<<table border="0" cellspacing="3" cellpadding="1"><tr><td> </td></tr>{rows}</table>>' if rows else ""

    def _remarks(self) -> Iterable[str]:
        outputs = [self.neurons[name] for name in self.network.outputs]
        if outputs and all(neuron.group for neuron in outputs) and not self.numbered:
            yield f"The outputs compete, by {outputs[0].activation.name}."
        folded = [count(len(self.captions.features), "input")] if self.folding.inputs_folded else []
        if self.folding.block:
            folded.append(count(len(self.folding.block), "neuron"))
        if folded:
            yield f"Folded into blocks: {' and '.join(folded)}. A grey arrow stands for all the edges of a block."
        yield self.captions.units


def _cell(text: str, span: int = 1) -> str:
    return f'<td align="left" colspan="{span}">{_markup(text)}</td>'
