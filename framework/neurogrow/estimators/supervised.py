"""The classifier and the regressor."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin, is_classifier
from sklearn.utils import column_or_1d
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets

from neurogrow.arrays import Array, Index
from neurogrow.encoding.targets import learn_target
from neurogrow.errors import DataError
from neurogrow.estimators.base import IN_A_PIPELINE, Chosen, GrowingEstimator, classes_of, column_names
from neurogrow.model.intervals import bounds
from neurogrow.network.network import Network
from neurogrow.tables.table import Table, as_cells


@dataclass(eq=False, repr=False)
class SupervisedEstimator(GrowingEstimator):
    """`monotonic_cst` has 1, −1 or 0 for each column, or for some by name, as in scikit-learn.

    For two classes it holds for the probability of `classes_[1]`.
    """

    __metadata_request__fit: ClassVar = {"X_val": True, "y_val": True}

    strategy: Chosen = None
    rule: Chosen = None
    _: KW_ONLY
    network: Mapping[str, Any] | Network | None = None
    additive: bool = False
    monotonic_cst: Mapping[str, int] | Sequence[int] | None = None
    criterion: Chosen = None
    refine: Sequence[Chosen] | None = None
    warm_start: bool = False
    second_scores: bool = False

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
        if (X_val is None) != (y_val is None) or (X_val is not None and validation is not None):
            raise DataError("give X_val and y_val together, and without validation")
        if validation is not None:
            warnings.warn(f"give validation rows as X_val and y_val. {IN_A_PIPELINE}", FutureWarning, stacklevel=2)
        validation = validation if X_val is None else (X_val, y_val)
        self._fit(X, y, sample_weight, groups=groups, times=times, validation=validation)
        return self

    def _settings(self, table: Table, targets: list[str]) -> dict[str, Any]:
        settings = super()._settings(table, targets) | ({"strategy.additive": True} if self.additive else {})
        signs, up = _signs(self.monotonic_cst, list(table.columns)[: -len(targets)]), 1
        if signs and is_classifier(self):  # a spec speaks of the rarer class
            if self._resuming:
                target = self.model_.encoding.targets[0]
            else:
                target = learn_target(replace(table, notes=[]), targets[0], "classification", True)
            up = 1 if target.rarer else -1
        for key, wanted in {"data.increasing": up, "data.decreasing": -up}.items():
            settings[key] = [name for name, sign in signs.items() if sign == wanted]
        return settings


@dataclass(eq=False, repr=False, kw_only=True)
class GrowingClassifier(ClassifierMixin, SupervisedEstimator):  # type: ignore[misc]
    """A classifier that chooses its own size.

    X may hold text, missing values and unscaled numbers. y holds labels, or several Boolean columns.
    `exact=None` fits exactly only a complete truth table. Of two classes, the rarer is predicted from the probability
    `threshold` on, which "auto" chooses on held-out rows. After `fit`, `model_` is the `Model`.
    """

    exact: bool | None = None
    class_weight: Mapping[Any, float] | str | None = None
    threshold: float | str | None = None
    classes_: NDArray[Any] = field(init=False)
    """The labels, in the order of `predict_proba`'s columns."""

    def _fit(self, X: Any, y: Any, weights: ArrayLike | None, **held_out: Any) -> None:
        y = _as_targets(y, type(self).__name__)
        labels = np.asarray(y)
        if labels.dtype.kind in "fc":
            check_classification_targets(labels)
        if self.class_weight not in (None, "balanced"):
            weights = np.ones(len(labels)) if weights is None else np.asarray(weights, dtype=float)
            if weights.shape != (len(labels),):
                raise DataError(f"sample weights must be {len(labels)} numbers")
            weights = weights * compute_sample_weight(self.class_weight, labels)
        resuming = self._resuming
        self._grow(X, y, "classification", weights, **held_out)
        if labels.ndim == 2:
            self.classes_ = classes_of(self.model_)
        elif not resuming:
            self.classes_ = np.unique(labels)

    def _settings(self, table: Table, targets: list[str]) -> dict[str, Any]:
        balanced = "balanced" if self.class_weight == "balanced" else None
        return super()._settings(table, targets) | {"data.class_weight": balanced}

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


@dataclass(eq=False, repr=False, kw_only=True)
class GrowingRegressor(RegressorMixin, SupervisedEstimator):  # type: ignore[misc]
    """A regressor that chooses its own size, for one target or several. X is as for `GrowingClassifier`.

    `loss` may be "poisson", "tweedie" or "quantile". `exposure` is a column of X, by name or by position from 0.
    """

    loss: str | None = None
    quantile: float | None = None
    tweedie_power: float | None = None
    exposure: str | int | None = None

    def _fit(self, X: Any, y: Any, weights: ArrayLike | None, **held_out: Any) -> None:
        self._column = np.ndim(y) == 2 if hasattr(y, "ndim") or isinstance(y, list) else False
        self._grow(X, y if self._column else _as_targets(y, type(self).__name__), "regression", weights, **held_out)

    def _settings(self, table: Table, targets: list[str]) -> dict[str, Any]:
        exposure = next(iter(column_names("exposure", self.exposure, table, len(targets))), None)
        return super()._settings(table, targets) | {"data.exposure": exposure}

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


def _as_targets(y: Any, estimator: str) -> Any:
    """`y` as a Series, a DataFrame or an array, with a single column flattened as scikit-learn expects."""
    if y is None:
        raise DataError(f"{estimator} requires y to be passed, but the target y is None")
    y = y if isinstance(y, pd.Series | pd.DataFrame) else np.asarray(y)
    if y.ndim == 2 and y.shape[1] == 1:
        return y.iloc[:, 0] if isinstance(y, pd.DataFrame) else column_or_1d(y, warn=True)
    if y.ndim not in (1, 2):
        raise DataError(f"y must have one or two dimensions, not {y.ndim}")
    return y


def _signs(given: Mapping[str, int] | Sequence[int] | None, names: list[str]) -> dict[str, int]:
    if given is None:
        return {}
    if not isinstance(given, Mapping) and np.shape(given) != (len(names),):
        raise DataError(f"monotonic_cst must have one entry for each of the {len(names)} columns, or be a mapping")
    signs = dict(given) if isinstance(given, Mapping) else dict(zip(names, given, strict=True))
    if wrong := [sign for sign in signs.values() if sign not in (-1, 0, 1)]:
        raise DataError(f"monotonic_cst takes 1, -1 or 0 for a column; got {wrong[0]!r}")
    return signs
