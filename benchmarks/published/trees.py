"""The vowels are tested on other speakers. The MLP and the radial basis function (RBF) network have 88 units, and are
trained by L-BFGS. Vote and mushroom are scored on five folds, and letter on its last 4,000 rows.
"""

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
    yield Figure("neural-tree", "vowel: % right", tree, least=50)
    layers = {"layers": [{"size": UNITS, "activation": "tanh"}]}
    mlp = correct(lambda seed: ng.GrowingClassifier("fixed", RULE, network=layers, random_state=seed))
    yield Figure("MLP", "vowel: % right", mlp, "51")
    rbf = correct(lambda seed: ng.GrowingClassifier("fixed", RULE, network=radial(X, y, seed), random_state=seed))
    yield Figure("RBF network", "vowel: % right", rbf, "55, with 528 units")

    for method, strategy in ("sgnt, 25 trees", ENSEMBLE), ("cascade", "cascade"):
        scores = [[cross_validate(strategy, folder, table, seed) for seed in seeds] for table in ("vote", "mushroom")]
        yield Figure(method, "vote, mushroom: % right", scores)

    X, y = load(folder, "letter")

    def on_letter(keep, seed):
        model = ng.GrowingClassifier({"name": "sgnt", "keep_leaves": keep}, random_state=seed).fit(X[:-4000], y[:-4000])
        return 100 * model.score(X[-4000:], y[-4000:])

    scores = [[on_letter(keep, seed) for seed in seeds] for keep in (True, False)]
    yield Figure("sgnt", "letter: % right with, without `keep_leaves`", scores, least=85)


def radial(X, y, seed):
    centres = X[np.random.default_rng(seed).choice(len(X), UNITS, replace=False)]
    width = np.sort(squareform(pdist(centres)))[:, 1].mean()
    network = ng.Network([f"x{n}" for n in range(1, X.shape[1] + 1)])
    metric = np.full(X.shape[1], width**-2)
    bumps = [network.add_neuron("gaussian", network.inputs, weights=metric, centre=c, frozen=True) for c in centres]
    network.set_outputs([network.add_neuron("softmax", bumps, group="classes") for _ in set(y)])
    return network


def cross_validate(strategy, folder, table, seed):
    model, folds = ng.GrowingClassifier(strategy, random_state=seed), splits(folder, table, seed=seed)
    return np.mean([100 * model.fit(X, y).score(X_test, y_test) for X, y, X_test, y_test in folds])
