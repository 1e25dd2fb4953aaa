"""A tree of gates from its root: what each node tests, how many rows reach it, and the answer at each leaf."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurogrow.errors import listing
from neurogrow.model.trees import Branches, fields_at
from neurogrow.text import count
from neurogrow.views.captions import Captions, number
from neurogrow.views.diagram.conditions import describe_prototype, describe_test
from neurogrow.views.diagram.diagram import FAINT, MUTED, NEUTRAL, Arc, Diagram, Enclosure, LegendKey, Options, Vertex
from neurogrow.views.diagram.digraph import check_size, fits
from neurogrow.views.diagram.markup import SMALL, stack, text
from neurogrow.views.diagram.nodes import answer_line, painted, words

LAYOUT = {"nodesep": 0.12, "ordering": "out", "splines": "line"}
MAX_FORKS = 20
MAX_CHILDREN = (12, 9, 7, 6, 5, 4, 3)
"""How many children of one node to draw singly: the first of these that fits."""


class Subtrees:
    """What lies below each node of a tree: its other nodes, and the answers of its leaves."""

    def __init__(self, captions: Captions, branches: Branches) -> None:
        self.captions, self.branches = captions, branches
        self.order: list[str] = []
        """Depth first, so that each subtree is a slice."""
        waiting = branches[None][::-1]
        while waiting:
            self.order.append(waiting.pop())
            waiting += branches.get(self.order[-1], [])[::-1]
        self.places = {name: place for place, name in enumerate(self.order)}
        self.sizes: dict[str, int] = {}
        for name in reversed(self.order):
            self.sizes[name] = 1 + sum(self.sizes[child] for child in branches.get(name, ()))
        self._is_leaf = np.array([name not in branches for name in self.order])
        self._answers = self._answer_at_each()

    def rank(self, name: str) -> tuple[int, int]:
        """The busiest node sorts first or, if rows were not counted, the largest subtree."""
        return -self.captions.reach.get(name, 0), -self.sizes[name]

    def below(self, names: Sequence[str]) -> list[str]:
        """These nodes and all below them."""
        return [node for name in names for node in self.order[self._span(name)]]

    def answer(self, names: Sequence[str]) -> str:
        """The commonest answers of the leaves below these nodes, or their range."""
        found = np.concatenate([self._answers[span][self._is_leaf[span]] for span in map(self._span, names)])
        task = self.captions.encoding.task
        if task == "regression":
            ranges = (dict.fromkeys([number(each.min()), number(each.max())]) for each in found.T)
            return listing((" to ".join(ends) for ends in ranges), 3)
        texts = Counter(map(tuple, found.tolist()))
        listed = listing((self.captions.short(" ".join(map(str, text)), 20) for text, _ in texts.most_common()), 3)
        return f"cluster {listed}" if task == "clustering" else listed

    def _span(self, name: str) -> slice:
        return slice(self.places[name], self.places[name] + self.sizes[name])

    def _answer_at_each(self) -> NDArray[Any]:
        """What the model would say if a row ended at each node, (nodes, targets)."""
        network, encoding = self.captions.network, self.captions.encoding
        outputs = [network[name] for name in network.outputs]
        fields = fields_at(network, self.order)
        if outputs[0].activation.joint:
            values = outputs[0].activation.value(fields)
        else:
            values = np.hstack([output.activation.value(fields[:, [n]]) for n, output in enumerate(outputs)])
        answers = encoding.decode(values if encoding.task == "regression" else network.from_levels(values))
        return answers.reshape(len(self.order), -1)


def draw_tree(captions: Captions, options: Options, branches: Branches) -> Diagram:
    """From the top or from the left, whichever shows more of it."""
    tree = Subtrees(captions, branches)
    if options.unfold:
        check_size(captions, options, len(tree.order) + 1, len(tree.order))
        return _Crown(tree, options, len(tree.order), tree.order).diagram
    turns = [True, False] if options.vertical is None else [options.vertical]
    crowns = [_fitted(tree, replace(options, vertical=vertical, opened=(), new=())) for vertical in turns]
    best = max(crowns, key=lambda crown: (fits(crown.diagram), len(crown.diagram.nodes)))
    options = replace(options, vertical=best.diagram.options.vertical)
    return _Crown(tree, options, best.n_children, {*best.unfolded, *options.opened}).diagram


def _fitted(tree: Subtrees, options: Options) -> "_Crown":
    """Unfold as many of the busiest nodes as the page has room for, if their children's rows were counted."""
    n_children = next((n for n in MAX_CHILDREN if fits(_Crown(tree, options, n, ()).diagram)), MAX_CHILDREN[-1])
    reach = tree.captions.reach
    forks = [name for name in tree.order if name in tree.branches and (not reach or tree.branches[name][0] in reach)]
    busiest = sorted(forks, key=tree.rank)[:MAX_FORKS]

    def overflows(n_unfolded: int) -> bool:
        return not fits(_Crown(tree, options, n_children, busiest[:n_unfolded]).diagram)

    n_unfolded = bisect_left(range(1, len(busiest) + 1), True, key=overflows)
    return _Crown(tree, options, n_children, busiest[:n_unfolded])


class _Crown:
    """The root, its children and those of the `unfolded` nodes."""

    def __init__(self, tree: Subtrees, options: Options, n_children: int, unfolded: Collection[str]) -> None:
        self.tree, self.n_children, self.unfolded = tree, n_children, unfolded
        self.vertical = options.vertical is not False
        self.is_clustering = tree.captions.encoding.task == "clustering"
        direction, gap = ("TB", 0.55) if self.vertical else ("LR", 0.7)
        self.diagram = Diagram(tree.captions, options, rankdir=direction, ranksep=gap, **LAYOUT)
        self.diagram.explain("A row goes down one branch at each node, and gets the answer at its leaf.")
        nodes, outputs = count(len(tree.order), "node"), count(len(tree.captions.network.outputs), "output")
        self.diagram.explain(f"The neurons are the {nodes} below the root, and {outputs}, shown only as answers.")
        self._add_fork(None)

    def _add_fork(self, parent: str | None) -> Vertex:
        tree, diagram = self.tree, self.diagram
        ranked = sorted(tree.branches[parent], key=tree.rank)
        shown = diagram.options.count_shown([f"from {name}" for name in ranked], self.n_children)
        singles = sorted(ranked[:shown], key=lambda n: (tree.answer([n]) if self.is_clustering else "", tree.places[n]))
        test, outcomes = describe_test(diagram, tree.branches[parent], singles)
        node = self._add([parent] if parent else [], test)
        for name in singles:
            child = self._add_fork(name) if name in self.unfolded and name in tree.branches else self._add_end([name])
            self._connect(node, child, outcomes.get(name, ""))
        if ranked[shown:]:
            self._connect(node, self._add_end(ranked[shown:]), "")
        return node

    def _add_end(self, names: Sequence[str]) -> Vertex:
        """A leaf, a folded subtree, or folded siblings."""
        below = self.tree.below(names)
        folded = [f"{count(len(below) - len(names), 'node')} below"] if len(below) > len(names) else []
        node = self._add(names, folded, below)
        if len(below) > 1:
            node.data |= {"block": names[0] if len(names) == 1 else f"from {names[0]}", "size": str(len(below))}
            node.attributes |= {"shape": "box3d", "style": "filled", "margin": "0.12,0.07"}
        return node

    def _add(self, names: Sequence[str], lines: Sequence[str], below: Sequence[str] = ()) -> Vertex:
        """The root has no `names`, and folded siblings have several."""
        diagram, tree, reach = self.diagram, self.tree, self.tree.captions.reach
        heading = f"{len(names):,} more" if names else "root"
        node = Vertex(heading, "", painted(diagram, None, "rounded"), below or names)
        if len(names) == 1:
            neuron, heading = diagram.network[names[0]], tree.captions.short(names[0])
            lines = [*describe_prototype(diagram, names[0], tree.branches[neuron.gate]), *lines]
            node.name, node.tip, node.data["neuron"] = names[0], names[0], names[0]
            node.attributes = painted(diagram, neuron.role, "rounded")
        if all(name in reach for name in names or tree.branches[None]):
            heading += f": {count(sum(reach[name] for name in names or tree.branches[None]), 'row')}"
        answer = tree.answer(names) if names and (below or self.is_clustering) else ""
        node.label = stack([*words(heading, *lines), *answer_line(answer if below else "")])
        if self.is_clustering and answer and "," not in answer:
            node.enclosures = (Enclosure(answer.removeprefix("cluster "), fill=FAINT),)
            diagram.keys["nodes of one cluster"] = LegendKey(colour=NEUTRAL, fill=FAINT)
        return diagram.add(node)

    def _connect(self, parent: Vertex, child: Vertex, outcome: str) -> None:
        tail, head = ("s", "n") if self.vertical else ("e", "w")
        look: dict[str, object] = {"color": MUTED, "arrowhead": "none", "tailport": tail, "headport": head}
        if outcome:
            look["xlabel"] = f"<{text(outcome, SMALL)}>"
        self.diagram.edges.append(Arc(parent, child, look))
