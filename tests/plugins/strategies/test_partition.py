from itertools import product

import numpy as np
import pytest

from neurogrow_plugins.strategies.trees._partition import Partition


def random_tree(rng, nodes=24):
    """With two rows in each leaf."""
    parent = np.array([-1, *(rng.integers(node) for node in range(1, nodes))])
    return Partition.of(parent, np.setdiff1d(np.arange(nodes), parent).repeat(2))


def subtrees(tree, node=0):
    """Each pruning of the branch at `node`: its leaves and its size."""
    yield [node], 1
    if len(children := np.flatnonzero(tree.parent == node)):
        for parts in product(*(list(subtrees(tree, child)) for child in children)):
            yield [leaf for leaves, _ in parts for leaf in leaves], 1 + sum(size for _, size in parts)


@pytest.mark.parametrize("seed", range(5))
def test_pruning_finds_the_cheapest_of_all_subtrees(seed):
    rng = np.random.default_rng(seed)
    tree = random_tree(rng)
    errors = tree.scatter(rng.normal(size=(len(tree.home), 1)), np.ones(len(tree.home)))
    for price in (0.05, 0.3, 0.6, 2.0):
        found, limit = tree.pruned(errors, price, lambda _: None)
        least = min(errors[leaves].sum() + price * size for leaves, size in subtrees(tree))
        assert errors[found.origin[found.leaves]].sum() + price * len(found) == pytest.approx(least)
        assert limit is None


def test_a_budget_is_used_even_if_only_the_deepest_splits_gain():
    tree = Partition.of((np.arange(31) - 1) // 2, np.arange(15, 31))
    errors = tree.scatter((np.arange(16.0) % 2)[:, None], np.ones(16))
    found, limit = tree.pruned(errors, 0.0, lambda shape: "max_neurons" if len(shape) > 21 else None)
    assert (len(found), limit) == (21, "max_neurons")


def test_a_budget_is_not_spent_on_splits_that_lead_to_no_gain():
    tree = Partition.of((np.arange(31) - 1) // 2, np.arange(15, 31))
    errors = tree.scatter((np.arange(16.0) // 8)[:, None], np.ones(16))
    found, limit = tree.pruned(errors, 0.0, lambda shape: "max_neurons" if len(shape) > 21 else None)
    assert (len(found), limit) == (3, "max_neurons")


@pytest.mark.parametrize("seed", range(5))
def test_uniform_nodes_are_those_with_one_kind_of_row(seed):
    rng = np.random.default_rng(seed)
    tree = random_tree(rng, 60)
    kinds = rng.choice(3, len(tree), p=[0.15, 0.7, 0.15])[tree.home] + (rng.random(len(tree.home)) < 0.05)
    counts = tree.totals(np.eye(4)[kinds], np.ones(len(kinds)))
    assert np.array_equal(tree.uniform(kinds), np.count_nonzero(counts, axis=1) == 1)
