import numpy as np
import pytest

from neurogrow_plugins.criteria.validation import Validation
from tests.tables import rows_of


def labelled(rows):
    return rows_of({"x": np.random.default_rng(0).normal(size=rows), "y": np.arange(rows) % 10 == 0})


@pytest.mark.parametrize(
    ("rows", "asked", "folds", "held"),
    [(500, None, 5, 100), (1000, None, 2, 200), (2000, None, 1, 400), (500, 10, 10, 50)],
)
def test_fewer_rows_get_more_folds_and_each_has_its_share_of_a_rare_class(rows, asked, folds, held):
    pairs = Validation(folds=asked).split(labelled(rows), np.random.default_rng(0))
    sizes = [(len(rest), len(out), out.task.on.sum()) for rest, out in pairs]
    assert sizes == [(rows - held, held, held // 10)] * folds


def test_no_fold_is_empty():
    assert len(Validation().split(labelled(3), np.random.default_rng(0))) == 3
