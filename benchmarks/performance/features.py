"""The default on made-up tables of 1,000/50,000 rows, with 12 numbers, 3 categories, a date and gaps. A command's
time includes starting Python and its files.

In Python the table is a DataFrame. Each is timed once. An estimator leaves the rest to its `model_`. `compare` has
2 folds, the default alone and no baselines.
"""

import contextlib
import tempfile
import warnings

import numpy as np
import pandas as pd

import neurogrow as ng
from benchmarks.processes import command_cost
from benchmarks.results import Cells, timed

WARMING_ROWS, SIZES = 300, (1000, 50_000)
INTERFACES = "command", "`Model`", "estimator"


def ratios(folder):
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch), warnings.catch_warnings(action="ignore"):
        for _, *calls in features(table(WARMING_ROWS)).values():  # imports the libraries, and loads the kernels
            for call in filter(None, calls):
                call()
        small, large = map(times, SIZES)
    for work in small:
        pairs = zip(small[work], large[work], strict=True)
        cells = [f"{short:.2f}/{long:.2f}" if short is not None else "" for short, long in pairs]
        yield Cells({"seconds to": work} | dict(zip(INTERFACES, cells, strict=True)))


def times(rows):
    frame = table(rows)
    frame.to_csv("table.csv", index=False)
    return {
        work: [command_cost(*command.split())[0], *(call and timed(call) for call in calls)]
        for work, (command, *calls) in features(frame).items()
    }


def features(frame):
    """For each: the command, the call in Python and the estimator's. The fit comes first, and the others use it."""
    X, y, estimator, model = frame.drop(columns="label"), frame["label"], ng.GrowingClassifier(), None

    def fit():
        nonlocal model
        model = ng.fit(frame)

    return {
        "fit": ("fit table.csv -o model.json", fit, lambda: estimator.fit(X, y)),
        "predict": ("predict model.json table.csv", lambda: model.predict(X), lambda: estimator.predict(X)),
        "evaluate": ("evaluate model.json table.csv", lambda: model.evaluate(frame), lambda: estimator.score(X, y)),
        "explain": ("explain model.json table.csv", lambda: model.explain(frame), None),
        "reasons": ("predict model.json table.csv --reasons 3", lambda: model.contributions(X), None),
        "export to C": ("export model.json -o net.c", lambda: model.export("net.c"), None),
        "export to int8 C": (
            "export model.json -o net.c --precision int8 --max-changed 1",
            lambda: model.export("net.c", precision="int8", max_changed=1),
            None,
        ),
        "export to ONNX": ("export model.json -o net.onnx", lambda: model.export("net.onnx"), None),
        "export to SQL": ("export model.json -o net.sql --from t", lambda: model.export("net.sql", table="t"), None),
        "export to GraphML": ("export model.json -o net.graphml", lambda: model.export("net.graphml"), None),
        "render": ("render model.json -o net.svg", lambda: model.render("net.svg"), None),
        "report": ("report model.json table.csv -o net.html", None, None),
        "trace": ("trace table.csv", lambda: ng.trace(frame), None),
        "compare": (
            "compare table.csv --strategy widen --folds 2 --no-baselines",
            lambda: ng.compare(frame, ["widen"], folds=2, baselines=False),
            None,
        ),
    }


def table(rows):
    rng = np.random.default_rng(rows)
    X = rng.normal(size=(rows, 12))
    frame = pd.DataFrame(X.round(4)).add_prefix("x").mask(rng.random(X.shape) < 0.01)
    field = X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + X[:, 3:8] @ np.linspace(0.2, 1, 5) + rng.logistic(0, 0.5, rows)
    for count in 3, 12, 60:
        kinds = rng.integers(count, size=rows)
        frame[f"one of {count}"] = [f"kind {kind}" for kind in kinds]
        field += rng.normal(0, 0.5, count)[kinds]
    frame["day"] = (np.datetime64("2020-01-01") + rng.integers(1000, size=rows)).astype(str)
    return frame.assign(label=np.where(field > 1, "yes", "no"))
