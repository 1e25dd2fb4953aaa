import numpy as np
import pytest
from sklearn.datasets import load_iris

import neurogrow as ng
from neurogrow_plugins.strategies.trees.neural_tree import PerceptronTree
from tests.tables import SHAPES, assert_exact_unless_rounding_merged_rows, parity, random_table
from tests.toys import Idle


def fit(X, y, *, options=None, **settings):
    return ng.GrowingClassifier({"name": "neural-tree", **(options or {})}, **settings).fit(X, y)


def rings(rows, flipped=0.0):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 2))
    return X, (np.square(X).sum(axis=1) > 1.4) ^ (rng.random(rows) < flipped)


@pytest.mark.parametrize("shape", SHAPES)
def test_exact_leaves_no_row_wrong(shape):
    for seed, rule in enumerate([None] * 4 + ["delta", "pocket"]):
        X, y = random_table(shape, seed)
        model = fit(X, y, rule=rule, exact=True, random_state=seed).model_
        assert_exact_unless_rounding_merged_rows(model, X)


def test_a_rule_that_learns_nothing_still_gives_an_exact_tree():
    X, y = load_iris(return_X_y=True)
    assert fit(X, y, rule=Idle(), exact=True).score(X, y) == 1


def test_parity_with_a_second_target():
    X, odd = parity(6)
    y = np.column_stack([odd, X[:, 0] & X[:, 1]])
    assert (fit(X, y).predict(X) == y).all()


def test_each_row_takes_one_path_and_each_leaf_has_rows():
    X, y = load_iris(return_X_y=True)
    model = fit(X, y, exact=True).model_
    leaves = [name for name, neuron in model.network.neurons.items() if neuron.role == "leaf"]
    reached = ng.toolkit.run(ng.toolkit.compile_plan(model.network, leaves), model.encoding.encode(X))
    assert (reached.sum(axis=1) == 1).all()
    assert reached.any(axis=0).all()


def test_a_two_class_tree_stores_one_plane_a_node_and_runs_as_a_tree(tmp_path):
    X, y = rings(200)
    model = fit(X, y, exact=True).model_
    planes = [name for name in model.network.hidden if model.network[name].sources]
    assert 2 * len(planes) == len(model.network.hidden)
    model.save(tmp_path / "tree.json")
    again = ng.load(tmp_path / "tree.json")
    assert isinstance(again.plan.stages[0], ng.toolkit.Tree)
    inputs = again.encoding.encode(X)
    assert np.array_equal(ng.toolkit.run(ng.toolkit.compile_plan(again.network, trees=False), inputs), again.outputs(X))
    assert (again.predict(X) == y).all()


def test_held_out_rows_prune_what_only_fits_noise():
    (X, y), (fresh, truth) = rings(700, 0.15), (part[700:] for part in rings(3000))
    pruned, whole = fit(X, y), fit(X, y, exact=True)
    assert pruned.network_.n_neurons < whole.network_.n_neurons / 4
    assert pruned.score(fresh, truth) > max(0.88, whole.score(fresh, truth) + 0.03)
    errors = [step.error for step in pruned.model_.history.steps]
    assert errors == sorted(errors, reverse=True)


def test_max_depth_limits_every_path():
    model = fit(*rings(300), options={"max_depth": 2}).model_
    assert model.plan.stages[0].depth == 2


@pytest.mark.parametrize("seed", range(3))
def test_a_budget_is_named_and_filled_unless_the_pruned_nodes_mended_no_error(seed, monkeypatch):
    trees, install = [], PerceptronTree.install
    monkeypatch.setattr(PerceptronTree, "install", lambda tree, *given: trees.append(tree) or install(tree, *given))
    X, y = rings(300, 0.1)
    with pytest.warns(match="budget of 15 neurons"):
        classifier = fit(X, y, exact=True, max_neurons=15, random_state=seed)
    (unpruned,) = trees
    fewest_errors = sum(unpruned.errors[leaf] for leaf in set(unpruned.home))
    neurons, errors = classifier.network_.n_neurons, (classifier.predict(X) != y).sum()
    assert len(unpruned.parent) > 15 >= neurons
    assert neurons == 15 or errors == fewest_errors
    assert classifier.score(*rings(300)) > 0.8


def test_jobs_do_not_change_the_model():
    X, y = load_iris(return_X_y=True)
    assert fit(X, y).model_.as_spec() == fit(X, y, n_jobs=3).model_.as_spec()
