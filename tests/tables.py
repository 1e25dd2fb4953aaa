"""Tables as `fit` prepares them, and seeded ones for the strategies that promise to fit any table."""

import numpy as np
import pandas as pd

import neurogrow as ng
from neurogrow.cli.terminal import worded
from neurogrow.data.preparation import choose_targets, learn_rows
from neurogrow.spec.checking import check_spec
from neurogrow.spec.sources import open_document
from neurogrow.tables.options import TableOptions
from neurogrow.tables.table import as_table
from neurogrow.training.setup import set_up
from tests.conftest import TABLES
from tests.random_networks import REGISTRY

LINEAR = {"strategy": "fixed", "rule.optimizer": "lbfgs"}
"""The settings of a quick fit, for tests that are about the table."""


def rows_of(columns, **options):
    """A table as `fit` prepares it."""
    table, options = as_table(columns), TableOptions(**options)
    return learn_rows(table, options, *choose_targets(table, options))


def prepared(path, content=None, **options):
    """The encoding, the encoded task and the notes for a file, which is first given `content` if there is any."""
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    setup = set_up(check_spec(open_document({"data": {"file": str(path), **options}, "strategy": "fixed"}), REGISTRY))
    return setup.rows.encoding, setup.rows.in_order(), " ".join(worded(setup.notes))


def parity(bits):
    X = (np.arange(2**bits)[:, None] >> np.arange(bits)) & 1
    return X, X.sum(axis=1) % 2


def _near(rng, rows, width, gap):
    base = rng.normal(size=(rows // 3, width))
    return np.vstack([base + gap * rng.integers(-3, 4, base.shape) for _ in range(3)])


def _outliers(rng, rows, width):
    X = rng.normal(size=(rows, width))
    X[:2] *= [[1e6], [-1e10]]
    return X


def _mixed(rng, rows, width):
    return pd.DataFrame(
        {
            "colour": rng.choice(["red", "green", "blue", None], rows),
            "vote": rng.choice(["no", "yes", None], rows),
            "size": rng.integers(width + 2, size=rows) / 2,
        }
    )


SHAPES = {
    "boolean": lambda rng, rows, width: rng.integers(2, size=(rows, width + 2)),
    "real": lambda rng, rows, width: rng.normal(size=(rows, width)),
    "grid": lambda rng, rows, width: rng.integers(5, size=(rows, width)) / 10,
    "collinear": lambda rng, rows, width: np.outer(rng.normal(size=rows), rng.normal(size=width)),
    "close": lambda rng, rows, width: _near(rng, rows, width, 1e-9),
    "within rounding": lambda rng, rows, width: _near(rng, rows, width, 4e-15),
    "outliers": _outliers,
    "categories with gaps": _mixed,
}


def random_table(shape, seed):
    """X with repeated rows, and 2 to 4 random classes, of which the last has one row if the seed is odd."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(SHAPES[shape](rng, rng.integers(12, 40), rng.integers(1, 5))).drop_duplicates()
    classes = min(2 + seed % 3, len(X))
    y = rng.permutation(len(X)) % (classes - seed % 2)
    y[0] = classes - 1 if seed % 2 else y[0]
    rows = np.append(np.arange(len(X)), rng.integers(len(X), size=5))
    return X.iloc[rows].rename(columns=str), y[rows]


def assert_exact_unless_rounding_merged_rows(model, X):
    """Rows that differ only within rounding may be encoded alike, and then contradict each other."""
    merged = len(ng.toolkit.distinct_rows(model.encoding.encode(X))[0]) < len(X.drop_duplicates())
    assert model.history.stop_reason == "exact" or (merged and model.history.stop_reason == "contradiction")


def assert_same_as_clean(found, names=True):
    encoding, task, _ = prepared(TABLES / "clean.csv")
    assert np.array_equal(found[1].inputs, task.inputs)
    assert np.array_equal(found[1].targets, task.targets)
    assert found[0].targets[0].labels == ["None", "mild", "severe"]
    assert not names or found[0].features == encoding.features
