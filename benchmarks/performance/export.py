"""Geometric means over four of scikit-learn's MLPs, from 8-4-1 to 16-64-32-10, each exported by both in float32.

Each program takes a raw row and returns its class, one row at a time. Ours fills missing values and scales the
row itself. emlearn leaves that to its user, so its program has a two-line scaler added, and does not
look for missing values. The two must agree on the labels.

Time is the processor time per row at `-O2`, the least of nine runs that alternate between the programs.
Size is code and constants, weights included and libm not, at `-Os` once the linker has dropped what is
never called.
"""

import subprocess
import tempfile
import warnings
from contextlib import chdir
from pathlib import Path

import emlearn
import numpy as np
from scipy.stats import gmean
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

import neurogrow as ng
from benchmarks.data import load
from benchmarks.results import Ratio

MLPS = [
    ("pima", (4,), "tanh"),
    ("vehicle", (16,), "logistic"),
    ("sonar", (12,), "relu"),
    ("pendigits-train", (64, 32), "relu"),
]
ROWS = 200

OURS = """
#include "ours.c"
int answer(const float *row) { return ours_predict(row); }
"""

THEIRS = """
#include <stdbool.h>
#include <stddef.h>
#include "theirs.h"
static const float mean[] = {%(mean)s}, scale[] = {%(scale)s};
int answer(const float *row) {
    float x[%(width)d];
    for (int i = 0; i < %(width)d; i++) x[i] = (row[i] - mean[i]) / scale[i];
    return theirs_predict(x, %(width)d);
}
"""

TIMER = """
#include <stdio.h>
#include <time.h>
int answer(const float *row);
int main(void) {
    static float rows[ROWS][WIDTH];
    static int labels[ROWS];
    if (!fread(rows, sizeof rows, 1, stdin)) return 1;
    long done = 0;
    clock_t began = clock();
    for (; clock() - began < CLOCKS_PER_SEC / 10; done += 10 * ROWS)
        for (int n = 0; n < 10 * ROWS; n++) labels[n % ROWS] = answer(rows[n % ROWS]);
    printf("%g", (double)(clock() - began) / CLOCKS_PER_SEC / done);
    for (int n = 0; n < ROWS; n++) printf(" %d", labels[n]);
}
"""


def ratios(folder):
    costs = []
    for name, hidden, activation in MLPS:
        frame, y = load(folder, name)
        X = frame.fillna(frame.median()).to_numpy(dtype=float)
        scaler = StandardScaler().fit(X)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            mlp = MLPClassifier(hidden, activation, max_iter=60, random_state=0).fit(scaler.transform(X), y)
        with tempfile.TemporaryDirectory() as scratch:
            costs.append(measure(Path(scratch), mlp, scaler, X))
    for work, unit, (ours, theirs) in zip(["one row", "size"], ["s", "bytes"], np.moveaxis(costs, 0, -1), strict=True):
        remark = f"from {min(theirs / ours):.2f}× to {max(theirs / ours):.2f}×"
        yield Ratio(work, "emlearn", gmean(ours), gmean(theirs), target=1, unit=unit, remark=remark)


def measure(folder, mlp, scaler, X):
    """Our time and emlearn's, then our size and emlearn's."""
    as_model(mlp, scaler, np.median(X, axis=0)).export(folder / "ours.c", precision="float32")
    with chdir(folder):  # it builds trial programs in the working folder
        emlearn.convert(mlp).save(name="theirs", file="theirs.h")
    figures = {"mean": scaler.mean_, "scale": scaler.scale_}
    figures = {key: ", ".join(map(str, values)) for key, values in figures.items()} | {"width": X.shape[1]}
    for name, text in {"our_answer.c": OURS, "their_answer.c": THEIRS % figures, "timer.c": TIMER}.items():
        (folder / name).write_text(text)

    def call(*command, given=None):
        return subprocess.run(command, cwd=folder, input=given, capture_output=True, check=True).stdout.split()

    def size(source):
        embedded = ["-fno-pie", "-fno-asynchronous-unwind-tables", "-ffunction-sections", "-fdata-sections"]
        call(*compiler, "-Os", *embedded, "-r", "-nostdlib", "-Wl,--gc-sections,-u,answer", source, "-o", "kept.o")
        return sum(map(int, call("size", "kept.o")[6:8]))

    compiler = ["cc", "-std=c99", f"-I{emlearn.includedir}"]
    rows = X[np.random.default_rng(0).choice(len(X), ROWS, replace=False)]
    expected = mlp.classes_.searchsorted(mlp.predict(scaler.transform(rows))).tolist()
    times = {"our_answer": [], "their_answer": []}
    for name in times:
        call(*compiler, "-O2", f"-DROWS={ROWS}", f"-DWIDTH={X.shape[1]}", "timer.c", f"{name}.c", "-o", name, "-lm")
    for name in [*times] * 9:
        seconds, *labels = call(folder / name, given=rows.astype(np.float32).tobytes())
        assert list(map(int, labels)) == expected, f"{name} disagrees with scikit-learn"
        times[name].append(float(seconds))
    return [min(own) for own in times.values()], [size(f"{name}.c") for name in times]


def as_model(mlp, scaler, fills):
    network = ng.Network({"x": mlp.n_features_in_})
    below = network.inputs
    activations = [mlp.activation] * len(mlp.hidden_layer_sizes) + [mlp.out_activation_]
    for activation, weights, biases in zip(activations, mlp.coefs_, mlp.intercepts_, strict=True):
        group = "classes" if activation == "softmax" else None
        below = network.add_layer(activation, below, weights.T, biases, group=group)
    network.set_outputs(below)
    columns = [
        {"kind": "number", "name": f"x{n}", "fill": fill, "offset": offset, "scale": scale}
        for n, (fill, offset, scale) in enumerate(np.column_stack([fills, scaler.mean_, scaler.scale_]).tolist())
    ]
    targets = [{"name": "class", "labels": mlp.classes_.tolist()}]
    return ng.Model(network, ng.toolkit.Encoding(task="classification", columns=columns, targets=targets))
