"""What the scikit-learn estimators share."""

from __future__ import annotations

import os
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from neurogrow.arrays import Array
from neurogrow.components.base import Component, TaskKind
from neurogrow.components.registry import Registry
from neurogrow.data.preparation import read_groups, read_times
from neurogrow.encoding.encoding import Encoding
from neurogrow.encoding.unseen import OUTSIDE, UnseenCounts
from neurogrow.errors import DataError, listing
from neurogrow.limits import FORMAT_VERSION
from neurogrow.model.loading import load
from neurogrow.model.model import Model
from neurogrow.network.network import Network
from neurogrow.notes import Note, Override, warn_of
from neurogrow.spec.checking import check_spec
from neurogrow.spec.models import StopSpec
from neurogrow.spec.networks import describe_network
from neurogrow.spec.sources import open_document
from neurogrow.tables.table import Table, as_cells, as_table
from neurogrow.training.fitting import prepare, train

Chosen = str | Mapping[str, Any] | Component | None
Columns = Sequence[str | int] | None

IN_A_PIPELINE = 'A Pipeline puts them through its earlier steps only as X_val, and if it has transform_input=["X_val"]'
_NESTED = "strategy__", "rule__", "criterion__"
_KEYS = {
    **{name: name for name in ("strategy", "rule", "network", "refine", "threshold")},
    **{name: f"stop.{name}" for name in StopSpec.model_fields},
    **{name: f"data.{name}" for name in ("loss", "quantile", "tweedie_power")},
}
"""The key of the spec for each parameter that goes there as it is."""


@dataclass(eq=False, repr=False, kw_only=True)
class GrowingEstimator(BaseEstimator):  # type: ignore[misc]
    """Its fields are its parameters. A strategy, rule, criterion, refiner or network is as in a spec, or an object.

    `keep` lists columns to use though they look like ids, and `categorical` those whose numbers are categories,
    by name or by position from 0.
    """

    strategy: Chosen = None
    max_neurons: int | None = None
    max_parameters: int | None = None
    max_bytes: int | None = None
    max_seconds: float | None = None
    keep: Columns = None
    categorical: Columns = None
    plugins: Sequence[object] | None = None
    n_jobs: int | None = None
    random_state: Any = 0
    model_: Model = field(init=False)
    """The fitted model."""

    @classmethod
    def from_model(cls, model: Model | str | os.PathLike[str], **parameters: Any) -> Self:
        """A fitted estimator around a model or a saved one. Where it can warm start, `fit` grows it further."""
        estimator = cls(**parameters)
        if hasattr(estimator, "warm_start"):
            estimator.warm_start = parameters.get("warm_start", True)
        estimator.model_ = model if isinstance(model, Model) else load(model, estimator.plugins or ())
        encoding = estimator.model_.encoding
        kind = {"regression": "regressor", "clustering": "clusterer"}.get(encoding.task, "classifier")
        if estimator.__sklearn_tags__().estimator_type != kind:
            raise DataError(f"this model does {encoding.task}, which {cls.__name__} does not")
        estimator.n_features_in_ = len(encoding.columns)
        if encoding.named:
            estimator.feature_names_in_ = np.array([column.name for column in encoding.columns], dtype=object)
        if kind == "classifier":
            estimator.classes_ = classes_of(estimator.model_)
        return estimator

    @property
    def network_(self) -> Network:
        """The fitted model's network."""
        check_is_fitted(self)
        return self.model_.network

    @property
    def feature_importances_(self) -> Array:
        """Each column's share of the permutation importance, which was measured on held-out rows if there were any."""
        check_is_fitted(self)
        if (importance := self.model_.findings.importance) is None:
            raise AttributeError("this model has no saved importance; measure it with `model_.explain(table)`")
        shares = importance.shares
        return np.array([shares.get(column.name, 0.0) for column in self.model_.encoding.columns])

    def set_params(self, **parameters: Any) -> Self:
        """Set parameters as scikit-learn does. A name such as `strategy__members` sets an option of that component."""
        nested = {key: parameters.pop(key) for key in list(parameters) if key.startswith(_NESTED)}
        super().set_params(**parameters)
        for key, value in nested.items():
            name, _, option = key.partition("__")
            super().set_params(**{name: _with_option(getattr(self, name, None), option, value)})
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    @property
    def _resuming(self) -> bool:
        return bool(getattr(self, "warm_start", False)) and hasattr(self, "model_")

    def _grow(
        self,
        X: Any,
        y: Any,
        task: TaskKind,
        weights: Any,
        groups: Any = None,
        times: Any = None,
        validation: Any = None,
    ) -> None:
        """Fit `model_`. `y` is None for clustering. A fit that fails leaves no model, but for a warm start's own."""
        saved = self.model_ if self._resuming else None
        if saved is None and hasattr(self, "model_"):
            del self.model_
        for name, given in {"sample_weight": weights, "groups": groups, "times": times}.items():
            _check_order(X, given, name)
        table, targets = self._table(X, y, [target.name for target in saved.encoding.targets] if saved else None)
        table = table.with_weights(weights)
        if groups is not None:
            table = replace(table, groups=read_groups(_one_column("groups", groups, len(table)), "groups"))
        if times is not None:
            table = replace(table, times=read_times(_one_column("times", times, len(table)), "times"))

        plugins = list(self.plugins or ())
        settings = _plain(self._settings(table, targets), plugins) | {"data.task": task, "data.target": targets}
        if saved:
            sections = saved.as_spec()
            settings |= {key: sections.get(key) for key in ("network", "encoding", "trained_with", "history")}
        other = None if validation is None else self._table(validation[0], validation[1], targets)[0]
        checked = check_spec(open_document({"version": FORMAT_VERSION}).with_settings(settings), Registry(plugins))
        setup = prepare(checked, table, other, 1 if self.n_jobs is None else self.n_jobs)
        if other is not None:
            warn_of(_scale_notes(setup.rows.encoding, other), self._as_parameter)
        result = train(setup, second_scores=getattr(self, "second_scores", False))
        self.model_ = result.model
        warn_of(result.notes, self._as_parameter)
        history = self.model_.history
        if history and history.exact and history.stop_reason != "exact":
            warnings.warn(f"the fit is not exact: {history.stop_message}", ConvergenceWarning, stacklevel=4)

    def _as_parameter(self, override: Override) -> str | None:
        if override.name not in self.get_params(deep=False):
            return None
        return f"the parameter {override.name}" if override.value is None else f"{override.name}={override.value!r}"

    def _settings(self, table: Table, targets: list[str]) -> dict[str, Any]:
        """The parameters, by the dotted keys of a spec. The table's last columns are the targets."""
        given = self.get_params(deep=False)
        settings = {key: given[name] for name, key in _KEYS.items() if given.get(name) is not None}
        for name in ("keep", "categorical"):
            settings[f"data.{name}"] = column_names(name, given[name], table, len(targets))
        seed = self.random_state
        if isinstance(seed, np.random.Generator):
            seed = seed.integers(2**31)
        elif not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        return settings | {"seed": int(seed)}

    def _table(self, X: Any, y: Any, known_targets: list[str] | None) -> tuple[Table, list[str]]:
        """X and y as one table, and the targets' names. Given those, X must be like the X before it."""
        table = as_table(X, "X")
        if not table.columns:
            raise DataError(f"X has 0 feature(s) (shape={np.shape(X)}) while a minimum of 1 is required.")
        self._check_columns(X, len(table.columns), reset=known_targets is None)
        if y is None:
            return table, []
        _check_order(X, y, "y")
        frame = y if isinstance(y, pd.DataFrame) else pd.DataFrame(y, copy=False)
        if len(frame) != len(table):
            raise DataError(f"X and y have inconsistent numbers of samples: {len(table)} and {len(frame)}")
        several = frame.shape[1] > 1
        names = [
            name if isinstance(name, str) else f"y{n}" if several else "y" for n, name in enumerate(frame.columns, 1)
        ]
        if known_targets is not None:
            if len(known_targets) != len(names):
                raise DataError(f"y has {len(names)} columns, not {len(known_targets)}")
            names = known_targets
        columns, targets = dict(table.columns), []
        for place, name in enumerate(names):
            while name in columns:
                name += "_"
            if frame.iloc[:, place].isna().any():
                raise DataError(f"y contains NaN, first in row {int(frame.iloc[:, place].isna().argmax()) + 1}")
            columns[name] = as_cells(frame.iloc[:, place], "y")
            targets.append(name)
        return replace(table, columns=columns, text_order=True), targets

    def _outputs(self, X: Any) -> Array:
        if not hasattr(self, "model_"):
            check_is_fitted(self)
        if isinstance(X, pd.DataFrame) and X.columns.tolist() == list(getattr(self, "feature_names_in_", [None])):
            return self.model_.outputs(as_table(X, "X"))  # the usual case needs no more checks
        rows = X if isinstance(X, np.ndarray) and X.ndim == 2 else as_table(X, "X")
        width = X.shape[1] if isinstance(rows, np.ndarray) else len(rows.columns)
        if width != self.n_features_in_ or hasattr(X, "columns") or hasattr(self, "feature_names_in_"):
            self._check_columns(X, width, reset=False)
        return self.model_.outputs(rows)

    def _check_columns(self, X: Any, width: int, reset: bool) -> None:
        validate_data(self, X if hasattr(X, "columns") else np.empty((1, width)), reset=reset, skip_check_array=True)


def classes_of(model: Model) -> NDArray[Any]:
    """The labels in order or, for several Boolean targets, a row with the two labels of each."""
    if model.encoding.task != "multilabel":
        return np.unique(model.labels)
    return np.array([(target.labels[0], target.labels[-1]) for target in model.encoding.targets if target.labels])


def _plain(value: Any, plugins: list[object]) -> Any:
    """A parameter as a spec has it. Components given as objects are added to `plugins`."""
    if isinstance(value, Component):
        plugins.append(type(value))
        return value.as_spec()
    if isinstance(value, Network):
        return describe_network(value.snapshot())
    if isinstance(value, Mapping):
        return {key: _plain(item, plugins) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(item, plugins) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _with_option(chosen: Chosen, option: str, value: Any) -> Chosen:
    if isinstance(chosen, Component):
        return type(chosen)(**{key: getattr(chosen, key) for key in chosen.model_fields_set} | {option: value})
    return {**({"name": chosen} if isinstance(chosen, str) else chosen or {}), option: value}


def _check_order(X: Any, other: Any, name: str) -> None:
    """Rows go together by position. With X's index in another order, the user may have meant either."""
    if not (isinstance(X, pd.DataFrame) and isinstance(other, pd.Series | pd.DataFrame)) or X.index.equals(other.index):
        return
    if len(X) == len(other) and X.index.isin(other.index).all():
        raise DataError(
            f"{name} has the index of X in another order; pass {name}.loc[X.index] to pair the rows by index, "
            f"or {name}.to_numpy() to pair them as they lie"
        )


def _scale_notes(encoding: Encoding, validation: Table) -> list[Note]:
    """Validation rows that skipped a Pipeline's steps give themselves away by their scale."""
    unseen: UnseenCounts = Counter()
    encoding.encode(validation, unseen)
    names = [name for (name, cause), rows in unseen.items() if cause == OUTSIDE and 2 * rows > len(validation)]
    text = f"Most validation rows lie outside the training range of {listing(map(repr, names))}. {IN_A_PIPELINE}"
    return [Note("doubt", text)] if names else []


def column_names(parameter: str, columns: Columns | str | int, table: Table, n_targets: int) -> list[str]:
    names = list(table.columns)
    given = [] if columns is None else [columns] if isinstance(columns, str | int) else list(columns)
    width = len(names) - n_targets
    for column in given:
        if not isinstance(column, str) and not (isinstance(column, int | np.integer) and 0 <= column < width):
            raise DataError(f"{parameter} takes columns' names, or positions from 0 to {width - 1}; got {column!r}")
    return [str(column) if isinstance(column, str) else names[column] for column in given]


def _one_column(name: str, cells: Any, rows: int) -> Table:
    if np.ndim(cells) != 1 or len(cells) != rows:
        raise DataError(f"{name} must have one entry for each of the {rows} rows, not the shape {np.shape(cells)}")
    return Table({name: as_cells(pd.Series(cells).infer_objects(), name)}, "fit")
