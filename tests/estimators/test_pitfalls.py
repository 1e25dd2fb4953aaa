"""Ways in which scikit-learn's users call an estimator."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

import neurogrow as ng

LINEAR = {"strategy": "fixed", "rule": {"optimizer": "lbfgs"}}
X = np.random.default_rng(0).normal(500, 50, (90, 2))
Y = X[:, 0] - X[:, 1]


def pipeline(**options):
    return Pipeline([("scale", StandardScaler()), ("net", ng.GrowingRegressor(**LINEAR))], **options)


def test_a_pipeline_transforms_the_validation_rows():
    with sklearn.config_context(enable_metadata_routing=True):
        fitted = pipeline(transform_input=["X_val"]).fit(X[:60], Y[:60], X_val=X[60:], y_val=Y[60:])
    scores = fitted[-1].model_.findings.held_out.scores
    assert (scores.rows, scores.r2) == (30, pytest.approx(1, abs=0.01))


def test_validation_rows_that_skip_a_pipelines_steps_are_warned_of():
    with pytest.warns(ng.NoteWarning, match="transform_input"):
        pipeline().fit(X[:60], Y[:60], net__X_val=X[60:], net__y_val=Y[60:])
    with pytest.warns(FutureWarning, match="X_val and y_val"):
        ng.GrowingRegressor(**LINEAR).fit(X, Y, validation=(X, Y))
    with pytest.raises(ng.DataError, match="together"):
        pipeline().fit(X, Y, net__X_val=X)


def test_an_index_in_another_order_is_refused():
    frame, y, regressor = pd.DataFrame(X), pd.Series(Y), ng.GrowingRegressor(**LINEAR)
    with pytest.raises(ng.DataError, match=r"y has the index of X in another order; pass y\.loc"):
        regressor.fit(frame, y[::-1])
    with pytest.raises(ng.DataError, match="sample_weight has the index"):
        regressor.fit(frame, y, sample_weight=y.abs()[::-1])
    assert regressor.fit(frame, y.set_axis(range(5, 95))).score(frame, y) > 0.99


def test_the_model_orders_digit_labels_as_classes_does():
    classifier = ng.GrowingClassifier(**LINEAR).fit(X, np.array(["2", "10", "9"])[np.digitize(Y, [-30, 30])])
    assert classifier.model_.labels == classifier.classes_.tolist() == ["10", "2", "9"]
    assert np.array_equal(classifier.model_.predict_proba(X), classifier.predict_proba(X))


@pytest.mark.parametrize(
    "form",
    [pd.Series, lambda y: y.tz_localize("Asia/Tokyo").to_series(), lambda y: y.date, lambda y: y.to_numpy("M8[D]")],
)
def test_dates_can_be_labels(form):
    y = form(pd.to_datetime(np.where(Y > 0, "2024-01-01", "2023-06-01")))
    assert (ng.GrowingClassifier(**LINEAR).fit(X, y).predict(X) == np.asarray(y)).mean() > 0.95


def test_a_search_can_set_a_components_options():
    search = GridSearchCV(ng.GrowingRegressor("fixed", "lbfgs"), {"rule__weight_decay": [100.0, 0.0]}, cv=2).fit(X, Y)
    assert search.best_estimator_.rule == {"name": "lbfgs", "weight_decay": 0.0}
    assert ng.GrowingRegressor().set_params(strategy__members=2).strategy == {"members": 2}


def test_a_counter_gets_the_score_on_the_latest_rows_on_request():
    noise = np.random.default_rng(0).normal(size=200)
    log, state = pd.DataFrame({"tick": 1000 + 5 * np.arange(200), "noise": noise}), np.arange(200) // 50
    classifier = ng.GrowingClassifier(**LINEAR, criterion="validation")
    assert not classifier.fit(log, state).model_.findings.held_out.second
    held_out = classifier.set_params(second_scores=True).fit(log, state).model_.findings.held_out
    (second,) = held_out.second
    assert (second.split, second.column) == ("time", "tick")
    assert second.scores.accuracy < 0.6 < 0.9 < held_out.scores.accuracy


def test_a_one_file_plugins_activation_is_unpickled_in_another_process(cli, here):
    cli("new", "plugin", "bend", "--kind", "activation")
    plugin = here / "bend" / "neurogrow_bend.py"
    network = {"layers": [{"size": 2, "activation": "bend"}]}
    regressor = ng.GrowingRegressor(**LINEAR, network=network, plugins=[plugin]).fit(X, Y)
    program = "import pickle, sys; model, X = pickle.load(sys.stdin.buffer); print(model.predict(X).sum())"
    ran = subprocess.run(
        [sys.executable, "-c", program], input=pickle.dumps((regressor, X)), capture_output=True, check=True
    )
    assert float(ran.stdout) == pytest.approx(regressor.predict(X).sum())
