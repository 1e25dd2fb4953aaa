import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import neurogrow as ng
from neurogrow.tables.table import as_table
from neurogrow.text import format_score

LINEAR = {"strategy": "fixed", "rule.epochs": 20}


def table_with(**targets):
    """Coarse columns, so that probabilities tie."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(6, size=(300, 2)), columns=["a", "b"])
    return frame.assign(**{name: make(frame.a + rng.normal(0, 1.5, 300)) for name, make in targets.items()})


@pytest.mark.parametrize("labels", [["bad", "good"], ["yes", "no"], ["low", "middle", "high"]])
def test_scores_of_classes_are_scikit_learn_s(labels):
    frame = table_with(y=lambda x: np.array(labels)[np.digitize(x, [1, 3][: len(labels) - 1])])
    weights = np.random.default_rng(1).uniform(0.5, 2, len(frame))
    model = ng.fit(frame, LINEAR)
    scores = model.evaluate(as_table(frame).with_weights(weights))
    predicted, probabilities = model.predict(frame), model.predict_proba(frame)
    marked = (frame.y.to_numpy()[:, None] == np.array(model.labels)).astype(int)
    ranked = marked, probabilities
    if len(labels) == 2:
        assert scores.positive == labels[0]
        ranked = [each[:, model.labels.index(labels[0])] for each in ranked]
    expected = {
        "accuracy": metrics.accuracy_score(frame.y, predicted, sample_weight=weights),
        "balanced_accuracy": metrics.balanced_accuracy_score(frame.y, predicted, sample_weight=weights),
        "log_loss": metrics.log_loss(frame.y, probabilities, sample_weight=weights),
        "roc_auc": metrics.roc_auc_score(*ranked, sample_weight=weights),
        "average_precision": metrics.average_precision_score(*ranked, sample_weight=weights),
        "precision": metrics.precision_score(frame.y, predicted, average=None, sample_weight=weights, zero_division=0),
        "recall": metrics.recall_score(frame.y, predicted, average=None, sample_weight=weights),
        "confusion": metrics.confusion_matrix(frame.y, predicted),
    }
    for name, value in expected.items():
        np.testing.assert_allclose(getattr(scores, name), value, err_msg=name)


def test_scores_of_values_are_scikit_learn_s_for_each_target():
    frame = table_with(y=lambda x: 1e4 * x, z=np.square)
    model = ng.fit(frame, LINEAR | {"data.target": ["y", "z"]})
    scores, predicted = model.evaluate(frame), model.predict(frame)
    oracles = {"rmse": metrics.root_mean_squared_error, "mae": metrics.mean_absolute_error, "r2": metrics.r2_score}
    for place, target in enumerate("yz"):
        expected = {name: oracle(frame[target], predicted[:, place]) for name, oracle in oracles.items()}
        assert scores.targets[target] == pytest.approx(expected)
    assert scores.mae == pytest.approx(metrics.mean_absolute_error(frame[["y", "z"]], predicted))


def test_each_boolean_target_has_its_own_auc():
    frame = table_with(y=lambda x: x > 3, z=lambda x: x > 1)
    model = ng.fit(frame, LINEAR | {"data.target": ["y", "z"]})
    expected = metrics.roc_auc_score(frame[["y", "z"]], model.predict_proba(frame), average=None)
    assert [own["roc_auc"] for own in model.evaluate(frame).targets.values()] == pytest.approx(expected)


def test_a_table_of_one_class_has_no_auc():
    frame = table_with(y=lambda x: x > 3)
    assert ng.fit(frame, LINEAR).evaluate(frame[frame.y]).roc_auc is None


@pytest.mark.parametrize(
    ("value", "text"), [(34690.2, "34,690"), (0.00001234567, "0.00001235"), (2.5, "2.5"), (0.0, "0")]
)
def test_errors_are_shown_in_plain_figures(value, text):
    assert format_score("rmse", value) == text
