"""Any network as nodes in layers, folded until it fits the page."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from neurogrow.errors import listing
from neurogrow.text import count, shorten
from neurogrow.views.captions import Captions
from neurogrow.views.diagram import nodes
from neurogrow.views.diagram.diagram import FAINT, NEUTRAL, WHITE, Diagram, Enclosure, LegendKey, Options, Vertex
from neurogrow.views.diagram.digraph import check_size, fits
from neurogrow.views.diagram.edges import Wiring, add_edges, write_beside, write_on
from neurogrow.views.diagram.folding import INPUTS, Folding, Member, block_key
from neurogrow.views.diagram.markup import bar_plot, stack

MAX_NODES, MAX_NUMBERS, MAX_BARS = 84, 24, 16


def draw_layers(captions: Captions, options: Options) -> Diagram:
    folding = Folding(captions)
    turns = [True, False] if folding.corrects and options.vertical is None else [bool(options.vertical)]
    if options.unfold and not folding.corrects:  # before the edges are listed, which takes long
        n_edges = sum(captions.network.width(*neuron.sources) for neuron in folding.neurons.values())
        check_size(captions, options, len(folding.inputs) + len(folding.neurons), n_edges)
    vertical = turns[0] if options.unfold else _fold_to_fit(folding, replace(options, opened=(), new=()), turns)
    folding.open(options.opened)
    wiring = Wiring(folding)
    check_size(captions, options, len(wiring.members), wiring.spans())
    few = len(wiring.bundles) <= MAX_NUMBERS and not (folding.block or folding.column or folding.corrects)
    sparse = few and len(wiring.bundles) <= len(wiring.members)
    for write, suits in ((write_on, few), (write_beside, sparse or options.weights)):
        if suits and captions.weighted and options.weights is not False:
            diagram = _Layers(folding, wiring, options, vertical, numbered=True).diagram
            if write(diagram) and (options.weights or fits(diagram)):
                return diagram
    return _Layers(folding, wiring, options, vertical).diagram


def _fold_to_fit(folding: Folding, options: Options, turns: Sequence[bool]) -> bool:
    """Returns whether the picture is to be vertical."""
    tried = None
    for _ in folding.stages():
        members = folding.members()
        n_nodes = len(members) - len(folding.inputs) * bool(folding.corrects)
        if members != tried and n_nodes <= MAX_NODES and (wiring := Wiring(folding)).is_readable(options.max_spans):
            for vertical in turns:
                if fits(_Layers(folding, wiring, options, vertical).diagram):
                    return vertical
        tried = members
    return turns[0]


class _Layers:
    def __init__(self, folding: Folding, wiring: Wiring, options: Options, vertical: bool, numbered: bool = False):
        self.folding, self.wiring, self.vertical, self.numbered = folding, wiring, vertical, numbered
        self.captions, self.layers = folding.captions, wiring.layers
        self.diagram = diagram = Diagram(self.captions, options, **self._spacing())
        self.nodes = {key: diagram.add(self._node(key, members)) for key, members in wiring.members.items()}
        self._enclose()
        ranks: dict[Hashable, list[Vertex]] = {}
        for key, node in self.nodes.items():
            ranks.setdefault((node.enclosures, self.layers[key]), []).append(node)
        diagram.ranks = [] if folding.corrects else list(ranks.values())
        add_edges(diagram, wiring, self.nodes)
        self._add_remarks()

    def _spacing(self) -> dict[str, object]:
        """In inches. Edges are straight unless some must go around a layer."""
        n_edges, depth = len(self.wiring.bundles), max([1, *self.layers.values()])
        along, across = min(0.9 + n_edges / 30, 2), 0.1 if self.folding.column else 0.16
        if self.numbered:
            along, across = min(0.7 + n_edges / 7, 3.4), min(0.25 + n_edges / 40, 0.75) * (3.6 if self.vertical else 1)
        along = min(0.35 if self.folding.corrects else along, (4.2 if self.vertical else 7) / depth)
        direction, splines = "BT" if self.vertical else "LR", "true" if self.wiring.skips_layers() else "line"
        return {"rankdir": direction, "splines": splines, "ranksep": along, "nodesep": across, "remincross": "false"}

    def _node(self, key: Hashable, members: Sequence[Member]) -> Vertex:
        diagram, captions = self.diagram, self.captions
        features = [captions.features[member] for member in members if isinstance(member, int)]
        names = [member for member in members if isinstance(member, str)]
        columns = list(dict.fromkeys(feature.column.name for feature in features))
        if key == INPUTS:
            beside = len(self.wiring.inputs) > 1 + len(captions.network.derived_inputs)
            noun = "input" if len(columns) == len(features) and not names else "column"
            heading = count(len(columns), f"more {noun}" if beside else noun)
            return nodes.inputs_block(block_key(members), heading, [] if beside else columns, names)
        if isinstance(key, int):
            return nodes.input_node(diagram, features[0].name, width=0 if self.vertical else self._name_width)
        if features:
            return nodes.column_node(diagram, columns[0], names, self._name_width, self.vertical)
        if key in captions.network.derived_inputs:
            diagram.explain("the sum of the squared inputs", shorten(names[0]))
            return nodes.input_node(diagram, names[0], derived=True)
        if key == names[0]:
            return nodes.neuron_node(diagram, names[0], self.numbered, self._input_weights(names[0]))
        depth = len({self.folding.height[name] for name in names})
        in_full = not (self.folding.owner[names[0]] or self.folding.corrects) and max(self.layers.values()) <= 6
        node = nodes.block_node(diagram, names, depth, self.vertical if in_full else None)
        answers = (captions.short(captions.outputs[name], 14) for name in names if name in captions.outputs)
        node.label = stack([node.label, *nodes.answer_line(listing(answers, 3))])
        return node

    @cached_property
    def _name_width(self) -> int:
        """A least width for the names of inputs or columns, which keeps their nodes in line."""
        places = [members[0] for key, members in self.wiring.members.items() if key != INPUTS]
        features = [self.captions.features[place] for place in places if isinstance(place, int)]
        return 7 * min(max(len(each.column.name if self.folding.column else each.name) for each in features) + 1, 30)

    def _input_weights(self, name: str) -> list[str]:
        """A daughter's weights on the inputs, as a plot."""
        diagram, captions, neuron = self.diagram, self.captions, self.folding.neurons[name]
        if not (self.folding.corrects and diagram.weighted and neuron.is_sum and len(captions.features) <= MAX_BARS):
            return []
        weights = dict(zip(captions.keys_of(neuron), neuron.weights, strict=True))
        inputs: dict[Member, str] = {place: feature.name for place, feature in enumerate(captions.features)}
        inputs |= {name: name for name in captions.network.derived_inputs}
        if inputs.keys().isdisjoint(weights):
            return []
        listed = listing((shorten(name, 20) for name in inputs.values()), 6)
        diagram.keys[f"a neuron's weights for {listed}, on its own scale"] = LegendKey("▃▆▂", diagram.colour(1))
        return [bar_plot(np.array([weights.get(key, 0) for key in inputs]), diagram.colour, WHITE, gap=1)]

    def _enclose(self) -> None:
        """Frame each output's subnetwork, and the layers of a network in which each could have been the last."""
        folding = self.folding
        inner = {key: node for key, node in self.nodes.items() if key not in self.wiring.inputs}
        owners = {key: {folding.owner[name] for name in node.neurons} for key, node in inner.items()}
        in_lanes = bool(folding.hidden) and all(len(found) == 1 and None not in found for found in owners.values())
        if in_lanes:
            self.diagram.keys["the neurons that serve one output"] = LegendKey(colour=NEUTRAL, fill=WHITE)
        output_roles = {folding.neurons[name].role for name in folding.outputs} - {None}
        layered = any(folding.neurons[name].role in output_roles for name in folding.hidden)
        deep = any(len({folding.height[name] for name in node.neurons}) > 1 for node in inner.values())
        layered &= not (deep or folding.corrects or self.wiring.skips_layers())
        for key, node in inner.items():
            owner = folding.owner[node.neurons[0]] if in_lanes else None
            lane = f"of output {folding.outputs.index(owner) + 1}" if owner else ""
            node.enclosures = (Enclosure(lane),) if lane else ()
            if layered and node.neurons[0] not in folding.outputs:
                first = min(self.layers[other] for other in inner if not in_lanes or owners[other] == {owner})
                label = f"layer {self.layers[key] - first + 1}"
                node.enclosures += (Enclosure(f"{label} {lane}", label, FAINT),)

    def _add_remarks(self) -> None:
        diagram, folding = self.diagram, self.folding
        outputs = [folding.neurons[name] for name in folding.outputs]
        if outputs and all(neuron.group for neuron in outputs):
            diagram.explain(f"The outputs, with thick rims, compete ({shorten(outputs[0].activation.name)}).")
        if folding.corrects:
            inputs = count(len(folding.inputs), "input")
            diagram.explain(f"Every neuron of a tree also reads the {inputs}; those edges are left out.")
        if folding.block or folding.column:
            diagram.explain("A grey line stands for the edges of a whole block or column.")
        linear = folding.column and self.captions.linear_weights
        on_inputs = any(edge.weight and "input" in edge.source.data for edge in diagram.edges)
        if diagram.weighted and (folding.corrects or linear or on_inputs):
            diagram.explain(self.captions.units)
