"""Whole fits with the same layers and epochs, and test accuracies. Cascades grow until no row is wrong.

Whole `fit` calls. `backprop` trains 32 ReLU units on pendigits with adam at a constant rate of 0.001 for 20 epochs,
as does `MLPClassifier` behind a `StandardScaler`; accuracies are means over 5 seeds on the test rows. `lbfgs` and
`MLPClassifier(solver="lbfgs")` train ReLU layers of 32 and 16 there, for at most 200 iterations. `cascade` and
FANN (libfann-dev, with its default RPROP) each grow on the standardised two spirals, with 8 tanh candidates, until no
row is wrong; times and sizes are medians over 10 seeds."""

import subprocess
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

import neurogrow as ng
from benchmarks.data import splits
from benchmarks.results import Ratio, best_time
from neurogrow_plugins.datasets.curves import Spirals


def ratios(folder):
    yield backprop(folder, batch_size=200, target=7)
    yield backprop(folder, batch_size=32, target=17)
    yield two_layers(folder)
    try:
        yield cascade()
    except (FileNotFoundError, subprocess.CalledProcessError) as error:
        warnings.warn(f"FANN was left out; it needs a C compiler and libfann-dev ({error})", stacklevel=1)


def backprop(folder, batch_size, target):
    rule = {"name": "backprop", "optimizer": "adam", "epochs": 20, "batch_size": batch_size, "learning_rate": 0.001}
    peer = MLPClassifier((32,), batch_size=batch_size, max_iter=20)
    return on_pendigits(folder, f"`backprop`, pendigits, batch {batch_size}", rule, peer, target)


def two_layers(folder):
    rule = {"name": "lbfgs", "epochs": 200, "tolerance": 0.0}
    return on_pendigits(folder, "`lbfgs`, pendigits, two layers", rule, MLPClassifier((32, 16), solver="lbfgs"), 3)


def on_pendigits(folder, title, rule, peer, target):
    [(X, y, X_test, y_test)] = splits(folder, "pendigits")
    X, X_test = X.to_numpy(float), X_test.to_numpy(float)
    network = {"layers": [{"size": size, "activation": "relu"} for size in peer.hidden_layer_sizes]}
    times, accuracies = [], []
    for seed in range(5):
        ours = ng.GrowingClassifier("fixed", rule, network=network, random_state=seed)
        both = ours, make_pipeline(StandardScaler(), peer.set_params(random_state=seed))
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            times.append([best_time(partial(each.fit, X, y), repeats=1) for each in both])
        accuracies.append([each.score(X_test, y_test) for each in both])
    remark = "accuracy {:.1%} against {:.1%}".format(*np.mean(accuracies, axis=0))
    return Ratio(title, "`MLPClassifier`", *np.min(times, axis=0), target=target, remark=remark)


def cascade():
    table = pd.DataFrame(Spirals().columns(np.random.default_rng(0)))
    X, y = scale(table[["x", "y"]]), np.where(table["spiral"] == "A", 1, -1)
    ours, theirs = [], []
    with tempfile.TemporaryDirectory() as scratch:
        program, data = Path(scratch, "fann_cascade"), Path(scratch, "spirals.data")
        source = Path(__file__).with_name("fann_cascade.c")
        subprocess.run(["cc", "-O2", source, "-o", program, "-lfloatfann", "-lm"], check=True, capture_output=True)
        np.savetxt(data, np.column_stack([X, y]), header=f"{len(X)} 2 1", comments="")
        for seed in range(10):
            model = ng.GrowingClassifier("cascade", exact=True, random_state=seed)
            seconds = best_time(partial(model.fit, X, y), repeats=1)
            ours.append([seconds, len(model.network_.hidden), (model.predict(X) != y).sum()])
            printed = subprocess.run([program, data, str(seed + 1)], check=True, capture_output=True, text=True).stdout
            theirs.append([float(word) for word in printed.split()])
    seconds, units, _ = np.median([ours, theirs], axis=1).T
    solved = [sum(wrong == 0 for *_, wrong in runs) for runs in (ours, theirs)]
    remark = "{:g} hidden units against {:g}; exact in {} runs against {}".format(*units, *solved)
    return Ratio("`cascade`, two spirals, 8 tanh candidates", "FANN", *seconds, target=1, remark=remark)
