"""Means over breast-w, pima, sonar, vehicle and waveform, each trained on 70 % of its rows, but at most 400."""

import numpy as np
from sklearn.model_selection import train_test_split

import neurogrow as ng
from benchmarks.data import load
from benchmarks.results import Figure

TABLES = ["breast-w", "pima", "sonar", "vehicle", "waveform"]


def figures(folder, seeds):
    tables = [load(folder, name) for name in TABLES]

    def means(strategy, refine):
        """Test accuracies and parameter counts, one of each for each seed."""
        return np.mean([[measure(*table, strategy, refine, seed) for seed in seeds] for table in tables], axis=0).T

    accuracies = [means("netlines", refine)[0] for refine in ([], ["smooth"])]
    yield Figure("smooth", "netlines: % right before, after", accuracies)
    accuracies, parameters = np.stack([means("widen", refine) for refine in ([], ["prune"])], axis=1)
    yield Figure("prune", "widen: % right before, after", accuracies)
    yield Figure("prune", "widen: parameters before, after", parameters)


def measure(X, y, strategy, refine, seed):
    rows = min(400, int(0.7 * len(y)))
    X_train, X_test, y_train, y_test = train_test_split(X, y, train_size=rows, stratify=y, random_state=seed)
    fitted = ng.GrowingClassifier(strategy=strategy, refine=refine, random_state=seed).fit(X_train, y_train)
    return 100 * np.mean(fitted.model_.predict(X_test) == y_test), fitted.network_.n_parameters
