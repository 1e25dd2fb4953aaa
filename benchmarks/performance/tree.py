"""One tree on 20,000 rows, its networkx graph included.

One tree on all 20,000 rows of letter, its networkx graph included, against `Birch` behind a `StandardScaler`, with
its default threshold and no final clustering. Ours is pruned only where a subtree has one class. The remarks give
the accuracy on the last 4,000 rows of a tree grown on the others; for Birch, a subcluster answers with its commonest
class, which is worked out off the clock.
"""

import numpy as np
from sklearn.cluster import Birch
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import neurogrow as ng
from benchmarks.data import load
from benchmarks.results import Ratio, best_time

TESTED = 4000


def ratios(folder):
    X, y = load(folder, "letter")
    X, y = X.to_numpy(float), np.unique(y, return_inverse=True)[1]
    peer = make_pipeline(StandardScaler(), Birch(n_clusters=None, compute_labels=False))
    theirs = best_time(lambda: peer.fit(X))
    homes = peer.fit(X[:-TESTED]).predict(X)
    votes = np.zeros((homes.max() + 1, y.max() + 1))
    np.add.at(votes, (homes[:-TESTED], y[:-TESTED]), 1)
    their_score = np.mean(votes.argmax(axis=1)[homes[-TESTED:]] == y[-TESTED:])
    for title, keep in ("`sgnt`, letter", False), ("the same, leaves kept", True):
        model = ng.GrowingClassifier({"name": "sgnt", "purity": 1.0, "keep_leaves": keep})
        ours = best_time(lambda model=model: model.fit(X, y))
        nodes = f"{model.network_.n_neurons:,} nodes"
        score = model.fit(X[:-TESTED], y[:-TESTED]).score(X[-TESTED:], y[-TESTED:])
        yield Ratio(
            title, "`Birch`", ours, theirs, 3, remark=f"{nodes}; accuracy {score:.1%} against {their_score:.1%}"
        )
