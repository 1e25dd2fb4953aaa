from collections import Counter

import numpy as np
import pandas as pd
import pytest

import neurogrow as ng
from neurogrow_plugins.strategies.widen._columns import place_knots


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
    model = ng.GrowingRegressor().fit(*rush_hours(0))
    assert roles(model)["hidden"] and roles(model)["curve"]
    assert model.score(*rush_hours(1)) > 0.88


def test_the_curves_can_be_refused():
    X, y = bends(0, rows=200)
    assert roles(ng.GrowingRegressor().fit(X, y))["curve"]
    assert not roles(ng.GrowingRegressor({"name": "widen", "curves": False}).fit(X, y))["curve"]


@pytest.mark.filterwarnings("ignore:Values outside the training range")
def test_columns_of_noise_cost_little(additive):
    (X, y), (X_new, y_new) = bends(0), bends(1)
    model = ng.GrowingRegressor().fit(with_noise(X, 2), y)
    assert model.network_.n_parameters < 3 * additive.network_.n_parameters
    assert model.score(with_noise(X_new, 3), y_new) > additive.score(X_new, y_new) - 0.005


def test_a_budget_is_kept_and_spent_on_the_curves():
    model = ng.GrowingRegressor(max_parameters=50).fit(*bends(0))
    assert model.network_.n_parameters <= 50
    assert model.score(*bends(1)) > 0.8


def test_members_share_no_neuron_and_together_are_as_good():
    alone, together = (
        ng.GrowingRegressor({"name": "widen", "members": members}).fit(*rush_hours(0, rows=620)) for members in (1, 2)
    )
    network = together.network_
    assert {name.partition(".")[0] for name in network.hidden} == {"m1", "m2"}
    for name in network.hidden:
        assert all(source[:2] == name[:2] for source in network[name].sources if source in network.neurons)
    assert together.score(*rush_hours(1)) > alone.score(*rush_hours(1)) - 0.02


def test_knots_are_not_the_rows_own_values_and_reach_a_rare_range():
    values = np.r_[np.zeros(950), np.random.default_rng(0).uniform(1, 9, 50)]
    knots = place_knots(values, 16)
    assert (knots > 1).sum() >= 8
    assert not np.isin(knots[knots > 0], values).any()


def test_a_rare_class_beside_two_confused_ones_is_not_overstated():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(8000, 2))
    y = np.where(X[:, 1] > 2.75, 2, X[:, 0] + rng.logistic(size=8000) > 0)
    classifier = ng.GrowingClassifier(max_neurons=12).fit(X, y)
    assert classifier.predict_proba(X)[:, 2].sum() == pytest.approx((y == 2).sum(), rel=0.5)


def test_hundreds_of_categories_are_each_learned():
    rng = np.random.default_rng(0)
    levels, town = rng.normal(size=300), rng.integers(300, size=6000)
    X, y = pd.DataFrame({"town": [f"town{number}" for number in town]}), levels[town] + rng.normal(0, 0.1, 6000)
    assert ng.GrowingRegressor().fit(X[:4500], y[:4500]).score(X[4500:], y[4500:]) > 0.95


def test_the_words_of_free_text_are_learned():
    rng = np.random.default_rng(0)
    filler = ["please", "the", "my", "account", "today", "again", "help", "order", "about", "our", "new", "with"]
    urgent = rng.integers(2, size=600)
    texts = [" ".join(rng.permutation([*rng.choice(filler, 5), ("invoice", "outage")[each]])) for each in urgent]
    X = pd.DataFrame({"subject": texts})
    assert ng.GrowingClassifier().fit(X[:400], urgent[:400]).score(X[400:], urgent[400:]) > 0.97


@pytest.mark.filterwarnings("ignore::neurogrow.NeurogrowWarning")
def test_an_unseen_category_is_not_answered_as_the_one_rare_row():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"dept": ["ops", "hr", "dev"] * 10 + ["ceo"], "age": [*rng.integers(25, 60, 30), 40]})
    salaries = np.r_[30_000 + 500 * X.age[:30] + rng.normal(0, 500, 30), 120_000]
    new = pd.DataFrame({"dept": ["sales", "ceo", None], "age": 40})
    assert ng.GrowingRegressor().fit(X, salaries).predict(new) == pytest.approx([50_000] * 3, abs=8000)


def test_one_hot_columns_that_decide_the_label_are_learned():
    kind = np.random.default_rng(0).integers(24, size=1000)
    assert ng.GrowingClassifier().fit(np.eye(24)[kind], kind % 2).score(np.eye(24), np.arange(24) % 2) == 1


@pytest.mark.filterwarnings("ignore::neurogrow.NeurogrowWarning")
def test_curves_are_found_among_hundreds_of_columns():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2500, 320))
    y = np.sin(2 * X[:, 0]) + abs(X[:, -1]) + rng.normal(0, 0.2, 2500)
    model = ng.GrowingRegressor(criterion={"folds": 1}).fit(X[:2000], y[:2000])
    assert model.score(X[2000:], y[2000:]) > 0.9


def test_a_trend_and_its_season_go_on_after_the_last_day():
    days = pd.date_range("2020-01-01", periods=1300)
    truth = 100 + 0.3 * np.arange(1300) + 20 * np.sin(2 * np.pi * days.day_of_year.to_numpy() / 365.25)
    table = pd.DataFrame({"day": days, "sales": truth + np.random.default_rng(0).normal(0, 3, 1300)})
    model, later = ng.fit(table[:1100], second_scores=True), table[1100:]
    with pytest.warns(ng.NoteWarning, match="200 rows"):
        predicted = model.predict(later)
    assert np.sqrt(np.mean((predicted - truth[1100:]) ** 2)) < 4


@pytest.mark.filterwarnings("ignore::neurogrow.NeurogrowWarning")
def test_training_further_takes_in_new_ranges_and_categories_and_keeps_the_old(tmp_path):
    def month(shops, low, seed):
        rng, levels = np.random.default_rng(seed), {"a": 30, "b": 50, "c": 40, "d": -30, "e": 45}
        table = pd.DataFrame({"shop": rng.choice(list(shops), 400), "x": rng.uniform(low, low + 10, 400)})
        return table.assign(y=table.shop.map(levels) - table.x + rng.normal(0, 0.2, 400))

    ng.fit(month("abce", 0, 0)).save(tmp_path / "first.json")
    model = ng.fit(tmp_path / "first.json", table=month("acde", 8, 1))
    new, old = month("acde", 8, 2), month("b", 8, 3)
    assert np.abs(model.predict(new) - new.y).mean() < 0.5
    assert np.abs(model.predict(old) - old.y).mean() < 1
