"""The clusterer."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import networkx as nx
from numpy.typing import ArrayLike
from sklearn.base import ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from neurogrow.arrays import Index
from neurogrow.errors import SpecError
from neurogrow.estimators.base import GrowingEstimator
from neurogrow.model.trees import hierarchy
from neurogrow.tables.table import Table


@dataclass(eq=False, repr=False)
class GrowingClusterer(ClusterMixin, GrowingEstimator):  # type: ignore[misc]
    """A hierarchy of prototypes, cut into `n_clusters` clusters or, if that is None, as many as suit the data.

    X is as for `GrowingClassifier`. `n_clusters` reaches the strategy as its option `clusters`.
    After `fit`, `labels_` has each row's cluster, `n_clusters_` their number and `hierarchy_` the tree.
    """

    n_clusters: int | None = None

    def fit(self, X: Any, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Grow the hierarchy; `y` is ignored."""
        self._grow(X, None, "clustering", sample_weight)
        self.labels_, self.n_clusters_ = self.predict(X), len(self.network_.outputs)
        if self.n_clusters_ < (self.n_clusters or 0):
            message = f"found only {self.n_clusters_} of {self.n_clusters} clusters; see `model_.history.notes`"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def predict(self, X: Any) -> Index:
        """Each row's cluster."""
        outputs = self._outputs(X)
        return self.model_.encoding.decode(outputs)

    @property
    def hierarchy_(self) -> nx.DiGraph[str]:
        """The tree of prototypes, as `neurogrow.hierarchy` gives it."""
        check_is_fitted(self)
        return hierarchy(self.model_)

    def _settings(self, table: Table, targets: list[str]) -> dict[str, Any]:
        settings, count = super()._settings(table, targets), self.n_clusters
        if count is None:
            return settings
        if isinstance(count, bool) or not isinstance(count, Integral) or count < 1:
            raise SpecError(f"n_clusters must be None or a whole number of at least 1, not {count!r}")
        return settings | {"strategy.clusters": int(count)}
