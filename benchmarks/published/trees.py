"""The vowel task trains on its published 528 rows, and is tested on the other speakers' 462. Our MLP there has 88 tanh
units. Our RBF network has 88 Gaussian units, centred on random training rows and as wide as the mean distance between
neighbouring centres. Both are trained by L-BFGS with a weight decay of 0.1.

Ensembles have 25 trees. Accuracies and fit times on vote and mushroom are means over five folds, which each seed
shuffles anew. Letter trains on its first 16,000 rows, and is tested on the last 4,000.
"""

import math
import time

import numpy as np
from scipy.spatial.distance import pdist, squareform
from sklearn.preprocessing import StandardScaler

import neurogrow as ng
from benchmarks.data import load, splits
from benchmarks.results import Figure

UNITS = 88
RULE = {"name": "backprop", "optimizer": "lbfgs", "weight_decay": 0.1}
ENSEMBLE = {"name": "sgnt", "trees": 25}


def figures(folder, seeds):
    [(X, y, X_test, y_test)] = splits(folder, "vowel")
    scaler = StandardScaler().fit(X)
    X, X_test = scaler.transform(X), scaler.transform(X_test)

    def correct(make):
        return [100 * make(seed).fit(X, y).score(X_test, y_test) for seed in seeds]

    tree = correct(lambda seed: ng.GrowingClassifier("neural-tree", random_state=seed))
    yield Figure("neural-tree", "vowel", "% correct", tree, least=50)
    layers = {"layers": [{"size": UNITS, "activation": "tanh"}]}
    mlp = correct(lambda seed: ng.GrowingClassifier("fixed", RULE, network=layers, random_state=seed))
    yield Figure("fixed, an MLP of 88 units", "vowel", "% correct", mlp, "51")
    rbf = correct(lambda seed: ng.GrowingClassifier("fixed", RULE, network=radial(X, y, seed), random_state=seed))
    yield Figure("fixed, an RBF network of 88 units", "vowel", "% correct", rbf, "55, with 528 units")

    for table, least in ("vote", 94), ("mushroom", 99.8):
        for method, strategy in ("sgnt ensemble", ENSEMBLE), ("cascade", "cascade"):
            accuracies, seconds = np.transpose([cross_validate(strategy, folder, table, seed) for seed in seeds])
            goal = least if strategy is ENSEMBLE else -math.inf
            yield Figure(method, table, "accuracy, %", accuracies, least=goal)
            yield Figure(method, table, "seconds for a fit", seconds)

    X, y = load(folder, "letter")
    for method, keep in ("sgnt, leaves kept", True), ("sgnt", False):
        models = [ng.GrowingClassifier({"name": "sgnt", "keep_leaves": keep}, random_state=seed) for seed in seeds]
        scores = [100 * model.fit(X[:-4000], y[:-4000]).score(X[-4000:], y[-4000:]) for model in models]
        yield Figure(method, "letter", "% correct", scores, least=85 if keep else -math.inf)


def radial(X, y, seed):
    centres = X[np.random.default_rng(seed).choice(len(X), UNITS, replace=False)]
    width = np.sort(squareform(pdist(centres)))[:, 1].mean()
    network = ng.Network([f"x{n}" for n in range(1, X.shape[1] + 1)])
    metric = np.full(X.shape[1], width**-2)
    bumps = [network.add_neuron("gaussian", network.inputs, weights=metric, centre=c, frozen=True) for c in centres]
    network.set_outputs([network.add_neuron("softmax", bumps, group="classes") for _ in set(y)])
    return network


def cross_validate(strategy, folder, table, seed):
    figures = []
    for X, y, X_test, y_test in splits(folder, table, seed=seed):
        began = time.process_time()
        model = ng.GrowingClassifier(strategy, random_state=seed).fit(X, y)
        figures.append([time.process_time() - began, 100 * model.score(X_test, y_test)])
    return np.mean(figures, axis=0)[::-1]
