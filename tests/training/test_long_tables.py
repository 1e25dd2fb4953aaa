"""What changes when a table is long, with the lengths at which it does set low."""

import numpy as np
import pandas as pd
import pytest

import neurogrow as ng
from neurogrow_plugins.strategies.fixed import Fixed


@pytest.fixture(autouse=True)
def all_is_long(monkeypatch):
    for name, value in {
        "arrays._SPARE_VALUES": 2000,
        "encoding.learning.MIN_THREADED_ROWS": 0,
        "tables.table.MAX_COPIED_BYTES": 0,
        "executor.activity.BLOCK_ROWS": 700,
        "gradient.objective.LONG": 400,
        "training.growth.MEASURED_ROWS": 500,
        "training.setup.MAX_DOUBLES": 0,
    }.items():
        monkeypatch.setattr(f"neurogrow.{name}", value)


def waves(seed, rows=1500):
    X = np.random.default_rng(seed).normal(size=(rows, 3)).round(2)
    return X, np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2]


@pytest.mark.filterwarnings("ignore::neurogrow.NeurogrowWarning")
@pytest.mark.parametrize("curves", [True, False])
def test_it_is_learned_and_two_cores_give_the_same_model(curves):
    X, y = waves(0)
    before = X.copy()
    one, two = (ng.GrowingRegressor({"name": "widen", "curves": curves}, n_jobs=jobs).fit(X, y) for jobs in (1, 2))
    assert one.score(*waves(1)) > 0.9
    assert one.model_.as_spec() == two.model_.as_spec()
    assert (before == X).all()


@pytest.mark.parametrize(
    ("settings", "dtype"),
    [({"rule": "lbfgs"}, np.float32), ({"rule": "lbfgs", "stop.exact": True}, float), ({"rule": "delta"}, float)],
)
def test_only_a_smooth_rule_that_need_not_be_exact_gets_single_precision(settings, dtype):
    tasks = []

    class Watching(Fixed):
        name = "watching"

        def grow(self, network, task, rule, rng):
            tasks.append(task)
            return super().grow(network, task, rule, rng)

    X, _ = waves(0)
    table = pd.DataFrame(np.r_[X, X[:100]], columns=["a", "b", "c"]).assign(y=lambda rows: rows.c > 0)
    model = ng.fit(table, {"strategy": "watching", **settings}, plugins=[Watching])
    [task] = tasks
    assert task.inputs.dtype == dtype
    expected = np.unique(np.c_[model.encoding.encode(table).astype(dtype), table.y], axis=0)
    np.testing.assert_array_equal(np.unique(np.c_[task.inputs, task.targets], axis=0), expected)
    assert len(task) == len(expected)
