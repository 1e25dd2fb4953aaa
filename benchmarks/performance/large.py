"""Made-up Gaussian columns; the median of three processes, with accuracy on fresh rows.

The table has 20 Gaussian columns, and a label that depends on ten of them through a product, bends and noise. Each
fit runs in a process of its own, whose peak memory includes the table and the libraries, and a figure is the median of
three. Accuracy is on 100,000 fresh rows, and is the same on two cores. That row is in wall time.
"""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.processes import cost
from benchmarks.results import Ratio

ROWS, FRESH_ROWS = 1_000_000, 100_000
OURS = "import neurogrow\nmodel = neurogrow.GrowingClassifier(n_jobs={jobs})"
PEER = "import lightgbm\nmodel = lightgbm.LGBMClassifier(n_jobs=1, verbose=-1)"


def table(rows, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 20))
    a, b, c, d, e = X[:, :5].T
    field = a * b + 2 * np.sin(2 * c) + np.abs(d) - (e > 0.5) + X[:, 5:10] @ np.linspace(0.2, 1, 5)
    return X, (field + 0.5 * rng.logistic(size=rows) > 0.5).astype(int)


def fitted(making, clock):
    """The seconds, the peak megabytes and the accuracy. Scoring is left to the process's exit, off the clock."""
    with tempfile.TemporaryDirectory() as folder:
        accuracy = Path(folder) / "accuracy"
        setup = [
            "import atexit, pathlib",
            "from benchmarks.performance.large import table",
            making,
            f"X, y = table({ROWS}, 0)",
            "model.fit(X[:600], y[:600])",
            f"score = lambda: str(model.score(*table({FRESH_ROWS}, 1)))",
            f"atexit.register(lambda: pathlib.Path({str(accuracy)!r}).write_text(score()))",
        ]
        seconds, _, megabytes = cost("\n".join(setup), "model.fit(X, y)", clock=clock)
        return seconds, megabytes, float(accuracy.read_text())


def ratios(folder):
    contests = (OURS.format(jobs=1), "process_time"), (PEER, "process_time"), (OURS.format(jobs=2), "perf_counter")
    medians = np.median([[fitted(*each) for each in contests] for _ in range(3)], axis=0)
    (seconds, megabytes, accuracy), peer, (on_two_cores, _, its_accuracy) = medians
    assert its_accuracy == accuracy, "two cores gave another model"
    remark = f"accuracy {accuracy:.1%} against {peer[2]:.1%}"
    yield Ratio("the default on 1,000,000 × 20", "LightGBM", seconds, peer[0], 1.5, remark=remark)
    yield Ratio("its peak memory", "LightGBM", megabytes, peer[1], 1 / 1.4, unit="MB")
    yield Ratio("the same on two cores", "one core", on_two_cores, seconds, 1.5)
