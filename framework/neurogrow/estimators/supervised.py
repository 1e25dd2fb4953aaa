"""The classifier and the regressor."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets

from neurogrow.arrays import Array, Index
from neurogrow.errors import DataError
from neurogrow.estimators.base import IN_A_PIPELINE, Chosen, Columns, GrowingEstimator, Monotone, as_targets, classes_of
from neurogrow.model.intervals import bounds
from neurogrow.network.network import Network
from neurogrow.tables.table import Table, as_cells


class GrowingClassifier(ClassifierMixin, GrowingEstimator):  # type: ignore[misc]
    """A classifier that chooses its own size.

    X may hold text, missing values and unscaled numbers. y holds labels, or several Boolean columns.
    `exact=None` fits exactly only a complete truth table. Of two classes, the rarer is predicted from the probability
    `threshold` on, which "auto" chooses on held-out rows. After `fit`, `model_` is the `Model`.
    """

    __metadata_request__fit: ClassVar = {"X_val": True, "y_val": True}

    classes_: NDArray[Any]
    """The labels, in the order of `predict_proba`'s columns."""

    def __init__(
        self,
        strategy: Chosen = None,
        rule: Chosen = None,
        *,
        network: Mapping[str, Any] | Network | None = None,
        exact: bool | None = None,
        additive: bool = False,
        monotonic_cst: Monotone = None,
        criterion: Chosen = None,
        refine: Sequence[Chosen] | None = None,
        max_neurons: int | None = None,
        max_parameters: int | None = None,
        max_bytes: int | None = None,
        max_seconds: float | None = None,
        class_weight: Mapping[Any, float] | str | None = None,
        threshold: float | str | None = None,
        warm_start: bool = False,
        second_scores: bool = False,
        keep: Columns = None,
        categorical: Columns = None,
        plugins: Sequence[object] | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.strategy, self.rule, self.network = strategy, rule, network
        self.additive, self.monotonic_cst = additive, monotonic_cst
        self.exact, self.criterion, self.refine = exact, criterion, refine
        self.max_neurons, self.max_parameters, self.max_seconds = max_neurons, max_parameters, max_seconds
        self.max_bytes, self.second_scores = max_bytes, second_scores
        self.class_weight, self.threshold, self.warm_start = class_weight, threshold, warm_start
        self.keep, self.categorical = keep, categorical
        self.plugins, self.n_jobs, self.random_state = plugins, n_jobs, random_state

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        *,
        groups: Any = None,
        times: Any = None,
        X_val: Any = None,
        y_val: Any = None,
        validation: tuple[Any, Any] | None = None,
    ) -> Self:
        """Grow a model. Whole `groups` are held out, or the latest `times`; or `X_val` and `y_val` choose the size."""
        validation = _validation_pair(X_val, y_val, validation)
        y = as_targets(y, type(self).__name__)
        labels = np.asarray(y)
        if labels.dtype.kind in "fc":
            check_classification_targets(labels)
        resuming = self._resuming
        weights = self._weights(labels, sample_weight)
        self._grow(X, y, "classification", weights, groups=groups, times=times, validation=validation)
        if labels.ndim == 2:
            self.classes_ = classes_of(self.model_)
        elif not resuming:
            self.classes_ = np.unique(labels)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's label."""
        outputs = self._outputs(X)
        if self.model_.encoding.task == "multilabel":
            return self.model_.encoding.decode(outputs)
        return np.asarray(self.classes_[self._places[self.model_.encoding.decide(outputs)[:, 0]]])

    def predict_proba(self, X: Any) -> Array:
        """(rows, classes) in the order of `classes_`; for several Boolean targets, each one's chance of yes."""
        outputs = self._outputs(X)
        shares = self.model_.probabilities(outputs)
        if self.model_.encoding.task == "multilabel":
            return shares
        ordered = np.zeros((len(shares), len(self.classes_)))
        ordered[:, self._places] = shares
        return ordered

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    @property
    def _places(self) -> Index:
        """Where each of the model's labels stands in `classes_`. Dates and the like are saved as text."""
        if (labels := self.model_.labels) == self.classes_.tolist():
            return np.arange(len(labels))
        classes = Table({"y": as_cells(pd.Series(self.classes_).infer_objects(), "y")})
        numbers = self.model_.encoding.targets[0].numbers(classes, "y").tolist()
        return np.array([numbers.index(number) for number in range(len(labels))])

    def _weights(self, labels: NDArray[Any], given: ArrayLike | None) -> ArrayLike | None:
        if self.class_weight in (None, "balanced"):
            return given
        weights = np.ones(len(labels)) if given is None else np.asarray(given, dtype=float)
        if weights.shape != (len(labels),):
            raise DataError(f"sample weights must be {len(labels)} numbers")
        return np.asarray(weights * compute_sample_weight(self.class_weight, labels))


class GrowingRegressor(RegressorMixin, GrowingEstimator):  # type: ignore[misc]
    """A regressor that chooses its own size, for one target or several. X is as for `GrowingClassifier`.

    `loss` may be "poisson", "tweedie" or "quantile". `exposure` is a column of X, by name or by position from 0.
    """

    __metadata_request__fit: ClassVar = {"X_val": True, "y_val": True}

    def __init__(
        self,
        strategy: Chosen = None,
        rule: Chosen = None,
        *,
        network: Mapping[str, Any] | Network | None = None,
        loss: str | None = None,
        quantile: float | None = None,
        tweedie_power: float | None = None,
        exposure: str | int | None = None,
        additive: bool = False,
        monotonic_cst: Monotone = None,
        criterion: Chosen = None,
        refine: Sequence[Chosen] | None = None,
        max_neurons: int | None = None,
        max_parameters: int | None = None,
        max_bytes: int | None = None,
        max_seconds: float | None = None,
        warm_start: bool = False,
        second_scores: bool = False,
        keep: Columns = None,
        categorical: Columns = None,
        plugins: Sequence[object] | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.strategy, self.rule, self.network = strategy, rule, network
        self.additive, self.monotonic_cst = additive, monotonic_cst
        self.loss, self.quantile, self.tweedie_power, self.exposure = loss, quantile, tweedie_power, exposure
        self.criterion, self.refine, self.warm_start = criterion, refine, warm_start
        self.max_neurons, self.max_parameters, self.max_seconds = max_neurons, max_parameters, max_seconds
        self.max_bytes, self.second_scores = max_bytes, second_scores
        self.keep, self.categorical = keep, categorical
        self.plugins, self.n_jobs, self.random_state = plugins, n_jobs, random_state

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        *,
        groups: Any = None,
        times: Any = None,
        X_val: Any = None,
        y_val: Any = None,
        validation: tuple[Any, Any] | None = None,
    ) -> Self:
        """Grow a model. Whole `groups` are held out, or the latest `times`; or `X_val` and `y_val` choose the size."""
        validation = _validation_pair(X_val, y_val, validation)
        self._column = np.ndim(y) == 2 if hasattr(y, "ndim") or isinstance(y, list) else False
        targets = np.asarray(y).reshape(len(y), -1) if self._column and not hasattr(y, "columns") else y
        targets = targets if self._column else as_targets(y, type(self).__name__)
        self._grow(X, targets, "regression", sample_weight, groups=groups, times=times, validation=validation)
        return self

    def predict(self, X: Any) -> Array:
        """Each row's value, or its values for several targets."""
        outputs = self._outputs(X)
        values = self.model_.encoding.decide(outputs)
        return values if getattr(self, "_column", False) or values.shape[1] > 1 else values[:, 0]

    def predict_interval(self, X: Any, coverage: float = 0.9) -> tuple[Array, Array]:
        """The lower and upper ends of intervals that hold this share of new rows."""
        predicted, model = self.predict(X), self.model_
        by_target = predicted.reshape(len(predicted), -1)
        lower, upper = bounds(model.encoding, model.findings.held_out, X, by_target, coverage)
        return lower.reshape(predicted.shape), upper.reshape(predicted.shape)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


def _validation_pair(X_val: Any, y_val: Any, pair: tuple[Any, Any] | None) -> tuple[Any, Any] | None:
    if (X_val is None) != (y_val is None) or (X_val is not None and pair is not None):
        raise DataError("give X_val and y_val together, and without validation")
    if pair is not None:
        warnings.warn(f"give validation rows as X_val and y_val. {IN_A_PIPELINE}", FutureWarning, stacklevel=3)
    return pair if X_val is None else (X_val, y_val)
