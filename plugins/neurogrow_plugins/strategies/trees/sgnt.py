"""The self-generating neural tree (Wen, Jennings and Liu 1992; Inoue and Narihisa 2003)."""

from copy import deepcopy
from functools import cache, partial
from itertools import cycle, product
from typing import Annotated, Literal

import numpy as np
from numpy.random import Generator
from pydantic import Field

from neurogrow import Network, Rule, Steps, Strategy, Task, TrainingError
from neurogrow.toolkit import Array, BudgetReached, Note, Stopping
from neurogrow_plugins.strategies.trees._network import Room, install
from neurogrow_plugins.strategies.trees._partition import Limit
from neurogrow_plugins.strategies.trees._sgnt_clusters import MAX_CHOSEN_CLUSTERS, cut
from neurogrow_plugins.strategies.trees._sgnt_trace import TreeTrace
from neurogrow_plugins.strategies.trees._sgnt_tree import Patterns, PrototypeTree

PRICES = (4.0, 2.0, 1.0, 0.5, 0.0)
"""What a node must save to stay, in one row's mean error. Held-out rows choose among these."""
BALANCING_SWEEPS = 3
"""Balancing is not known to end by itself."""


class Sgnt(Strategy):
    """A tree of prototypes, each the mean of the rows below it, grown in one pass (Wen, Jennings and Liu 1992).

    A row descends by the nearest children, and takes the answer of the leaf that it reaches. Unless leaves are
    kept, no prototype is a training row. With `exact`, no row is wrong if the budget holds the whole tree.
    """

    name = "sgnt"
    tasks = frozenset({"classification", "multilabel", "regression", "clustering"})
    two_class = False
    units = None
    max_neurons = 100_000
    roles = {
        "branch": "the mean of the rows below it",
        "prototype": "a leaf, the mean of its rows",
        "output": "the answer of the winning leaves",
    }

    trees: int = Field(
        1,
        ge=1,
        le=1000,
        description="How many trees vote, each grown in its own order of the rows. An ensemble holds no rows out.",
    )
    attribute_weights: Literal["auto", "equal", "correlation"] | list[Annotated[float, Field(ge=0)]] = Field(
        "auto",
        description="How much each input counts in a distance: equally, by its squared correlation with the "
        "targets, or by a number for each encoded input. `auto` lets held-out rows choose between the first two; "
        "if none are held out, trees take them in turn.",
    )
    max_children: int = Field(
        16,
        ge=2,
        le=1_000_000,
        description="The most children that a node takes as the tree grows. The paper has no limit.",
    )
    balance: Literal["none", "vertical", "horizontal", "both"] = Field(
        "none", description="Move nodes up to a nearer grandparent (vertical), or to a nearer sibling (horizontal)."
    )
    passes: int = Field(
        1,
        ge=1,
        le=100,
        description="How often the rows are presented. Later passes cut the branches that no row enters.",
    )
    purity: float | None = Field(
        None,
        gt=0,
        le=1,
        description="Collapse each subtree in which one class has this share (for numbers: that leaves at most "
        "1 − purity of the variance), and hold no rows out. Default: held-out rows choose how far to prune.",
    )
    min_rows: int = Field(2, ge=2, description="The fewest distinct training rows that a prototype may stand for.")
    keep_leaves: bool = Field(
        False,
        description="Keep leaves that are single training rows, so that the model shows them. `exact` implies it.",
    )
    clusters: int | None = Field(
        None, ge=1, le=1000, description="For clustering: how many clusters. Default: the best of 2 to 20."
    )

    def stopping(self) -> Stopping:
        return Stopping(at_zero_errors=False, holds_out=self.purity is None and self.trees == 1)

    def grow(self, network: Network, task: Task, rule: Rule, rng: Generator) -> Steps:
        patterns = Patterns.of(task)
        # A clustering has an output for each cluster, and never more clusters than leaves.
        outputs = task.n_outputs or min(self.clusters or MAX_CHOSEN_CLUSTERS, (network.budget.max_neurons + 1) // 2)
        room = Room(network, outputs, self.trees)
        choosing = self.stopping().holds_out and not task.exact and task.kind != "clustering"
        asked = self.attribute_weights if isinstance(self.attribute_weights, str) else "given"
        weightings = ["equal", "correlation"] if choosing and asked == "auto" else [asked]
        traces = [TreeTrace(network, task, number if self.trees > 1 else None) for number in range(1, self.trees + 1)]
        generators = {weighting: rng.spawn(self.trees) for weighting in weightings}

        limits: dict[tuple[str, float], tuple[Limit | None, ...]] = {}

        def grow_forest(weighting: str) -> list[PrototypeTree]:
            members = zip(
                traces, cycle(self._metrics(weighting, patterns)), deepcopy(generators[weighting]), strict=False
            )
            return task.map(lambda member: self._tree(task, patterns, room, *member), members)

        forest = grow_forest if task.trace else cache(grow_forest)  # a trace shows one variant, from its start

        def finish(weighting: str, price: float) -> None:
            grown = forest(weighting)
            trees, limits[weighting, price] = zip(*task.map(lambda tree: tree.pruned(price, room), grown), strict=True)
            for trace, before, after in zip(traces, grown, trees, strict=True):
                trace.pruned(before, after, "it saves too little error for its size")
            answers = cut(trees[0], self.clusters) if task.kind == "clustering" else None
            stems = [f"tree{trace.tree}.node" if trace.tree else "node" for trace in traces]
            named = [tree.named(network, stem, answers) for tree, stem in zip(trees, stems, strict=True)]
            install(network, named, "prototype")

        variants = list(product(weightings, PRICES if choosing else [0.0]))
        chosen = yield [partial(finish, *variant) for variant in variants]
        if limit := next(filter(None, limits[variants[chosen]]), None):
            raise BudgetReached(limit)
        return "the tree is complete"

    def _metrics(self, weighting: str, patterns: Patterns) -> list[Array]:
        """The attribute weights that the trees take in turn."""
        if weighting == "given":
            return [np.array(self.attribute_weights, dtype=float)]
        if weighting == "correlation":
            return [patterns.relevance()]
        equal = np.ones(patterns.inputs.shape[1])
        return [equal, patterns.relevance()] if weighting == "auto" and self.trees > 1 else [equal]

    def _tree(
        self, task: Task, patterns: Patterns, room: Room, trace: TreeTrace, metric: Array, rng: Generator
    ) -> PrototypeTree:
        tree = trace.generated(patterns, metric, self.max_children, rng.permutation(len(patterns.inputs)))
        for _ in range(BALANCING_SWEEPS):
            if self.balance in ("vertical", "both"):
                tree = trace.balanced_vertically(tree)
            if self.balance in ("horizontal", "both"):
                tree = trace.balanced_horizontally(tree)
        for _ in range(self.passes - 1):
            tree = trace.regrouped(
                tree, tree.presented_again(), "each row went down again, to its nearest leaf (`passes`)"
            )
        if task.exact or task.kind == "clustering":
            tree = trace.regrouped(
                tree, tree.settled(), "each row went down again to its nearest leaf, until none moved"
            )
        tree = trace.pruned(tree, tree.collapsed(tree.shape.uniform(patterns.kinds)), "its rows have one target")
        if self.purity is not None and self.purity < 1 and not task.exact:
            tree = trace.pruned(tree, tree.collapsed(_purity(tree, task) >= self.purity), "it is pure enough")
        tree = trace.regrouped(tree, tree.narrowed(room), "the budget has no room for all the root's children")
        if self.keep_leaves or task.exact:
            return tree
        why = f"leaves of under {self.min_rows} rows (`min_rows`) were removed, and their rows joined the nearest leaf"
        return trace.regrouped(tree, tree.anonymous(self.min_rows, rng), why)

    def check(self, network: Network, task: Task, rule: Rule) -> None:
        given, width = self.attribute_weights, task.inputs.shape[1]
        if isinstance(given, list) and (len(given) != width or not any(given)):
            raise TrainingError(
                f"strategy.attribute_weights needs a number for each of the {width} encoded inputs, "
                f"not all of them 0; got {given}"
            )
        if task.kind != "clustering":
            if self.clusters is not None:
                raise TrainingError(f"strategy.clusters is for the task clustering, and this task is {task.kind}")
        elif self.trees > 1:
            raise TrainingError(f"strategy.trees must be 1 for clustering, which gives one hierarchy; not {self.trees}")
        elif self.attribute_weights == "correlation":
            raise TrainingError(
                "strategy.attribute_weights cannot be `correlation` in clustering, which has no targets"
            )

    def notes(self, network: Network, exact: bool) -> list[Note]:
        notes = []
        if self.keep_leaves or exact:
            cause = "`keep_leaves` is set" if self.keep_leaves else "the fit is exact"
            text = f"Since {cause}, leaves may be single training rows: whoever has this model can read them"
            notes.append(Note("method", text))
        if self.clusters and len(network.outputs) < self.clusters:
            text = f"The tree has too few leaves for {self.clusters} clusters, so there are {len(network.outputs)}"
            notes.append(Note("unfinished", f"{text}; more rows, a larger budget or `keep_leaves` would give more"))
        return notes


def _purity(tree: PrototypeTree, task: Task) -> Array:
    """Each node's share of its largest class (the least over Boolean targets), or 1 − its relative variance."""
    if task.one_of_many:
        return np.asarray(tree.answers.max(axis=1))
    if task.has_labels:
        return np.asarray(np.maximum(tree.answers, 1 - tree.answers).min(axis=1))
    variance = tree.errors / tree.mass
    return np.asarray(1 - variance / (variance[0] or 1))
