"""The clusterer."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import networkx as nx
from numpy.typing import ArrayLike
from sklearn.base import ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from neurogrow.arrays import Index
from neurogrow.errors import SpecError
from neurogrow.estimators.base import Chosen, Columns, GrowingEstimator, with_option
from neurogrow.model.graphs import hierarchy


class GrowingClusterer(ClusterMixin, GrowingEstimator):  # type: ignore[misc]
    """A hierarchy of prototypes, cut into `n_clusters` clusters or, if that is None, as many as suit the data.

    X is as for `GrowingClassifier`. `n_clusters` reaches the strategy as its option `clusters`.
    After `fit`, `labels_` has each row's cluster, `n_clusters_` their number and `hierarchy_` the tree.
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        strategy: Chosen = None,
        max_neurons: int | None = None,
        max_parameters: int | None = None,
        max_bytes: int | None = None,
        max_seconds: float | None = None,
        keep: Columns = None,
        categorical: Columns = None,
        plugins: Sequence[object] | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters, self.strategy = n_clusters, strategy
        self.max_neurons, self.max_parameters, self.max_seconds = max_neurons, max_parameters, max_seconds
        self.max_bytes = max_bytes
        self.keep, self.categorical = keep, categorical
        self.plugins, self.n_jobs, self.random_state = plugins, n_jobs, random_state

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

    def _spec(self, plugins: list[object]) -> dict[str, Any]:
        spec, count = super()._spec(plugins), self.n_clusters
        if count is None:
            return spec
        if isinstance(count, bool) or not isinstance(count, Integral) or count < 1:
            raise SpecError(f"n_clusters must be None or a whole number of at least 1, not {count!r}")
        return spec | {"strategy": with_option(spec["strategy"], "clusters", int(count))}
