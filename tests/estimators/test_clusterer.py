import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import neurogrow as ng


@parametrize_with_checks([ng.GrowingClusterer()])
@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("count", [2, 5, 9])
@pytest.mark.parametrize("told", [True, False])
def test_it_finds_separate_blobs_and_their_number(count, told):
    X, blob = make_blobs(500, 6, centers=count, cluster_std=0.5, random_state=count)
    clusterer = ng.GrowingClusterer(count if told else None).fit(X[:400])
    assert clusterer.n_clusters_ == count
    assert adjusted_rand_score(blob, np.append(clusterer.labels_, clusterer.predict(X[400:]))) == 1


def test_cuts_are_nested_and_numbered_from_the_largest():
    X = np.random.default_rng(0).normal(size=(300, 3))
    coarse, fine = (ng.GrowingClusterer(count).fit_predict(X) for count in (3, 7))
    assert len(set(zip(coarse, fine, strict=True))) == len(set(fine)) == 7
    assert list(np.bincount(coarse)) == sorted(np.bincount(coarse), reverse=True)


def test_the_hierarchy_of_a_saved_model_predicts_as_the_model_does(tmp_path):
    X = np.random.default_rng(0).normal(size=(120, 2))
    ng.GrowingClusterer(4).fit(X).model_.save(tmp_path / "model.json")
    model = ng.load(tmp_path / "model.json")
    tree = ng.hierarchy(model)
    assert nx.is_arborescence(tree)
    assert len(tree) == len(model.network.hidden) + 1
    for row, cluster in zip(model.encoding.encode(X), model.predict(X), strict=True):
        node = tree.graph["root"]
        while tree.nodes[node]["cluster"] is None:
            node = min(tree[node], key=lambda child: np.square(tree.nodes[child]["centre"] - row).sum())
        assert tree.nodes[node]["cluster"] == cluster


def test_only_prototypes_make_a_hierarchy():
    X, y = make_blobs(60, random_state=0)
    tree = ng.hierarchy(ng.GrowingClassifier("sgnt").fit(X, y).model_)
    assert {cluster for _, cluster in tree.nodes(data="cluster")} == {None}
    with pytest.raises(ng.NetworkError, match="no hierarchy"):
        ng.hierarchy(ng.GrowingClassifier("neural-tree").fit(X, y).model_)


def test_text_and_gaps_are_clustered():
    X = pd.DataFrame({"kind": ["cat", "dog"] * 20, "size": np.tile([1.0, 9.0], 20) + np.arange(40) / 100})
    X.loc[3, "kind"] = None
    assert adjusted_rand_score(ng.GrowingClusterer(2).fit_predict(X), np.arange(40) % 2) == 1


@pytest.mark.filterwarnings("ignore:The tree has too few leaves")
def test_too_few_rows_for_the_clusters_is_said_and_keeping_leaves_mends_it():
    X = np.arange(6.0)[:, None] ** 2
    with pytest.warns(ConvergenceWarning, match="of 5 clusters"):
        ng.GrowingClusterer(5).fit(X)
    assert len(set(ng.GrowingClusterer(5, strategy={"keep_leaves": True}).fit_predict(X))) == 5


@pytest.mark.parametrize("most", [7, 50])
def test_a_budget_bounds_the_hierarchy(most):
    X, blob = make_blobs(300, centers=[[0, 0], [20, 20]], random_state=0)
    clusterer = ng.GrowingClusterer(max_neurons=most).fit(X)
    assert clusterer.network_.n_neurons <= most
    assert adjusted_rand_score(clusterer.labels_, blob) == 1


@pytest.mark.parametrize("count", [0, 2.5, "three", True])
def test_a_bad_number_of_clusters_is_refused(count):
    with pytest.raises(ng.SpecError, match="n_clusters"):
        ng.GrowingClusterer(count).fit(np.eye(4))
