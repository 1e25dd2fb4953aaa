"""Holding rows out: what stays together, and what a fold may learn from."""

import json

import numpy as np
import pandas as pd
import pytest

import neurogrow as ng
from tests.tables import parity, rows_of


def rng():
    return np.random.default_rng(0)


def panel():
    """Twelve subjects, seen on the same twenty days, in no order."""
    subject, day = np.divmod(rng().permutation(240), 20)
    days = (np.datetime64("2024-01-01") + day).astype(str)
    return pd.DataFrame({"subject": subject, "day": days, "x": rng().normal(size=240), "y": day % 2})


def test_groups_stay_whole_and_are_no_input():
    table = panel()
    rows = rows_of(table, group="subject")
    held = [set(table.subject[fold.held_out.table.places]) for fold in rows.split(5, rng())]
    assert sorted(subject for subjects in held for subject in subjects) == list(range(12))
    assert "subject" not in rows.encoding.features


@pytest.mark.parametrize("group", [None, "subject"])
@pytest.mark.parametrize("folds", [1, 2, 5])
def test_no_held_out_row_is_as_early_as_one_that_trained_its_fold(folds, group):
    table = panel()
    found = rows_of(table, time="day", group=group).split(5, rng(), folds)
    assert len(found) == folds
    for training, held_out in ([table.iloc[part.table.places] for part in fold] for fold in found):
        assert training.day.max() < held_out.day.min()
        assert group is None or set(training.subject).isdisjoint(held_out.subject)
    assert table.day[found[0].held_out.table.places].max() == table.day.max()


@pytest.mark.parametrize(
    ("option", "cells", "message"),
    [
        ("group", ["a", None, "b", "b"], "row 2, column 'c': the group is missing"),
        ("group", ["a"] * 4, "too few different groups or times"),
        ("time", [1, 2, None, 4], "row 3, column 'c': the time is missing"),
        ("time", ["1", "soon", "3", "4"], "row 2, column 'c': 'soon' is not a number or a date"),
        ("weight", [1, 2, 3, -1], "row 4, column 'c': a weight must be a number, and not below zero"),
    ],
)
def test_a_bad_group_time_or_weight_is_named(option, cells, message):
    with pytest.raises(ng.DataError, match=message):
        ng.fit({"c": cells, "x": [0.1, 0.5, 0.3, 0.9], "y": [0, 1, 0, 1]}, {f"data.{option}": "c"})


def test_new_subjects_are_scored_honestly(cli, tables):
    def scores(*flags):
        fitted = json.loads(cli("fit", tables / "subjects.csv", "--json", "--no-baseline", *flags).out)
        compared = cli("compare", tables / "subjects.csv", "--strategy", "sgnt", "--no-baselines", "--json", *flags)
        return fitted["validation_accuracy"], json.loads(compared.out)["results"][0]["accuracy"]

    assert max(scores("--group", "subject_id")) < 0.7 < min(scores("--ignore", "subject_id"))
    table = pd.read_csv(tables / "subjects.csv")
    classifier = ng.GrowingClassifier().fit(table.iloc[:, 1:-1], table.y, groups=table.subject_id)
    assert classifier.model_.held_out_score[1] < 0.7


def test_a_rule_that_has_changed_shows_on_the_latest_rows():
    x, time = rng().normal(size=2000), np.arange(2000)
    y = (x > 0) == (time < 1600)
    shuffled, latest = (ng.GrowingClassifier().fit(x[:, None], y, times=each).model_ for each in (None, time))
    assert latest.held_out_score[1] < 0.3 < 0.7 < shuffled.held_out_score[1]


@pytest.mark.parametrize("strategy", ["sgnt", "widen"])
def test_copies_of_a_row_do_not_leak_into_its_score(tables, strategy):
    assert ng.fit(tables / "five-copies.csv", {"strategy": strategy}).held_out_score[1] < 0.68


def test_a_fold_chooses_its_categories_from_its_own_rows():
    # Over all rows the commonest categories are the fives, so a held-out five would be known for what it is.
    names = np.repeat(np.arange(120), [6] * 60 + [5] * 60)
    rows = rows_of({"name": [f"n{n}" for n in names], "x": rng().normal(size=len(names)), "y": names < 60})
    for training, held_out in rows.split(5, rng()):
        counts = pd.Series(training.table.columns["name"]).value_counts()
        chosen = counts.index.isin(held_out.encoding.used[0].categories)
        assert counts[chosen].min() >= counts[~chosen].max()


def test_where_new_rows_will_repeat_old_ones_the_repeats_are_dealt_out():
    X, y = parity(3)
    table = pd.DataFrame(X).rename(columns=str).assign(y=y).loc[np.repeat(np.arange(8), 20)]
    folds = rows_of(table).split(5, rng())
    assert [len(fold.training.task) for fold in folds] == [8] * 5
    assert all(part.table.weights is None for fold in folds for part in fold)
    assert [len(training) + len(held_out) for training, held_out in folds] == [160] * 5
    assert sorted(place for fold in folds for place in fold.held_out.table.places) == list(range(160))

    counted = rows_of(table.drop_duplicates().assign(n=20 + np.arange(8)), weight="n", target="y").split(5, rng())
    repeated = rows_of(table.drop_duplicates().loc[np.repeat(np.arange(8), 20 + np.arange(8))]).split(5, rng())
    for one, other in zip(counted, repeated, strict=True):
        np.testing.assert_allclose(one.training.task.weights, other.training.task.weights, rtol=1e-5)


@pytest.mark.parametrize("copies", [1, 2, 3, 4, 9])
def test_a_truth_table_is_learned_however_often_it_is_listed(copies):
    X, y = parity(3)
    assert ng.GrowingClassifier().fit(np.tile(X, (copies, 1)), np.tile(y, copies)).score(X, y) == 1


@pytest.mark.parametrize(("rare", "kept"), [(6000, 8000), (400, 24_000)])
def test_a_long_table_is_thinned_unless_a_class_is_rare(rare, kept):
    rows = rows_of(pd.DataFrame({"x": rng().normal(size=24_000), "y": np.arange(24_000) < rare}))
    sample = rows.thinned(5000, rng()).in_order()
    assert len(sample) == kept
    assert sample.targets.mean() == pytest.approx(rare / 24_000, abs=1e-3)
