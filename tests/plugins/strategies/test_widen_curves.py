from collections import Counter

import numpy as np
import pandas as pd
import pytest

import neurogrow as ng
from neurogrow_plugins.strategies.widen._curved_columns import place_knots
from neurogrow_plugins.strategies.widen._screening import telling_inputs

CURVED = {"name": "widen", "curves": True}


def bends(seed, rows=800):
    """A wave, a kink and a category's own level, added up."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"wave": rng.uniform(0, 1, rows), "kink": rng.uniform(0, 1, rows)})
    town = rng.integers(6, size=rows)
    y = np.sin(12 * X.wave) + 4 * abs(X.kink - 0.6) + np.array([0, 2, -1, 1, 3, 0])[town] + rng.normal(0, 0.3, rows)
    return X.assign(town=np.array(list("abcdef"))[town]), y


def rush_hours(seed, rows=900):
    """The hour matters one way on working days and the opposite way on others, so neither column tells alone."""
    rng = np.random.default_rng(seed)
    hour, working = rng.uniform(0, 24, rows), rng.integers(2, size=rows)
    y = np.cos(hour / 24 * 4 * np.pi) * (2 * working - 1) + rng.normal(0, 0.2, rows)
    return pd.DataFrame({"hour": hour, "working": working}), y


def with_noise(X, seed):
    rng = np.random.default_rng(seed)
    return X.assign(**{f"noise{number}": rng.normal(size=len(X)) for number in range(10)})


def roles(model):
    return Counter(neuron.role for neuron in model.network_.neurons.values())


@pytest.fixture(scope="module")
def additive():
    return ng.GrowingRegressor().fit(*bends(0))


def test_a_table_that_needs_only_curves_gets_an_additive_model(additive):
    assert roles(additive) == {"curve": 2, "look-up": 1, "output": 1}
    assert additive.score(*bends(1)) > 0.93


def test_an_interaction_gets_hidden_units_on_the_curves():
    model = ng.GrowingRegressor(CURVED).fit(*rush_hours(0))
    assert roles(model)["hidden"] and roles(model)["curve"]
    assert model.score(*rush_hours(1)) > 0.88


def test_the_curves_can_be_refused():
    X, y = bends(0, rows=200)
    assert roles(ng.GrowingRegressor().fit(X, y))["curve"]
    assert not roles(ng.GrowingRegressor({"name": "widen", "curves": False}).fit(X, y))["curve"]


@pytest.mark.filterwarnings("ignore:Values outside the training range")
def test_columns_of_noise_are_left_out(additive):
    (X, y), (X_new, y_new) = bends(0), bends(1)
    model = ng.GrowingRegressor(CURVED).fit(with_noise(X, 2), y)
    assert roles(model)["curve"] <= 3
    assert model.score(with_noise(X_new, 3), y_new) > additive.score(X_new, y_new) - 0.005


def test_a_pair_tells_where_neither_of_its_columns_does():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 6))
    task = ng.Task("regression", X, (X[:, 0] + X[:, 1] * X[:, 2])[:, None], np.ones(2000))
    network = ng.Network(dict.fromkeys("abcdef", 1))
    assert telling_inputs(network, task) >= {"a"}
    network.set_outputs([network.add_neuron("linear", ["a"], weights=[1.0])])
    assert telling_inputs(network, task) == {"b", "c"}


def test_a_budget_is_kept_and_spent_on_the_curves():
    model = ng.GrowingRegressor(CURVED, max_parameters=50).fit(*bends(0))
    assert model.network_.n_parameters <= 50
    assert "budget of 50 parameters" in model.model_.history.stop_message
    assert model.score(*bends(1)) > 0.8


@pytest.mark.parametrize("curves", [False, True])
def test_members_share_no_neuron_and_together_are_as_good(curves):
    alone, together = (
        ng.GrowingRegressor({"name": "widen", "curves": curves, "members": members}).fit(*rush_hours(0, rows=620))
        for members in (1, 2)
    )
    network = together.network_
    assert {name.partition(".")[0] for name in network.hidden} == {"m1", "m2"}
    for name in network.hidden:
        assert all(source[:2] == name[:2] for source in network[name].sources if source in network.neurons)
    assert together.score(*rush_hours(1)) > alone.score(*rush_hours(1)) - 0.02


def test_a_saved_additive_model_grows_hidden_units(tmp_path):
    X, y = rush_hours(0)
    table = X.assign(y=y)
    ng.fit(table, settings={"strategy": CURVED, "stop.max_neurons": 2}).save(tmp_path / "small.json")
    assert not [name for name in ng.load(tmp_path / "small.json").network.hidden if "hidden" in name]
    grown = ng.fit(tmp_path / "small.json", table=table, settings={"stop.max_parameters": 400})
    X_new, y_new = rush_hours(1)
    assert grown.network.n_parameters <= 400
    assert np.std(grown.predict(X_new) - y_new) < 0.35


def test_knots_are_not_the_rows_own_values_and_reach_a_rare_range():
    values = np.r_[np.zeros(950), np.random.default_rng(0).uniform(1, 9, 50)]
    knots = place_knots(values, 16)
    assert (knots > 1).sum() >= 8
    assert not np.isin(knots[knots > 0], values).any()


def test_a_rare_class_beside_two_confused_ones_is_not_overstated():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(8000, 2))
    y = np.where(X[:, 1] > 2.75, 2, X[:, 0] + rng.logistic(size=8000) > 0)
    classifier = ng.GrowingClassifier(CURVED, max_neurons=12).fit(X, y)
    assert classifier.predict_proba(X)[:, 2].sum() == pytest.approx((y == 2).sum(), rel=0.5)
