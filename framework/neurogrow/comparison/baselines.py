"""scikit-learn's models with their defaults, on the inputs that our encoding gives."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neural_network import MLPClassifier, MLPRegressor

from neurogrow.arrays import Array
from neurogrow.components.base import TaskKind
from neurogrow.data.task import Task
from neurogrow.encoding.losses import Pinball

ROUNDING = 1e-14
ESTIMATORS = {
    "MLP": (MLPClassifier, MLPRegressor),
    "gradient boosting": (HistGradientBoostingClassifier, HistGradientBoostingRegressor),
}


def baseline_names(tasks: Collection[TaskKind], demands: Collection[str]) -> list[str]:
    if "loss" in demands:
        return ["gradient boosting"]
    linear = {"linear regression" if task == "regression" else "logistic regression" for task in tasks}
    return [linear.pop() if len(linear) == 1 else "linear model", *ESTIMATORS]


class Baseline:
    """One estimator for a column of classes, or else one for each target."""

    def __init__(self, name: str, task: Task, seed: int) -> None:
        self._task = task
        columns = [task.classes] if task.kind == "classification" else list(task.targets.T)
        weights = None if (task.weights == 1).all() else task.weights
        self._estimators = [
            _estimator(name, task, seed).fit(task.inputs, column, sample_weight=weights) for column in columns
        ]

    def outputs(self, inputs: Array) -> Array:
        """Values or probabilities, in the form of a network's outputs."""
        if not self._task.has_labels:
            return np.column_stack([estimator.predict(inputs) for estimator in self._estimators])
        wanted = np.arange(self._task.n_outputs) if self._task.one_of_many else [1]
        return np.hstack([_probabilities(estimator, inputs, wanted) for estimator in self._estimators])

    @property
    def size(self) -> tuple[int | None, int]:
        """Neurons, where it has any, and parameters: for trees, their thresholds and leaf values."""
        neurons = parameters = 0
        for estimator in self._estimators:
            if hasattr(estimator, "staged_predict"):
                parameters += _tree_nodes(estimator, self._task.inputs)
                continue
            layered = hasattr(estimator, "coefs_")
            biases = sum(map(np.size, estimator.intercepts_ if layered else [estimator.intercept_]))
            neurons += biases
            parameters += biases + sum(map(np.size, estimator.coefs_ if layered else [estimator.coef_]))
        return neurons or None, parameters


def _tree_nodes(boosted: Any, inputs: Array) -> int:
    """scikit-learn does not show its trees, so their leaves are counted as the distinct amounts that each adds."""
    stages = getattr(boosted, "staged_decision_function", boosted.staged_predict)(inputs)
    before, nodes = 0.0, 0
    for scores in map(np.log, stages) if boosted.loss == "poisson" else stages:
        added = np.sort((scores - before).reshape(len(inputs), -1), axis=0)
        splits = np.count_nonzero(np.diff(added, axis=0) > ROUNDING * np.abs(scores).max())
        before, nodes = scores, nodes + 2 * int(splits) + added.shape[1]
    return nodes


def _estimator(name: str, task: Task, seed: int) -> Any:
    kind, seed = task.kind, seed % 2**32
    if isinstance(task.loss, Pinball):
        return HistGradientBoostingRegressor("quantile", quantile=task.loss.quantile, random_state=seed)
    if task.loss:  # it has no Tweedie loss, and this one predicts a mean too
        return HistGradientBoostingRegressor("poisson", random_state=seed)
    if name not in ESTIMATORS:
        return LinearRegression() if kind == "regression" else LogisticRegression()
    classifier, regressor = ESTIMATORS[name]
    return (regressor if kind == "regression" else classifier)(random_state=seed)


def _probabilities(estimator: Any, inputs: Array, classes: ArrayLike) -> Array:
    """A column for each of `classes`; 0 for one that the training rows lacked."""
    known = estimator.classes_
    probabilities = estimator.predict_proba(inputs) if len(known) > 1 else np.ones((len(inputs), 1))
    return np.asarray(probabilities @ np.equal.outer(known, classes))
