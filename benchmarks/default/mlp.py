"""Each set is scored on its published split if it has one, and otherwise on five shuffled folds (stratified for
classes, `random_state=0`). All models get the same folds in the same run, on one thread, with default options and
seed 0. Ours takes the table as it is. The peers are scikit-learn's, behind median imputation, standardising and
one-hot coding learned inside the fold; a missing category is a category. A time is the processor time of the whole
`fit`, encoding included, with kernels already compiled. Figures for a set are means over its folds. These sets are
not an untouched test: the method was developed with them in view.
"""

import itertools
import time
import warnings
from dataclasses import astuple, dataclass

import numpy as np
from scipy.stats import gmean
from sklearn.compose import TransformedTargetRegressor, make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import neurogrow as ng
from benchmarks.data import splits
from benchmarks.pages import report, table

LABELLED = (
    *("monks1", "monks2", "monks3", "vote", "breast-w", "pima", "sonar", "ionosphere", "glass", "vehicle", "vowel"),
    *("credit-g", "segment", "waveform", "spambase", "mushroom", "pendigits"),
)
VALUED = ("concrete", "auto-mpg", "abalone")
SMALL = ("glass", "sonar", "ionosphere", "vowel")
DRAWS = 10


def encoded(model):
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    categories = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        (categories, make_column_selector(dtype_exclude="number")),
    )
    return make_pipeline(columns, model)


CLASSIFIERS = {
    "logistic": lambda: encoded(LogisticRegression()),
    "boosting": lambda: encoded(HistGradientBoostingClassifier(random_state=0)),
    "MLP": lambda: encoded(MLPClassifier(random_state=0)),
    "widen": ng.GrowingClassifier,
}
REGRESSORS = {
    "MLP": lambda: encoded(
        TransformedTargetRegressor(MLPRegressor(max_iter=2000, random_state=0), transformer=StandardScaler())
    ),
    "widen": ng.GrowingRegressor,
}


@dataclass(frozen=True)
class Result:
    score: float
    """Accuracy in per cent, or RMSE."""
    log_loss: float
    parameters: float
    seconds: float


def count_parameters(model):
    if isinstance(model, ng.GrowingClassifier | ng.GrowingRegressor):
        return model.network_.n_parameters
    last = getattr(model[-1], "regressor_", model[-1])
    return sum(part.size for part in (*last.coefs_, *last.intercepts_)) if hasattr(last, "coefs_") else np.nan


def measure(model, X, y, X_test, y_test):
    began = time.process_time()
    model.fit(X, y)
    seconds = time.process_time() - began
    if not hasattr(model, "predict_proba"):
        return Result(root_mean_squared_error(y_test, model.predict(X_test)), np.nan, count_parameters(model), seconds)
    loss = log_loss(y_test, model.predict_proba(X_test), labels=model.classes_)
    return Result(100 * model.score(X_test, y_test), loss, count_parameters(model), seconds)


def compare(folder, names, models):
    """Each set's mean result for each model."""
    results = {}
    for name in names:
        print(name, flush=True)
        folds = splits(folder, name, regression=models is REGRESSORS)
        results[name] = {
            label: Result(*np.mean([astuple(measure(make(), *fold)) for fold in folds], axis=0))
            for label, make in models.items()
        }
    return results


def spirals(rng):
    """2,000 points to learn and 2,000 fresh ones, anywhere on Wieland's two spirals of three turns."""
    place, arm = rng.uniform(0, 96, 4000), rng.integers(2, size=4000)
    angle, radius = np.pi * (place / 16 + arm), 6.5 * (104 - place) / 104
    return np.column_stack([radius * np.sin(angle), radius * np.cos(angle)]), arm


def checkerboard(rng):
    X = rng.uniform(0, 4, (8000, 2))
    return X, X.astype(int).sum(axis=1) % 2


def parity(rng):
    X = rng.permutation(np.array(list(itertools.product([0, 1], repeat=10))))
    return X, X.sum(axis=1) % 2


def on_unseen_half(problem, seed):
    X, y = problem(np.random.default_rng(seed))
    half = len(X) // 2
    return 100 * ng.GrowingClassifier(random_state=seed).fit(X[:half], y[:half]).score(X[half:], y[half:])


def stays_linear(seed):
    rng = np.random.default_rng(seed)
    model = ng.GrowingClassifier(random_state=seed).fit(rng.normal(size=(500, 10)), rng.integers(2, size=500))
    return not model.network_.hidden


def figures(results, label, field):
    return np.array([getattr(row[label], field) for row in results.values()])


def summary(labelled):
    ours, mlp = (
        Result(*(figures(labelled, label, field) for field in Result.__annotations__)) for label in ("widen", "MLP")
    )
    lead, fewer = (ours.score - mlp.score).mean(), gmean(mlp.parameters / ours.parameters)
    quicker = gmean(mlp.seconds / ours.seconds)
    report("accuracy less the MLP's", lead, least=2)
    report("the MLP's parameters over ours", fewer, least=12)
    report("the MLP's time over ours", quicker, least=1)
    return (
        f"On {len(labelled)} classic sets the default is {lead:.1f} points more accurate than `MLPClassifier()`, with "
        f"{fewer:.0f} times fewer parameters and {1 / quicker:.1f} of its time. Much of that lead is on the MONK's "
        "problems. *Boosting* here is `HistGradientBoostingClassifier()`. Accuracy, in per cent:"
    )


def puzzles():
    for title, problem, least in (
        ("two spirals, 2,000 points", spirals, 99.95),
        ("4 × 4 checkerboard, 4,000 points", checkerboard, 97.9),
        ("10-bit parity, half of the table", parity, 96.2),
    ):
        scores = [on_unseen_half(problem, seed) for seed in range(DRAWS)]
        report(title, np.mean(scores), least=least)
        yield title, f"{np.mean(scores):.1f} % right on fresh rows ({min(scores):.1f} to {max(scores):.1f})"
    linear = sum(map(stays_linear, range(DRAWS)))
    report("random labels: runs that stay linear", linear, least=DRAWS)
    yield "random labels, 500 × 10", f"stays linear in {linear} of {DRAWS}"


def spread_over_seeds(folder):
    for name in SMALL:
        folds = splits(folder, name)
        scores = [
            np.mean([measure(ng.GrowingClassifier(random_state=seed), *fold).score for fold in folds])
            for seed in range(DRAWS)
        ]
        yield name, f"{np.mean(scores):.1f}", f"{np.std(scores, ddof=1):.1f}", f"{min(scores):.1f} to {max(scores):.1f}"


def by_set(results, columns):
    """A column is a heading, a model, a field, a format, and how to average it over the sets, if at all."""
    cells = [list(results) + ["**mean**"] * any(average for *_, average in columns)]
    for _, label, field, form, average in columns:
        values = figures(results, label, field)
        cells.append(
            [*(f"{value:{form}}" for value in values), *([f"**{average(values):{form}}**"] if average else [])]
        )
    return table(["set", *(heading for heading, *_ in columns)], zip(*cells, strict=True))


def sections(folder):
    warnings.simplefilter("ignore", ConvergenceWarning)
    for make in CLASSIFIERS.values():  # loads every library and kernel before the clock runs
        measure(make(), *splits(folder, "pima")[0])
    labelled, valued = compare(folder, LABELLED, CLASSIFIERS), compare(folder, VALUED, REGRESSORS)
    accuracies = [(label, label, "score", ".1f", np.mean) for label in CLASSIFIERS]
    losses = [(f"{label} log loss", label, "log_loss", ".3f", np.mean) for label in REGRESSORS]
    sizes = [(f"{label} parameters", label, "parameters", ",.0f", gmean) for label in REGRESSORS]
    errors = [(f"{label} RMSE", label, "score", ".3f", None) for label in REGRESSORS]
    return [
        "## Beside an MLP",
        summary(labelled),
        by_set(labelled, [*accuracies, *losses, *sizes]),
        "The mean of the parameters is geometric. For regression, the peer is `MLPRegressor(max_iter=2000)` on "
        "standardised targets:",
        by_set(valued, [*errors, *((*column[:-1], None) for column in sizes)]),
        "### Puzzles",
        table(["trained on", f"over {DRAWS} draws"], puzzles()),
        "### How much the seed matters",
        f"Accuracy on the same folds under {DRAWS} seeds, on the least steady sets.",
        table(["set", "mean", "standard deviation", "range"], spread_over_seeds(folder)),
        "### Method",
        __doc__.strip(),
    ]
