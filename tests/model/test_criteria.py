import numpy as np
import pandas as pd
import pytest

import neurogrow as ng
from tests.closed_forms import closed_forms

RIDGE = {"version": 1, "strategy": "fixed", "rule": {"name": "backprop", "optimizer": "lbfgs", "weight_decay": 5.0}}


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    X = rng.normal([10, -300, 0], [0.1, 50, 1], (50, 3))
    return pd.DataFrame(X, columns=list("abc")).assign(price=X @ [900, 2, 70] + rng.normal(0, 100, 50))


@pytest.mark.parametrize("criterion", ["gcv", "nic"])
def test_a_saved_model_is_scored_on_raw_rows_in_the_targets_own_units(table, criterion, tmp_path):
    ng.fit(RIDGE, table=table).save(tmp_path / "model.json")
    table.to_csv(tmp_path / "rows.csv", index=False)
    model = ng.load(tmp_path / "model.json")
    wanted = closed_forms(model.encoding.encode(table), table["price"].to_numpy(), 5.0)
    estimate = ng.estimate_error(model, tmp_path / "rows.csv", criterion)
    assert estimate.error == pytest.approx(wanted[criterion], rel=1e-3)
    assert estimate.squared_error == pytest.approx(model.evaluate(table).rmse ** 2)


def test_the_errors_of_targets_on_different_scales_add_up(table):
    table = table.assign(mass=table["c"] + np.sin(np.arange(50)))
    model = ng.fit(RIDGE, {"data.target": ["price", "mass"]}, table=table)
    each = [closed_forms(model.encoding.encode(table), table[name].to_numpy(), 5.0) for name in ("price", "mass")]
    assert ng.estimate_error(model, table, "gcv").error == pytest.approx(sum(f["gcv"] for f in each), rel=1e-3)


def test_a_criterion_of_ones_own_is_taken_as_an_object(table):
    class Twice(ng.Criterion):
        name = "twice"

        def score(self, network, task):
            return 2 * task.squared_error(network)

    estimate = ng.estimate_error(ng.fit(RIDGE, table=table), table, Twice())
    assert estimate.error == pytest.approx(2 * estimate.squared_error)
    assert estimate.parameters is None


@pytest.mark.parametrize(
    ("criterion", "message"),
    [
        ("gvc", "did you mean 'gcv'"),
        ({"name": "gcv", "parameter": "counted"}, "did you mean 'parameters'"),
        (3, "a criterion is a name"),
        ("gpe", "gpe does not suit this model: it needs derivatives"),
    ],
)
def test_a_criterion_that_cannot_be_applied_is_refused(criterion, message):
    rows = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": [0, 0, 0, 1]})
    with pytest.raises(ng.SpecError, match=message):
        ng.estimate_error(ng.fit({"version": 1, "rule": "delta", "strategy": "fixed"}, table=rows), rows, criterion)
