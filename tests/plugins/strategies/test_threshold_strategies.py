"""The strategies that grow threshold units: their promise of no errors, and the shape of each."""

from itertools import combinations, pairwise

import networkx as nx
import numpy as np
import pytest
from sklearn.datasets import load_iris

import neurogrow as ng
from tests.tables import SHAPES, parity, random_table
from tests.toys import Idle

ONE_LAYER = ["netlines", "monoplane", "netspheres"]
STRATEGIES = ["tiling", "tower", "pyramid", "upstart", *ONE_LAYER]
HASTY = {"name": "minimerror", "epochs": 100}
"""The guarantees do not rest on the rule, so most tests give it little time."""


def exactly(strategy, X, y, rule=HASTY, seed=0):
    return ng.GrowingClassifier(strategy, rule, exact=True, random_state=seed).fit(X, y)


def branches(strategy, classes):
    """For a random table: the network, and for each class its task, its output and its own neurons in order."""
    rng = np.random.default_rng(classes)
    X, y = rng.normal(size=(45, 2)), np.arange(45) % classes
    model = exactly(strategy, X, y).model_
    network, inputs = model.network, model.encoding.encode(X)
    found = []
    for output, label in zip(network.outputs, range(classes)[-len(network.outputs) :], strict=True):
        task = ng.Task("classification", inputs, (y == label)[:, None] * 1.0, np.ones(len(y)))
        if output.endswith(".class"):
            (output,) = network[output].sources
        own = nx.ancestors(network.graph, output) | {output}
        in_order = [name for name in nx.topological_sort(network.graph) if name in own & network.neurons.keys()]
        found.append((task, output, in_order))
    assert all(set(one).isdisjoint(other) for one, other in combinations([own for *_, own in found], 2))
    return network, found


def errors(network, task, unit):
    return int(((task.field(network, unit) >= 0) != task.on).sum())


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_exact_leaves_no_row_wrong(strategy, shape):
    for seed in range(3):
        X, y = random_table(shape, seed + 3 * STRATEGIES.index(strategy))
        fitted = exactly(strategy, X, y, seed=seed)
        assert fitted.model_.history.stop_reason == "exact"
        assert (fitted.predict(X) == y).all()


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_without_patches_the_rule_alone_solves_boolean_functions(strategy):
    X, odd = parity(6)
    for y in odd, *(np.random.default_rng(seed).permutation(odd) for seed in range(3)):
        fitted = exactly({"name": strategy, "patches": False}, X, y, rule=None)
        assert (fitted.predict(X) == y).all()
        assert fitted.network_.n_patches == 0


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.filterwarnings("ignore:the fit is not exact")
def test_a_dead_rule_stalls_without_patches_and_is_given_away_by_them(strategy):
    X, y = parity(4)
    stalled = exactly({"name": strategy, "patches": False}, X, y, Idle())
    assert stalled.score(X, y) == 0.5
    assert "stalled" in stalled.model_.history.stop_message
    patched = exactly(strategy, X, y, Idle()).model_
    assert patched.history.steps[-1].patches == patched.network.n_patches >= patched.network.n_neurons - 2 > 0


@pytest.mark.parametrize("strategy", ["tower", "upstart"])
def test_on_real_inputs_the_remedies_leave_little_to_patch(strategy):
    board = {"dataset": "checkerboard", "squares": 3, "points": 150}
    for data in board, {"dataset": "spirals"}:
        network = ng.fit({"data": data, "strategy": strategy, "stop": {"exact": True}}).network
        assert network.n_patches <= network.n_neurons / 4


@pytest.mark.parametrize("rule", [Idle(), "delta", "pocket", "thermal", "l1", "linear-program"], ids=str)
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_the_guarantee_holds_with_any_threshold_rule(strategy, rule):
    rule = {"name": rule, "epochs": 10} if rule in ("delta", "pocket", "thermal", "l1") else rule
    for shape in ("boolean", "real"):
        X, y = random_table(shape, 0)
        assert (exactly(strategy, X, y, rule).predict(X) == y).all()


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_the_classic_problems_are_fitted_exactly(strategy):
    for X, y in [parity(8), load_iris(return_X_y=True)]:
        assert (exactly(strategy, X, y).predict(X) == y).all()
    for dataset in ("spirals", "half-adder"):
        model = ng.fit({"data": {"dataset": dataset}, "strategy": strategy, "rule": HASTY, "stop": {"exact": True}})
        assert model.history.stop_reason == "exact"
        assert model.history.steps[-1].error == 0


@pytest.mark.parametrize("bits", range(2, 9))
@pytest.mark.parametrize("strategy", ["netlines", "upstart"])
def test_parity_takes_no_more_hidden_units_than_bits(strategy, bits):
    X, y = parity(bits)
    fitted = ng.GrowingClassifier(strategy).fit(X, y)
    assert (fitted.predict(X) == y).all()
    assert len(fitted.network_.hidden) <= bits


@pytest.mark.parametrize("classes", [2, 3])
def test_tilings_layers_are_faithful_and_each_master_errs_less(classes):
    network, found = branches("tiling", classes)
    for task, output, _ in found:
        masters, layer = [output], network[output].sources
        while layer != ("x",):
            assert [network[name].role for name in layer] == ["master"] + ["ancillary"] * (len(layer) - 1)
            codes = ng.toolkit.distinct_rows(task.signals(network, layer))[1]
            assert not set(codes[task.on]) & set(codes[~task.on])
            masters.append(layer[0])
            (layer,) = {network[name].sources for name in layer}
        counts = [errors(network, task, master) for master in reversed(masters)]
        assert len(counts) > 1
        assert all(later < earlier for earlier, later in pairwise(counts))
        assert counts[-1] == 0


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(("strategy", "seen"), [("tower", slice(-1, None)), ("pyramid", slice(None))])
def test_a_storey_sees_the_inputs_and_the_units_below_and_errs_less(strategy, seen, classes):
    network, found = branches(strategy, classes)
    for task, _, stack in found:
        assert len(stack) > 2
        for height, unit in enumerate(stack):
            assert [name for name in network[unit].sources if name != "‖x‖²"] == ["x", *stack[:height][seen]]
        counts = [errors(network, task, unit) for unit in stack]
        assert all(later < earlier for earlier, later in pairwise(counts))


@pytest.mark.parametrize("classes", [2, 3])
def test_upstart_is_a_binary_tree_of_inhibitors_and_exciters(classes):
    network, found = branches("upstart", classes)
    for _, root, units in found:
        assert len(units) > 2
        assert nx.is_arborescence(network.graph.subgraph(units).reverse())
        assert network[root].role == "root"
        for unit in units:
            inputs, *daughters = (name for name in network[unit].sources if name != "‖x‖²")
            signs = {np.sign(network.graph[name][unit]["weight"]): network[name].role for name in daughters}
            assert inputs == "x"
            assert len(signs) == len(daughters)
            assert signs.items() <= {(-1, "inhibitor"), (1, "exciter"), (-1, "patch"), (1, "patch")}


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("strategy", ONE_LAYER)
def test_one_hidden_layer_stands_between_the_inputs_and_the_output(strategy, classes):
    network, found = branches(strategy, classes)
    for _, output, units in found:
        hidden = units[:-1]
        assert len(hidden) > 1
        assert set(network[output].sources) == set(hidden)
        assert {network[name].sources for name in hidden} == {("x",)}
        assert {network[name].centre is not None for name in hidden} == {strategy == "netspheres"}


def test_one_sphere_encloses_a_disc():
    X = np.random.default_rng(0).uniform(-1, 1, (200, 2))
    y = np.square(X - [0.2, -0.1]).sum(axis=1) < 0.3
    model = exactly("netspheres", X, y, rule=None).model_
    (sphere,) = model.network.neurons.values()
    centre = [column.decode(value) for column, value in zip(model.encoding.used, sphere.centre, strict=True)]
    np.testing.assert_allclose(centre, [0.2, -0.1], atol=0.05)


@pytest.mark.parametrize("option", [{"backfit": 0}, {"patches": False}])
@pytest.mark.parametrize("strategy", ["netlines", "monoplane"])
def test_without_backfitting_a_hidden_unit_never_changes(strategy, option):
    X, y = parity(5)
    steps = exactly({"name": strategy, **option}, X, y, rule=None).model_.history.steps
    first = [next(iter(step.network.neurons.values())).weights for step in steps]
    assert len(first) > 2
    assert all(weights == first[0] for weights in first)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_held_out_rows_keep_noise_from_being_memorised(strategy):
    rng = np.random.default_rng(0)
    X, fresh = rng.normal(size=(2, 300, 3))
    y = (X.sum(axis=1) > 0) ^ (rng.random(300) < 0.1)
    fitted = ng.GrowingClassifier(strategy, HASTY).fit(X, y)
    assert fitted.network_.n_neurons <= 5
    assert fitted.score(fresh, fresh.sum(axis=1) > 0) > 0.92


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_budget_holds_for_all_classes_together(strategy):
    rng = np.random.default_rng(0)
    spec = {"strategy": strategy, "rule": HASTY, "stop": {"exact": True, "max_neurons": 12}}
    model = ng.fit(spec, table={"a": rng.normal(size=90), "b": rng.normal(size=90), "y": np.arange(90) % 3})
    assert model.network.n_neurons <= 12
    assert model.history.stop_reason == "max_neurons"


@pytest.mark.parametrize("boolean", [False, True])
@pytest.mark.parametrize("strategy", ["tower", "pyramid", "upstart", "netspheres"])
def test_no_patch_publishes_a_row_unless_the_fit_is_exact(strategy, boolean):
    rng = np.random.default_rng(0)
    X = rng.choice([-1.0, 1.0], size=(120, 9)) if boolean else rng.normal(size=(120, 2))
    y = (X[:, 0] * X[:, 1] > 0) ^ (rng.random(120) < 0.1)
    model = ng.GrowingClassifier(strategy, Idle(), criterion={"name": "gcv"}).fit(X, y).model_
    steps = [step.network for step in model.history.steps]
    units = [unit for network in steps for unit in network.neurons.values()]
    patches = [unit for unit in units if unit.role == "patch"]
    rows = model.encoding.encode(X)
    assert patches
    for unit in patches:
        stored = np.array(unit.centre["x"]) if unit.centre else 2 * np.array(unit.weights["x"])
        assert np.abs(rows - stored).max(axis=1).min() > 1e-6 and np.abs(rows + stored).max(axis=1).min() > 1e-6
