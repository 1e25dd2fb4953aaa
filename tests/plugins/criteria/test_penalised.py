import numpy as np
import pandas as pd
import pytest

import neurogrow as ng
from neurogrow_plugins.criteria import penalised
from tests.closed_forms import closed_forms, ridge_model

CRITERIA = ["fpe", "gcv", "gpe", "nic"]


def linear_data(rows=40, columns=5):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns))
    return X, 3 + X @ rng.normal(size=columns) + rng.normal(size=rows)


@pytest.mark.parametrize("decay", [0.0, 7.0])
@pytest.mark.parametrize("criterion", CRITERIA)
def test_it_equals_the_closed_form_for_linear_and_ridge_regression(criterion, decay):
    X, y = linear_data()
    estimate, wanted = ng.estimate_error(*ridge_model(X, y, decay), criterion), closed_forms(X, y, decay)
    assert estimate.error == pytest.approx(wanted[criterion], rel=1e-4)
    assert estimate.parameters == pytest.approx(wanted["parameters"], rel=1e-4)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_a_row_of_weight_two_counts_as_two_rows(criterion):
    X, y = linear_data()
    weights = np.arange(40) % 3 + 1
    repeated = np.repeat(X, weights, axis=0), np.repeat(y, weights)
    model, table = ridge_model(*repeated, 2.0)
    estimate = ng.estimate_error(model, table.drop_duplicates(), criterion, weights=weights)
    assert estimate.error == ng.estimate_error(model, table, criterion).error
    assert estimate.error != pytest.approx(ng.estimate_error(model, table.drop_duplicates(), criterion).error, rel=0.01)


def test_counted_parameters_take_no_notice_of_weight_decay():
    X, y = linear_data()
    estimate = ng.estimate_error(*ridge_model(X, y, 7.0), {"name": "gcv", "parameters": "counted"})
    assert estimate.error == pytest.approx(closed_forms(X, y, 7.0)["mse"] / (1 - 6 / 40) ** 2, rel=1e-4)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_a_model_that_could_fit_any_targets_scores_infinity(criterion):
    model, table = ridge_model(*linear_data(), 0.0)
    assert ng.estimate_error(model, table[:5], criterion).error == np.inf


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("strategy", ["widen", "cascade"])
def test_it_chooses_a_good_size_for_a_noisy_sine_with_no_rows_held_out(strategy, criterion):
    data = {"dataset": "sine", "points": 150, "noise": 0.3}
    model = ng.fit({"version": 1, "data": data, "strategy": strategy, "stop": {"criterion": criterion}})
    x = np.linspace(-np.pi, np.pi, 500)
    assert model.history.folds == 0
    assert 0 < len(model.network.hidden) <= 16
    assert np.mean((model.predict(pd.DataFrame({"x": x})) - np.sin(x)) ** 2) < 0.2 * 0.3**2


@pytest.mark.parametrize("criterion", ["gpe", "nic", {"name": "gcv", "parameters": "effective"}])
@pytest.mark.parametrize("strategy", ["tower", "sgnt"])
def test_with_no_derivatives_it_is_refused_before_the_data_is_read(strategy, criterion):
    spec = {"version": 1, "data": {"file": "absent.csv"}, "strategy": strategy, "stop": {"criterion": criterion}}
    with pytest.raises(ng.SpecError, match=f"stop.criterion: .* does not suit {strategy}: it needs derivatives"):
        ng.fit(spec)


def test_gcv_counts_the_parameters_of_threshold_units():
    spec = {"version": 1, "data": {"dataset": "spirals"}, "strategy": "tower"}
    steps = ng.fit(spec, {"stop.criterion": "gcv", "stop.max_neurons": 3}).history.steps
    assert [step.score for step in steps] == pytest.approx([s.error / (1 - s.parameters / 194) ** 2 for s in steps])


@pytest.mark.filterwarnings("ignore:Growth ended early")
def test_growth_ends_where_the_criterion_can_go_no_further(monkeypatch):
    spec = {"version": 1, "data": {"dataset": "sine"}, "strategy": "cascade", "stop": {"criterion": "gpe"}}
    monkeypatch.setattr(penalised, "MAX_PARAMETERS", 10)
    model = ng.fit(spec)
    assert model.history.stop_reason == "max_parameters"
    assert "the gpe criterion can score at most 10 parameters" in model.history.notes[-1]
    monkeypatch.setattr(penalised, "MAX_PARAMETERS", 1)
    with pytest.raises(ng.TrainingError, match="the gpe criterion can score at most 1 parameters"):
        ng.fit(spec)
