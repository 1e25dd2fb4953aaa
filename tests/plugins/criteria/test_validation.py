import numpy as np
import pytest

import neurogrow as ng
from neurogrow_plugins.criteria.validation import Validation


def labelled(rows, **traits):
    rng = np.random.default_rng(0)
    targets = (np.arange(rows) % 10 == 0).astype(float)[:, None]
    return ng.Task("classification", rng.normal(size=(rows, 2)), targets, np.full(rows, 20.0), **traits)


@pytest.mark.parametrize(
    ("rows", "asked", "folds", "held"),
    [(500, None, 5, 100), (1000, None, 2, 200), (2000, None, 1, 400), (500, 10, 10, 50)],
)
def test_fewer_rows_get_more_folds_and_each_has_its_share_of_a_rare_class(rows, asked, folds, held):
    pairs = Validation(folds=asked).split(labelled(rows), np.random.default_rng(0))
    assert [(len(rest), len(out), out.on.sum()) for rest, out in pairs] == [(rows - held, held, held // 10)] * folds


def test_where_new_rows_will_repeat_old_ones_the_repeats_are_dealt_out():
    pairs = Validation().split(labelled(8, saturated=True), np.random.default_rng(0))
    assert [(len(rest), rest.weights.sum() + out.weights.sum()) for rest, out in pairs] == [(8, pytest.approx(160))] * 5
    assert sum(out.weights.sum() for _, out in pairs) == pytest.approx(160)


@pytest.mark.parametrize(("rows", "folds"), [(1, 0), (3, 3)])
def test_no_fold_is_empty(rows, folds):
    assert len(Validation().split(labelled(rows), np.random.default_rng(0))) == folds
