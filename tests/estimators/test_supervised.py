import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_iris, make_moons
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, parametrize_with_checks
from sklearn.utils.validation import check_is_fitted

import neurogrow as ng

MOONS = make_moons(200, noise=0.15, random_state=0)


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([ng.GrowingClassifier(), ng.GrowingRegressor()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_feature_names_are_checked():
    check_dataframe_column_names_consistency("GrowingClassifier", ng.GrowingClassifier())


def test_it_takes_a_frame_as_it_is_and_saves_its_names(tables, tmp_path):
    frame = pd.read_csv(tables / "missing.csv", keep_default_na=False, na_values=["", "?", "NA"]).dropna(subset="kind")
    X, y = frame.drop(columns="kind"), frame["kind"]
    classifier = ng.GrowingClassifier().fit(X, y)
    assert classifier.score(X, y) > 0.9
    assert classifier.feature_names_in_.tolist() == ["length", "mass", "soil"]
    classifier.model_.save(tmp_path / "m.json")
    assert ng.load(tmp_path / "m.json").predict(X).tolist() == classifier.predict(X).tolist()
    assert np.array_equal(pickle.loads(pickle.dumps(classifier)).predict_proba(X), classifier.predict_proba(X))


@pytest.mark.parametrize("labels", [["10", "9", "02"], [True, False], [3.0, -1.0], np.array([7, 2], dtype=np.uint8)])
def test_labels_keep_their_type_and_probabilities_follow_classes(labels):
    y = np.repeat(labels, 12)
    X = np.repeat(np.eye(len(labels)), 12, axis=0) + np.random.default_rng(0).normal(0, 0.05, (len(y), len(labels)))
    classifier = ng.GrowingClassifier().fit(X, y)
    assert classifier.predict(X).dtype == y.dtype
    assert np.array_equal(classifier.classes_[classifier.predict_proba(X).argmax(axis=1)], y)


@pytest.mark.filterwarnings("ignore:Left out column .* it is constant")
def test_it_works_in_a_pipeline_under_a_grid_search():
    pipeline = make_pipeline(PolynomialFeatures(1), ng.GrowingClassifier())
    search = GridSearchCV(pipeline, {"growingclassifier__max_neurons": np.array([1, 12])}, cv=2).fit(*MOONS)
    assert search.best_params_ == {"growingclassifier__max_neurons": 12}


def test_the_classic_strategies_take_their_options():
    X, y = load_iris(return_X_y=True)
    classifier = ng.GrowingClassifier(strategy="upstart", rule={"name": "pocket", "epochs": 20}, exact=True)
    assert clone(classifier).fit(X, y).score(X, y) == 1
    with pytest.raises(ValueError, match="did you mean 'epochs'"):
        classifier.set_params(rule={"name": "pocket", "epocs": 20}).fit(X, y)


def test_class_weights_shift_the_answers():
    rng = np.random.default_rng(0)
    y = rng.random(400) < 0.1
    X = rng.normal(y, 1)[:, None]
    found = [ng.GrowingClassifier(class_weight=weight).fit(X, y).predict(X)[y].mean() for weight in (None, "balanced")]
    assert found[0] < 0.3 < 0.6 < found[1]


def test_several_regression_targets_come_back_in_their_units():
    X = np.random.default_rng(0).normal(size=(80, 2))
    y = np.column_stack([1e6 + 1e3 * X[:, 0], 1e-3 * X[:, 1]])
    assert ng.GrowingRegressor().fit(X, y).score(X, y) > 0.99


def test_a_new_estimator_takes_a_validation_pair():
    X, y = MOONS
    assert ng.GrowingClassifier().fit(X, y, X_val=X, y_val=1 - y).model_.held_out_score[1] < 0.3
    assert ng.GrowingRegressor().fit(X, X[:, 0], X_val=X, y_val=X[:, 0] + 5).model_.held_out_score[1] > 4


def test_a_failed_fit_leaves_the_estimator_unfitted():
    for classifier in ng.GrowingClassifier(), ng.GrowingClassifier().fit(*MOONS):
        with pytest.raises(ng.DataError, match="only one class"):
            classifier.fit(MOONS[0], np.zeros(200, dtype=int))
        with pytest.raises(NotFittedError):
            check_is_fitted(classifier)


@pytest.mark.parametrize("targets", [2, 3])
@pytest.mark.filterwarnings("ignore:Values outside the training range")
def test_several_boolean_targets_work_with_scikit_learn_s_scorers(targets):
    X = np.random.default_rng(0).normal(size=(120, 3))
    Y, classifier = (X[:, :targets] > 0).astype(int), ng.GrowingClassifier(max_neurons=3)
    assert cross_val_score(classifier, X, Y, cv=2, scoring="roc_auc", error_score="raise").min() > 0.95
    assert ((cross_val_predict(classifier, X, Y, cv=2, method="predict_proba") > 0.5) == Y).mean() > 0.9


class TestGrowingFurther:
    @pytest.fixture
    def small(self):
        return ng.GrowingClassifier(max_neurons=1, warm_start=True).fit(*MOONS)

    def test_a_warm_start_keeps_the_encoding_and_grows(self, small):
        encoding, before = small.model_.encoding, small.score(*MOONS)
        small.set_params(max_neurons=9).fit(MOONS[0][:150], MOONS[1][:150])
        assert small.model_.encoding.model_dump() == encoding.model_dump()
        assert 1 < small.network_.n_neurons <= 9
        assert small.score(*MOONS) > before + 0.05

    def test_rows_that_it_has_seen_cannot_choose_the_size(self, small):
        small.set_params(max_neurons=None)
        with pytest.raises(ng.TrainingError, match="was trained on these rows"):
            small.fit(*MOONS)
        X_val, y_val = make_moons(200, noise=0.15, random_state=1)
        assert small.fit(*MOONS, X_val=X_val, y_val=y_val).score(*MOONS) > 0.95

    def test_a_saved_model_becomes_an_estimator_again(self, small, tmp_path):
        small.model_.save(tmp_path / "m.json")
        loaded = ng.GrowingClassifier.from_model(tmp_path / "m.json", max_neurons=9)
        assert np.array_equal(loaded.predict_proba(MOONS[0]), small.predict_proba(MOONS[0]))
        assert loaded.fit(*MOONS).score(*MOONS) > 0.95


def test_feature_importances_are_shares_in_the_order_of_the_columns():
    X = np.random.default_rng(0).normal(size=(200, 4)) * [1, 0, 1, 1]
    with pytest.warns(ng.NoteWarning, match="constant"):
        regressor = ng.GrowingRegressor().fit(X, X[:, 2] + 3 * X[:, 3] + np.sin(50 * X[:, 0]) / 100)
    assert regressor.feature_importances_ == pytest.approx([0, 0, 0.25, 0.75], abs=0.04)
    lower, upper = regressor.predict_interval(X)
    assert ((lower < regressor.predict(X)) & (regressor.predict(X) < upper)).all()


def test_the_classifier_obeys_its_threshold():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 1))
    classifier = ng.GrowingClassifier(threshold=0.1).fit(X, X[:, 0] + rng.normal(size=300) > 1.5)
    np.testing.assert_array_equal(classifier.predict(X), classifier.predict_proba(X)[:, 1] >= 0.1)


def test_estimators_take_sparse_matrices_and_honour_masks():
    X = np.random.default_rng(0).normal(size=(40, 2))
    linear = ng.GrowingRegressor("fixed", {"optimizer": "lbfgs"}).fit(sparse.csr_array(X), X.sum(axis=1))
    np.testing.assert_allclose(linear.predict(sparse.csr_array(X)), linear.predict(X))
    np.testing.assert_allclose(linear.predict(np.ma.masked_array(X, X > 1)), linear.predict(np.where(X > 1, np.nan, X)))
