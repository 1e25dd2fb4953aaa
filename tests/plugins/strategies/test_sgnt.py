from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs, make_classification

import neurogrow as ng
from neurogrow import limits
from neurogrow_plugins.strategies.trees._sgnt_tree import Patterns, PrototypeTree
from tests.tables import SHAPES, assert_exact_unless_rounding_merged_rows, parity, random_table


def fit(X, y, *, options=None, **settings):
    return ng.GrowingClassifier({"name": "sgnt", **(options or {})}, **settings).fit(X, y)


def noisy(rows=300, classes=3):
    return make_classification(rows, 6, n_informative=4, n_classes=classes, flip_y=0.15, random_state=0)


def centres(network):
    return np.array([neuron.centre for neuron in network.neurons.values() if neuron.centre is not None])


def stored_rows(model, X):
    """How many prototypes coincide with a row."""
    stored, rows = centres(model.network), model.encoding.encode(X)
    return sum(np.isclose(rows, centre, rtol=0, atol=1e-12).all(axis=1).any() for centre in stored)


def grown(seed=0, rows=120, max_children=1000):
    rng = np.random.default_rng(seed)
    inputs = rng.normal(size=(rows, 3))
    targets = (inputs[:, :1] + rng.normal(size=(rows, 1)) > 0).astype(float)
    patterns = Patterns.of(ng.Task("classification", inputs, targets, rng.uniform(0.5, 3, rows)))
    return PrototypeTree.generated(
        patterns, rng.uniform(0.5, 2, 3), max_children, np.random.default_rng(seed).permutation(len(patterns.inputs))
    )


def rows_below(shape):
    below = [[] for _ in shape.parent]
    for row, node in enumerate(shape.home):
        while node >= 0:
            below[node].append(row)
            node = shape.parent[node]
    return below


def nested(shape):
    return {frozenset(rows) for rows in rows_below(shape)}


def test_generation_agrees_with_the_papers_steps():
    tree = grown()
    inputs, weights = tree.patterns.inputs, tree.patterns.weights
    first, *rest = np.random.default_rng(0).permutation(len(inputs))
    nodes = [root := {"rows": [first], "children": []}]

    def gap(node, row):
        return np.square(np.average(inputs[node["rows"]], 0, weights[node["rows"]]) - inputs[row]) @ tree.metric

    for row in rest:
        path = [root]
        while (nearest := min([path[-1], *path[-1]["children"]], key=lambda node: gap(node, row))) is not path[-1]:
            path.append(nearest)
        fresh = [{"rows": rows, "children": []} for rows in ([row], list(nearest["rows"]))]
        nodes += (fresh := fresh[:1] if nearest["children"] else fresh)
        nearest["children"] += fresh
        for node in path:
            node["rows"].append(row)
    assert nested(tree.shape) == {frozenset(node["rows"]) for node in nodes}


def test_no_node_takes_more_than_max_children():
    unlimited, limited = (np.bincount(grown(max_children=most).shape.parent[1:]).max() for most in (1000, 3))
    assert unlimited > limited == 3


RESHAPINGS = {
    "generated": lambda tree: tree,
    "vertical": PrototypeTree.balanced_vertically,
    "horizontal": PrototypeTree.balanced_horizontally,
    "presented again": PrototypeTree.presented_again,
    "settled": PrototypeTree.settled,
    "collapsed": lambda tree: tree.collapsed(tree.shape.uniform(tree.patterns.kinds)),
    "anonymous": lambda tree: tree.anonymous(3, np.random.default_rng(0)),
}


@pytest.mark.parametrize("reshaping", RESHAPINGS)
def test_a_node_is_the_mean_of_the_rows_below_it(reshaping):
    before = grown()
    tree = RESHAPINGS[reshaping](before)
    inputs, weights, below = tree.patterns.inputs, tree.patterns.weights, rows_below(tree.shape)
    np.testing.assert_allclose(tree.centres, [np.average(inputs[rows], 0, weights[rows]) for rows in below])
    assert set(tree.shape.home) == set(tree.shape.leaves)
    assert 1 not in np.diff(tree.shape.first_child)
    assert (nested(tree.shape) == nested(before.shape)) == (reshaping == "generated")


def test_an_exact_networks_prototypes_are_the_means_of_the_rows_that_reach_them():
    X, y = noisy(150)
    model = fit(X, y, exact=True).model_
    rows, names = model.encoding.encode(X), model.network.hidden
    reached = ng.toolkit.run(ng.toolkit.compile_plan(model.network, names), rows)
    np.testing.assert_allclose(centres(model.network), reached.T @ rows / reached.sum(axis=0)[:, None], atol=1e-12)


def test_vertical_balancing_lifts_the_nodes_nearer_to_their_grandparent():
    tree = grown()
    parent, below = tree.shape.parent, rows_below(tree.shape)

    def gap(one, other):
        return np.square(tree.centres[one] - tree.centres[other]) @ tree.metric

    def depth(shape, row):
        return sum(row in rows for rows in rows_below(shape))

    rising = [n for n in range(len(parent)) if parent[n] > 0 and gap(n, parent[parent[n]]) < gap(n, parent[n])]
    lifted = tree.balanced_vertically().shape
    assert rising
    assert all(depth(lifted, below[node][0]) < depth(tree.shape, below[node][0]) for node in rising)


def test_horizontal_balancing_only_pairs_siblings_that_are_nearer_than_their_parent():
    tree = grown()
    parent, below = tree.shape.parent, rows_below(tree.shape)
    gaps = np.square(tree.centres[:, None] - tree.centres) @ tree.metric
    allowed = {
        frozenset(below[one] + below[other])
        for one in range(1, len(parent))
        for other in np.flatnonzero(parent == parent[one])
        if gaps[one, other] < gaps[one, parent[one]]
    }
    assert nested(tree.shape) < nested(tree.balanced_horizontally().shape) <= nested(tree.shape) | allowed


def test_later_passes_cut_dead_branches():
    X, y = noisy(600)

    def dead(passes):
        model = fit(X, y, options={"passes": passes, "purity": 1.0, "keep_leaves": True}).model_
        reached = ng.toolkit.run(ng.toolkit.compile_plan(model.network, model.network.hidden), model.encoding.encode(X))
        return (~reached.any(axis=0)).sum()

    assert dead(8) < dead(1) / 3


@pytest.mark.parametrize("shape", SHAPES)
def test_exact_leaves_no_row_wrong(shape):
    for seed in range(6):
        X, y = random_table(shape, seed)
        options = {"trees": 1 + seed % 2, "balance": "both" if seed > 3 else "none"}
        model = fit(X, y, options=options, exact=True, random_state=seed).model_
        assert_exact_unless_rounding_merged_rows(model, X)


def test_a_truth_table_with_several_targets_is_fitted_and_the_kept_rows_are_pointed_out():
    X, odd = parity(4)
    y = np.column_stack([odd, X.all(axis=1)])
    classifier = fit(X, y)
    assert (classifier.predict(X) == y).all()
    assert any("single training rows" in note for note in classifier.model_.history.notes)


@pytest.mark.parametrize("options", [{}, {"purity": 1.0}, {"trees": 3, "passes": 2, "balance": "both"}])
def test_no_prototype_is_a_training_row(options):
    """On a grid many means land on a row, and a repeated row is its own mean, whatever its labels."""
    rng = np.random.default_rng(0)
    X = rng.integers(9, size=(250, 2))
    model = fit(X, (X.sum(axis=1) > 8) ^ (rng.random(250) < 0.2), options=options).model_
    assert len(centres(model.network)) > 1
    assert stored_rows(model, X) == 0
    assert not any("training rows" in note for note in model.history.notes)


def test_keep_leaves_stores_rows_and_says_so():
    X, y = noisy()
    model = fit(X, y, options={"keep_leaves": True, "purity": 1.0}).model_
    assert stored_rows(model, X) > 0
    assert any("`keep_leaves`" in note for note in model.history.notes)


def test_a_parents_mean_tells_nothing_that_its_childrens_do_not():
    tree = grown().anonymous(4, np.random.default_rng(0))
    first = tree.shape.first_child
    assert np.bincount(tree.shape.home)[tree.shape.leaves].min() >= 4
    for node in np.flatnonzero(np.diff(first)):
        children = slice(first[node], first[node + 1])
        np.testing.assert_allclose(np.average(tree.centres[children], 0, tree.mass[children]), tree.centres[node])


def test_rows_too_few_for_any_prototype_give_a_constant():
    classifier = fit([[0.0], [1.0], [5.0]], ["a", "b", "b"])
    assert not classifier.network_.hidden
    np.testing.assert_allclose(classifier.predict_proba([[0.0]]), [[1 / 3, 2 / 3]])


@pytest.mark.parametrize(
    "table", [make_blobs(300, centers=[[0, 0], [30, 30]], random_state=0), noisy(100, 2)], ids=["apart", "mixed"]
)
def test_subtrees_of_one_class_collapse_and_no_others(table):
    """The size says little: two far blobs get two nodes only if the first two rows presented differ in class."""
    network = fit(*table, options={"purity": 1.0, "keep_leaves": True}).network_
    output = network[network.outputs[0]]
    assert set(output.weights) == {1}  # a leaf's weight is its share of the second class
    classes_below = defaultdict(set)
    for leaf in (name for name in network.hidden if network[name].role == "prototype"):
        branch = leaf
        while branch is not None:
            branch = network[branch].gate
            classes_below[branch].add(leaf in output.sources)
    assert {len(classes) for classes in classes_below.values()} == {2}


def test_a_lower_purity_and_held_out_rows_both_prune_noise():
    X, y = noisy(500, 2)
    whole, by_class, held_out = (fit(X, y, options={"purity": purity}).model_ for purity in (1.0, 0.75, None))
    assert by_class.network.n_neurons < whole.network.n_neurons > held_out.network.n_neurons
    assert (whole.history.folds, held_out.history.folds) == (0, 5)


@pytest.mark.filterwarnings("ignore:Values outside the training range")
def test_attribute_weights_see_past_irrelevant_inputs_and_are_chosen_unasked():
    X = np.random.default_rng(0).normal(size=(900, 15))
    y = X[:, 0] > 0
    scores = {
        weights: fit(X[:600], y[:600], options={"attribute_weights": weights}).score(X[600:], y[600:])
        for weights in ("equal", "correlation", "auto")
    }
    assert min(scores["correlation"], scores["auto"]) > 0.93 > 0.85 > scores["equal"]


@pytest.mark.filterwarnings("ignore:Values outside the training range")
def test_an_ensemble_beats_one_tree_and_does_not_depend_on_jobs():
    X, y = noisy(900)
    one = fit(X[:400], y[:400], options={"purity": 1.0})
    many, threaded = (fit(X[:400], y[:400], options={"trees": 12}, n_jobs=jobs) for jobs in (1, 3))
    assert many.score(X[400:], y[400:]) > one.score(X[400:], y[400:]) + 0.03
    assert many.model_.as_spec() == threaded.model_.as_spec()
    assert sum(isinstance(stage, ng.toolkit.Tree) for stage in many.model_.plan.stages) == 12
    np.testing.assert_allclose(many.model_.outputs(X).sum(axis=1), 1)


def test_regression_with_two_targets():
    rng = np.random.default_rng(0)
    X = rng.uniform(-3, 3, (800, 1))
    y = np.hstack([np.sin(X), 100 + X**2]) + rng.normal(0, 0.05, (800, 2))
    assert ng.GrowingRegressor("sgnt").fit(X[:600], y[:600]).score(X[600:], y[600:]) > 0.95


@pytest.mark.parametrize(("limit", "most"), [("max_neurons", 6), ("max_neurons", 40), ("max_parameters", 300)])
def test_a_budget_prunes_and_skips_no_rows(limit, most):
    X, y = noisy(600)
    order = np.argsort(y)
    classifier = fit(X[order], y[order], options={"purity": 1.0}, **{limit: most})
    assert 0.75 * most <= getattr(classifier.network_, limit.replace("max", "n")) <= most
    assert classifier.model_.history.stop_reason == limit
    assert classifier.score(X, y) > 0.4


def test_a_model_that_fills_the_parameter_limit_can_be_saved_and_opened(monkeypatch, tmp_path):
    """Every limit is a thousandth of its real size. Many targets make most of the weights ones with long names."""
    for name in ("PARAMETERS", "JSON_BYTES", "JSON_VALUES", "JSON_CONTAINERS"):
        monkeypatch.setattr(limits, name, getattr(limits, name) // 1000)
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(600, 2)), rng.normal(size=(600, 30))
    model = ng.GrowingRegressor({"name": "sgnt", "trees": 2}).fit(X, y).model_
    assert model.history.stop_reason == "max_parameters"
    model.save(tmp_path / "model.json")
    assert np.array_equal(ng.load(tmp_path / "model.json").predict(X), model.predict(X))


@pytest.mark.parametrize(
    ("task", "options", "cause"),
    [
        ("classification", {"clusters": 3}, "is for the task clustering"),
        ("clustering", {"trees": 2}, "one hierarchy"),
        ("clustering", {"attribute_weights": "correlation"}, "no targets"),
    ],
)
def test_options_that_do_not_suit_the_task_are_refused(task, options, cause):
    table = pd.DataFrame({"x": np.arange(10.0) ** 2, "y": np.arange(10) % 2})
    with pytest.raises(ng.TrainingError, match=cause):
        ng.fit({"version": 1, "data": {"task": task}, "strategy": {"name": "sgnt", **options}}, table=table)
