from itertools import islice

import numpy as np
import pytest
from sklearn.datasets import load_iris, make_friedman1

import neurogrow as ng
from neurogrow_plugins.rules.backprop import Backprop
from neurogrow_plugins.strategies import cascade
from neurogrow_plugins.strategies.cascade import Cascade
from tests.random_networks import REGISTRY


def fit(data, options=None, **spec):
    return ng.fit({"version": 1, "data": data, "strategy": {"name": "cascade", **(options or {})}, **spec})


def friedman(rows, seed=0):
    return make_friedman1(rows, n_features=5, noise=0.5, random_state=seed)


@pytest.mark.parametrize("seed", range(3))
def test_the_two_spirals_are_solved_with_few_units(seed):
    model = ng.fit("cascade-spirals", {"seed": seed})
    assert model.history.stop_reason == "exact"
    assert len(model.network.hidden) <= 19


def test_gaussian_units_solve_eight_bit_parity():
    model = ng.fit("cascade", {"data.bits": 8})
    assert model.history.stop_reason == "exact"
    assert len(model.network.hidden) <= 5


def test_each_unit_sees_all_before_it_and_is_frozen_while_the_error_falls():
    X, y = friedman(100)
    task = ng.Task("regression", X, ((y - y.mean()) / y.std())[:, None], np.ones(100))
    network, units, errors = ng.Network({"x": 5}, REGISTRY), {}, []
    rule = Backprop(optimizer="lbfgs", weight_decay=0.0)
    for [finish] in islice(Cascade().grow(network, task, rule, np.random.default_rng(0)), 5):
        finish()
        errors.append(task.error(network))
        assert all(units.setdefault(name, network[name]) is network[name] for name in network.hidden)
    names = list(units)
    assert [unit.sources for unit in units.values()] == [("x", *names[:n]) for n in range(4)]
    assert network[network.outputs[0]].sources == ("x", *names)
    assert (np.diff(errors) < 0).all()


@pytest.mark.parametrize("activation", ["tanh", "gaussian", "relu"])
def test_a_candidate_climbs_the_true_gradient_of_its_score(activation):
    rng = np.random.default_rng(0)
    signals = np.column_stack([np.ones(50), rng.normal(size=(50, 3))])
    pool = cascade.Pool(signals, rng.normal(size=(50, 2)), rng.uniform(1, 2, 50), 2.0, ng.toolkit.Budget())
    kind, weights = REGISTRY.find("activation", activation)(), pool.draw(3, rng)
    expected = [(pool.score(kind, weights + d)[0] - pool.score(kind, weights - d)[0]) / 2e-4 for d in 1e-4 * np.eye(4)]
    np.testing.assert_allclose(pool.score(kind, weights)[1], np.transpose(expected), atol=2e-3)


@pytest.mark.parametrize(
    ("shape", "best"), [(lambda x: np.exp(-2 * x * x), "gaussian"), (lambda x: np.tanh(2 * x), "tanh")]
)
def test_a_mixed_pool_installs_the_activation_that_fits(shape, best):
    x, rng, network = np.linspace(-3, 3, 200)[:, None], np.random.default_rng(0), ng.Network(["x"])
    task = ng.Task("regression", x, shape(x), np.ones(len(x)))
    strategy = Cascade(activations=["tanh", "gaussian"], candidate_decay=0.0)
    steps = strategy.grow(network, task, Backprop(), rng)
    next(steps)  # its trainings are not called, so the error left is the whole target
    next(steps)
    assert [network[name].activation.name for name in network.hidden] == [best]


@pytest.mark.parametrize("data", ["half-adder", "iris"])
def test_several_outputs_share_one_cascade(data):
    model = fit({"dataset": data}, stop={"exact": True})
    network = model.network
    assert model.history.stop_reason == "exact"
    assert {network[name].sources for name in network.outputs} == {("x", *network.hidden)}


@pytest.mark.parametrize("optimizer", ["adam", "sgd", "quickprop"])
def test_any_optimiser_can_train_the_outputs(optimizer):
    model = fit({"dataset": "parity"}, rule={"name": "backprop", "optimizer": optimizer}, stop={"max_neurons": 10})
    assert model.history.stop_reason == "exact"


def test_a_rule_that_knows_nothing_of_gradients_can_train_the_outputs():
    class LeastSquares(ng.Rule):
        """Solve for linear outputs."""

        name = "least-squares"

        def train(self, network, neurons, task, rng):
            for name, targets in zip(neurons, task.targets.T, strict=True):
                found = np.linalg.lstsq(task.augmented(network, network[name].sources), targets)[0]
                network.set_weights(name, found[1:], found[0])

    model = ng.GrowingRegressor("cascade", LeastSquares(), max_neurons=7)
    assert model.fit(*friedman(300)).score(*friedman(500, 1)) > 0.9


def test_the_defaults_generalise():
    X, y = load_iris(return_X_y=True)
    assert ng.GrowingClassifier("cascade").fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.93
    assert ng.GrowingRegressor("cascade", max_neurons=7).fit(*friedman(300)).score(*friedman(500, 1)) > 0.9


def test_weight_decay_is_chosen_unless_the_rule_gives_it():
    X = np.random.default_rng(0).normal(size=(60, 20))
    noise = np.random.default_rng(1).normal(size=60)
    assert ng.GrowingRegressor("cascade", max_neurons=1).fit(X, noise).network_.weight_decay > 1
    linear = ng.GrowingRegressor("cascade").fit(X, X[:, 0]).network_
    assert linear.weight_decay < 0.01
    assert not linear.hidden
    rule = {"name": "backprop", "optimizer": "lbfgs", "weight_decay": 0.7}
    assert ng.GrowingRegressor("cascade", rule, max_neurons=1).fit(X, noise).network_.weight_decay == 0.7


@pytest.mark.parametrize(
    "first", [{"strategy": "cascade"}, {"network": {"layers": [{"size": 2, "activation": "tanh"}]}}]
)
def test_resuming_keeps_the_saved_units_and_adds_more(first):
    X, y = friedman(200)
    model = ng.GrowingRegressor(**first, max_neurons=3, warm_start=True).fit(X, y)
    before, score = model.network_, model.score(X, y)
    after = model.set_params(strategy="cascade", max_neurons=6).fit(X, y).network_
    assert after.n_neurons == 6
    assert all(np.array_equal(after[name].weights, before[name].weights) for name in before.hidden)
    assert model.score(X, y) > score


def test_declared_inputs_may_be_in_any_units():
    rows = [[5000 + 100 * a, b, a ^ b] for a in (0, 1) for b in (0, 1)]
    network = {"inputs": ["a", "b"], "neurons": {"y": {"activation": "logistic", "sources": ["b"]}}, "outputs": ["y"]}
    model = fit({"rows": rows, "columns": ["a", "b", "y"]}, network=network, stop={"exact": True, "max_neurons": 4})
    assert model.history.stop_reason == "exact"


def test_the_model_does_not_depend_on_jobs(monkeypatch):
    monkeypatch.setattr(cascade, "MIN_THREADED_VALUES", 0)
    strategy = {"name": "cascade", "activations": ["tanh", "gaussian"], "candidates": 12}
    one, two = (ng.GrowingRegressor(strategy, max_neurons=3, n_jobs=jobs).fit(*friedman(100)) for jobs in (1, 2))
    assert one.network_.hidden
    assert one.model_.as_spec() == two.model_.as_spec()


@pytest.mark.parametrize(("name", "cause"), [("step", "step has none"), ("softmax", "softmax"), ("tahn", "'tanh'")])
def test_an_activation_that_cannot_be_a_candidate_is_refused(name, cause):
    with pytest.raises(ng.NeurogrowError, match=cause):
        fit({"dataset": "parity"}, {"activations": name})
