"""The five tables are breast-w, pima, sonar, vehicle and waveform. Each seed makes a stratified random split of each:
70 % of the rows, but at most 400, for training, and the rest for the test. A seed grows the same network with and
without a refiner, so each pair differs only in the refiner. All options are the defaults.
"""

import numpy as np
from sklearn.model_selection import train_test_split

import neurogrow as ng
from benchmarks.data import load
from benchmarks.results import Figure

TABLES = ["breast-w", "pima", "sonar", "vehicle", "waveform"]
TASK = "mean of five tables"


def figures(folder, seeds):
    tables = [load(folder, name) for name in TABLES]

    def means(strategy, refine):
        """Test accuracies and parameter counts, one of each for each seed."""
        return np.mean([[measure(*table, strategy, refine, seed) for seed in seeds] for table in tables], axis=0).T

    hard, smooth = means("netlines", [])[0], means("netlines", ["smooth"])[0]
    yield Figure("netlines", TASK, "test accuracy, %", list(hard))
    yield Figure("netlines, then smooth", TASK, "test accuracy, %", list(smooth), least=np.median(hard))
    for method, refine in [("widen", []), ("widen, then prune", ["prune"])]:
        accuracies, parameters = means("widen", refine)
        yield Figure(method, TASK, "test accuracy, %", list(accuracies))
        yield Figure(method, TASK, "parameters", list(parameters))


def measure(X, y, strategy, refine, seed):
    rows = min(400, int(0.7 * len(y)))
    X_train, X_test, y_train, y_test = train_test_split(X, y, train_size=rows, stratify=y, random_state=seed)
    fitted = ng.GrowingClassifier(strategy=strategy, refine=refine, random_state=seed).fit(X_train, y_train)
    return 100 * np.mean(fitted.model_.predict(X_test) == y_test), fitted.network_.n_parameters
