"""Each set is scored on its published split, or else on five shuffled folds. The peers are scikit-learn's, with default
options, behind imputation, standardising and one-hot coding. The default was developed with these sets in view.
"""

import itertools
import time
import warnings
from dataclasses import astuple, dataclass

import numpy as np
from scipy.stats import gmean
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import neurogrow as ng
from benchmarks.data import splits
from benchmarks.pages import report, table

LABELLED = (
    *("monks1", "monks2", "monks3", "vote", "breast-w", "pima", "sonar", "ionosphere", "glass", "vehicle", "vowel"),
    *("credit-g", "segment", "waveform", "spambase", "mushroom", "pendigits"),
)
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


@dataclass(frozen=True)
class Result:
    score: float
    """Accuracy in per cent."""
    log_loss: float
    parameters: float
    seconds: float


def count_parameters(model):
    if isinstance(model, ng.GrowingClassifier):
        return model.network_.n_parameters
    last = model[-1]
    return sum(part.size for part in (*last.coefs_, *last.intercepts_)) if hasattr(last, "coefs_") else np.nan


def measure(model, X, y, X_test, y_test):
    began = time.process_time()
    model.fit(X, y)
    seconds = time.process_time() - began
    loss = log_loss(y_test, model.predict_proba(X_test), labels=model.classes_)
    return Result(100 * model.score(X_test, y_test), loss, count_parameters(model), seconds)


def compare(folder):
    """Each set's mean result for each model."""
    results = {}
    for name in LABELLED:
        print(name, flush=True)
        folds = splits(folder, name)
        results[name] = {
            label: Result(*np.mean([astuple(measure(make(), *fold)) for fold in folds], axis=0))
            for label, make in CLASSIFIERS.items()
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


def on_random_labels(seed):
    """The log loss on fresh rows, and whether the model stays linear."""
    rng = np.random.default_rng(seed)
    model = ng.GrowingClassifier(random_state=seed).fit(rng.normal(size=(500, 10)), rng.integers(2, size=500))
    return -np.log(model.predict_proba(rng.normal(size=(5000, 10)))).mean(), not model.network_.hidden


def figures(results, label, field):
    return np.array([getattr(row[label], field) for row in results.values()])


def summary(results):
    ours, mlp = (figures(results, label, "score") for label in ("widen", "MLP"))
    report("accuracy less the MLP's", (ours - mlp).mean(), least=2)
    means = {"score": (np.mean, "{:.1f} %"), "log_loss": (np.mean, "{:.3f}"), "parameters": (gmean, "{:,.0f}")}
    rows = []
    for label in CLASSIFIERS:
        cells = [form.format(mean(figures(results, label, field))) for field, (mean, form) in means.items()]
        time = gmean(figures(results, label, "seconds") / figures(results, "MLP", "seconds"))
        rows.append([label, *(cell.replace("nan", "") for cell in cells), f"{time:.2g}"])
    leads = sorted(zip(ours - mlp, results, strict=True))
    ends = [", ".join(f"{name} ({lead:+.1f})" for lead, name in part) for part in (leads[:-4:-1], leads[:3])]
    header = [f"on {len(results)} classic sets", "accuracy", "log loss", "parameters", "fit time"]
    return table(header, rows), f"In points beside the MLP, we do best on {ends[0]}, and worst on {ends[1]}."


def puzzles():
    for title, problem, least in (
        ("two spirals, 2,000 points", spirals, 99.95),
        ("4 × 4 checkerboard, 4,000 points", checkerboard, 97.9),
        ("10-bit parity, half of the table", parity, 96.2),
    ):
        scores = [on_unseen_half(problem, seed) for seed in range(DRAWS)]
        report(title, np.mean(scores), least=least)
        yield title, f"{np.mean(scores):.1f} % right on fresh rows ({min(scores):.1f}–{max(scores):.1f})"
    losses, straight = zip(*map(on_random_labels, range(DRAWS)), strict=True)
    linear = sum(straight)
    report("random labels: runs that stay linear", linear, least=DRAWS)
    yield "random labels, 500 × 10", f"log loss {np.mean(losses):.3f} (a coin has 0.693); linear in {linear} of {DRAWS}"


def sections(folder):
    warnings.simplefilter("ignore", ConvergenceWarning)
    for make in CLASSIFIERS.values():  # loads every library and kernel before the clock runs
        measure(make(), *splits(folder, "pima")[0])
    return [
        "## Beside an MLP",
        *summary(compare(folder)),
        __doc__.strip(),
        table(["puzzle", f"over {DRAWS} draws"], puzzles()),
    ]
